"""From tallies to verdicts: the tie rule of every method."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.engine.block import TIE_TOLERANCE


def decide(tallies: DataFrame) -> DataFrame:
    """`tallies` has `method`, `question_id`, `choices`, their `weights`, and `votes`; the arrays may be null."""
    ranked = F.sort_array("weights", asc=False)
    summed = tallies.withColumn("weights", F.col("weights").cast("array<double>")).withColumns(
        {
            "total": F.aggregate(ranked, F.lit(0.0), lambda total, weight: total + weight),
            "top": F.array_max("weights"),
            "second": F.coalesce(F.get(ranked, 1), F.lit(0.0)),
        }
    )
    answered = F.coalesce(F.col("total") > 0, F.lit(False))
    decided = answered & (F.col("second") < F.col("top") * (1 - TIE_TOLERANCE))
    winner = F.try_element_at("choices", F.expr("int(array_position(weights, top))"))
    shares = F.transform("weights", lambda weight: weight / F.col("total"))
    return summed.select(
        "method",
        "question_id",
        F.when(decided, winner).alias("choice"),
        F.when(decided, "decided").when(answered, "tied").otherwise("unanswered").alias("status"),
        F.when(answered, F.col("top") / F.col("total")).alias("score"),
        F.coalesce("votes", F.lit(0)).alias("votes"),
        F.when(answered, F.map_from_arrays("choices", shares)).alias("scores"),
    )
