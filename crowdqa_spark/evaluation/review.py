"""Lists that people act on: questions to ask again, keys to check, and verdicts that changed."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.evaluation.accuracy import is_correct, score_bin

FEWEST_VOTES_AGAINST_A_KEY = 2


def least_sure(verdicts: DataFrame, rows: int) -> DataFrame:
    ranked = verdicts.orderBy(F.asc_nulls_first("score"), "votes", "question_id").limit(rows)
    return ranked.select("method", "question_id", "choice", "status", "score", "votes")


def suspect_keys(judged: DataFrame, least_score: float) -> DataFrame:
    confident = (F.col("score") >= least_score) & (F.col("votes") >= FEWEST_VOTES_AGAINST_A_KEY)
    contradicted = judged.where(F.col("choice").isNotNull() & confident & ~is_correct())
    return contradicted.select("method", "question_id", "correct_choice", "choice", "score", "votes")


def changes(verdicts: DataFrame, previous: DataFrame) -> DataFrame:
    """Verdicts that differ from an earlier run's, for the methods and questions of both."""
    before = previous.select(
        "method",
        F.col("question_id").cast("string").alias("id"),
        F.col("choice").alias("previous_choice"),
        F.col("status").alias("previous_status"),
    )
    both = verdicts.withColumn("id", F.col("question_id").cast("string")).join(
        before.hint("shuffle_hash"), ["method", "id"]
    )
    same_choice = F.lower(F.col("choice").cast("string")).eqNullSafe(F.lower(F.col("previous_choice").cast("string")))
    changed = both.where(~same_choice | (F.col("status") != F.col("previous_status")))
    return changed.select("method", "question_id", "previous_choice", "previous_status", "choice", "status", "score")


def sureness_of_verdicts(verdicts: DataFrame) -> DataFrame:
    """How many verdicts of each method have each status and each tenth of the score."""
    return verdicts.groupBy("method", "status", score_bin()).agg(F.count("*").alias("questions"))
