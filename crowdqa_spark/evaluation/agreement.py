"""How far the crowd agrees: overall, on each question, and each participant with the verdicts."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.frames import one_row
from crowdqa_spark.inputs.checked import Checked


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


def participant_agreement(checked: Checked, verdicts: DataFrame, methods: list[str]) -> DataFrame:
    """For each method and participant, their `answers`, and the share of those on decided questions that agree."""
    names = {method: f"verdict_{index}" for index, method in enumerate(methods)}
    # One column a method, so that one pass over the log serves them all.
    side_by_side = (
        verdicts.repartition(checked.partitions, "question_id")
        .groupBy("question_id")
        .agg(*(F.max(F.when(F.col("method") == method, F.col("choice"))).alias(name) for method, name in names.items()))
    )
    records = (
        checked.beside_answers(side_by_side)
        .groupBy("participant_id")
        .agg(
            F.count("*").alias("answers"),
            *(F.avg((F.col("choice") == F.col(name)).cast("double")).alias(name) for name in names.values()),
        )
    )
    by_method = F.stack(F.lit(len(names)), *(c for method, name in names.items() for c in (F.lit(method), F.col(name))))
    return records.select("participant_id", "answers", by_method.alias("method", "agreement"))
