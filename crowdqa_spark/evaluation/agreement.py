"""How far the crowd agrees: overall, and on each question."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.frames import one_row


def krippendorff_alpha(sheet: DataFrame) -> float | None:
    """Nominal alpha: 1 − observed / expected disagreement. None where no two answers could differ."""
    cells = sheet.where(F.col("votes") > 1).select("votes", F.inline(F.arrays_zip("choices", "counts")))
    votes, count = F.col("votes"), F.col("counts")
    by_choice = cells.groupBy("choices").agg(
        F.sum(count).cast("double").alias("uses"), F.sum(count * (votes - count) / (votes - 1)).alias("clashes")
    )
    sums = one_row(by_choice, n=F.sum("uses"), alike=F.sum(F.col("uses") ** 2), clashes=F.sum("clashes"))
    if not sums["n"] or sums["n"] ** 2 == sums["alike"]:
        return None
    return float(1 - (sums["n"] - 1) * sums["clashes"] / (sums["n"] ** 2 - sums["alike"]))


def question_entropy(sheet: DataFrame) -> DataFrame:
    """The entropy of each question's votes, in bits."""
    votes = F.col("votes")
    entropy = F.aggregate("counts", F.lit(0.0), lambda bits, count: bits + count / votes * F.log2(votes / count))
    return sheet.select(
        "question_id", "level", "topic", "program_id", "correct_choice", "votes", entropy.alias("entropy")
    )
