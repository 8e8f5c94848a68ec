"""Success as the papers count it: correct verdicts over all keyed questions, so that undecided is a failure."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.inputs.choices import key_text

Z = 1.959964  # of a two-sided 95% interval


def wilson(successes: Column, trials: Column) -> tuple[Column, Column]:
    """The 95% Wilson score interval, which stays honest with few trials and at 0% or 100%."""
    centre = successes + Z**2 / 2
    margin = Z * F.sqrt(successes * F.try_divide(trials - successes, trials) + Z**2 / 4)
    low, high = ((centre + sign * margin) / (trials + Z**2) for sign in (-1, 1))
    return F.greatest(low, F.lit(0.0)), F.least(high, F.lit(1.0))


def with_success(counts: DataFrame) -> DataFrame:
    low, high = wilson(F.col("correct"), F.col("questions"))
    return counts.withColumns(
        {"accuracy": F.try_divide("correct", "questions"), "accuracy_low": low, "accuracy_high": high}
    )


def keyed(questions: DataFrame, *columns: str) -> DataFrame:
    return questions.where(F.col("correct_choice").isNotNull()).select("question_id", "correct_choice", *columns)


def is_correct() -> Column:
    return F.coalesce(key_text(F.col("choice")) == key_text(F.col("correct_choice")), F.lit(False))


def by_segment(rows: DataFrame, within: list[str], by: str | None, *aggregates: Column) -> DataFrame:
    """Aggregates for each value of `by`, and over all rows, where `by` is null."""
    if by is None:
        return rows.groupBy(*within).agg(*aggregates)
    everything = F.lit(None).cast(rows.schema[by].dataType)
    segments = F.when(F.col(by).isNull(), F.array(everything)).otherwise(F.array(everything, F.col(by)))
    return rows.withColumn(by, F.explode(segments)).groupBy(*within, by).agg(*aggregates)


def accuracy(judged: DataFrame, within: list[str], by: str | None) -> DataFrame:
    """`judged` has a verdict's `choice` beside its `correct_choice`, for every keyed question."""
    counts = by_segment(
        judged.withColumn("is_correct", is_correct()),
        within,
        by,
        F.count("*").alias("questions"),
        F.count_if("is_correct").alias("correct"),
        F.count_if(F.col("choice").isNull()).alias("undecided"),
    )
    return with_success(counts)


def score_bin() -> Column:
    """The score's tenth, from 0 to 9."""
    return F.when(F.col("score") >= 1, 9).otherwise(F.floor(F.col("score") * 10)).alias("bin")


def calibration(judged: DataFrame) -> DataFrame:
    """How often verdicts of each score are right."""
    bins = judged.where(F.col("score").isNotNull()).groupBy("method", score_bin())
    counts = bins.agg(
        F.avg("score").alias("mean_score"), F.count("*").alias("questions"), F.count_if(is_correct()).alias("correct")
    )
    return with_success(counts)
