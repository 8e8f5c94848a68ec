"""The first paper's votes by confidence, as DataFrame aggregations. The engine counts `mv` (Eq. 1).

co      most votes among `certain` answers (Eq. 2)
cw      votes weighted by confidence (Eq. 3)
hybrid  co where its lead is clear, otherwise cw
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.inputs.confidence import by_sureness, label_index
from crowdqa_spark.methods.method import Context


def certain_only(context: Context) -> DataFrame:
    ballots = _confidence_ballots(context)
    return ballots.select(
        "question_id", "choices", F.col("certain").alias("weights"), F.col("certain_votes").alias("votes")
    )


def confidence_weighted(context: Context) -> DataFrame:
    return _confidence_ballots(context).select("question_id", "choices", F.col("weighted").alias("weights"), "votes")


def hybrid(context: Context) -> DataFrame:
    ranked = F.sort_array("certain", asc=False)
    first, second = F.get(ranked, 0), F.coalesce(F.get(ranked, 1), F.lit(0))
    # Were the top two equally popular, their difference would have this standard error.
    clear = first - second > context.settings.hybrid.lead * F.sqrt(first + second)
    return _confidence_ballots(context).select(
        "question_id",
        "choices",
        F.when(clear, F.col("certain").cast("array<double>")).otherwise(F.col("weighted")).alias("weights"),
        F.when(clear, F.col("certain_votes")).otherwise(F.col("votes")).alias("votes"),
    )


def _confidence_ballots(context: Context) -> DataFrame:
    sureness = F.col("sureness")
    by_choice = context.checked.answers.groupBy("question_id", "choice").agg(
        F.count("*").alias("votes"),
        F.count_if(label_index(sureness) == 2).alias("certain"),
        F.sum(by_sureness(sureness, context.settings.cw.weights)).alias("weighted"),
    )
    ballots = by_choice.groupBy("question_id").agg(
        F.collect_list("choice").alias("choices"),
        F.collect_list("certain").alias("certain"),
        F.collect_list("weighted").alias("weighted"),
        F.sum("certain").alias("certain_votes"),
        F.sum("votes").alias("votes"),
    )
    return context.workspace.keep(context.checked.for_every_question(ballots))
