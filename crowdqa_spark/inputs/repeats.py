"""One answer for each participant on each question."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crowdqa_spark.inputs.source import Reason

PAIR = ["question_id", "participant_id"]


def answers_per_pair(answers: DataFrame) -> DataFrame:
    # Counting costs a third of the sort that ranking needs, so only the pairs that repeat are ranked.
    return answers.groupBy(*PAIR).count()


def resolve(repeats: DataFrame) -> DataFrame:
    """Give every row of the repeated pairs a `reason`, but for the one that counts."""
    time = F.col("answered_at") if "answered_at" in repeats.columns else F.lit(None).cast("timestamp")
    pair = Window.partitionBy(*PAIR)
    # A row with no time may be the latest.
    timed = repeats.withColumn("may_be_latest", F.coalesce(time == F.max(time).over(pair), F.lit(True)))
    latest_choice = F.when(F.col("may_be_latest"), F.col("choice"))
    # Equal answers differ at most in confidence and the like, where any fixed order serves.
    others = [F.col(name).desc() for name in ("answered_at", "sureness", "response_ms") if name in repeats.columns]
    rank = F.row_number().over(pair.orderBy(F.desc("may_be_latest"), *others))
    reason = (
        F.when(F.min(latest_choice).over(pair) != F.max(latest_choice).over(pair), Reason.CONFLICTING.value)
        .when(rank == 1, None)
        .when(F.col("choice") == F.max(latest_choice).over(pair), Reason.REPEATED.value)
        .otherwise(Reason.SUPERSEDED.value)
    )
    return timed.withColumn("reason", reason).drop("may_be_latest")
