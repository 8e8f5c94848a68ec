"""The log's statistics and the leaderboard (first paper, sections 2 and 3)."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.evaluation.accuracy import wilson
from crowdqa_spark.frames import beside_the_log, top_rows, union_all
from crowdqa_spark.inputs.checked import Checked
from crowdqa_spark.inputs.confidence import LABELS, MIDDLE, by_sureness, label_index
from crowdqa_spark.settings import Leaderboard

LEADERS = 100


def marked_answers(checked: Checked) -> DataFrame:
    """Each answer with its question's program, level and topic, and whether it `is_right` (null with no key).

    Partitioned by participant, so that one shuffle serves all their records.
    """
    about = checked.sheet.select(
        "question_id", "program_id", "level", "topic", "key", F.col("correct_choice").isNotNull().alias("keyed")
    )
    is_right = F.when(F.col("keyed"), F.col("choice").eqNullSafe(F.col("key")))
    marked = checked.answers.join(beside_the_log(about, checked.questions), "question_id", "left")
    marked = marked.withColumn("is_right", is_right).drop("question_id", "choice", "key", "keyed")
    return marked.repartition(checked.size.partitions, "participant_id")


def appearances(marked: DataFrame, points: Leaderboard) -> DataFrame:
    """One row for each participant in each program."""
    sureness = F.col("sureness") if "sureness" in marked.columns else F.lit(MIDDLE)
    time = F.col("response_ms").cast("double") if "response_ms" in marked.columns else F.lit(None).cast("double")
    right = F.col("is_right")
    earned = F.when(right, by_sureness(sureness, points.gain)).when(~right, -by_sureness(sureness, points.loss))
    return marked.groupBy("participant_id", "program_id").agg(
        F.count("*").alias("answers"),
        F.count_if(right).alias("correct"),
        F.sum(earned).alias("points"),
        F.sum(time).alias("time"),
        F.count(time).alias("timed"),
    )


def programs(sheet: DataFrame, appeared: DataFrame) -> DataFrame:
    asked = (
        sheet.dropna(subset="program_id")
        .groupBy("program_id")
        .agg(F.count("*").alias("questions"), F.sum("votes").alias("answers"))
    )
    played = appeared.groupBy("program_id").agg(F.count("*").alias("participants"))
    return (
        asked.join(played, "program_id", "left")
        .fillna(0, "participants")
        .withColumns(
            {
                "answers_per_participant": F.try_divide("answers", "participants"),
                "answers_per_question": F.col("answers") / F.col("questions"),
            }
        )
    )


def programs_per_participant(appeared: DataFrame) -> DataFrame:
    each = appeared.groupBy("participant_id").agg(F.count("program_id").alias("programs"))
    return each.groupBy("programs").agg(F.count("*").alias("participants"))


def levels(sheet: DataFrame) -> DataFrame:
    return sheet.groupBy("level").agg(F.count("*").alias("questions"), F.sum("votes").alias("answers"))


def leaderboard(appeared: DataFrame) -> DataFrame:
    """The leaders of each program, and of all programs together, where `program_id` is null."""
    totals = appeared.groupBy("participant_id").agg(
        *(F.sum(name).alias(name) for name in ("answers", "correct", "points", "time", "timed"))
    )
    order = [F.desc("points"), F.asc_nulls_last("mean_response_ms"), F.col("participant_id")]
    overall = _standing(totals).orderBy(*order).limit(LEADERS)
    entries = union_all([_standing(appeared.dropna(subset="program_id")), overall])
    ranked = top_rows(entries, ["program_id"], order, LEADERS)
    return ranked.select("program_id", "rank", "participant_id", "points", "answers", "correct", "mean_response_ms")


def accuracy_by_confidence(marked: DataFrame) -> DataFrame:
    counts = _answer_accuracy(marked, label_index(F.col("sureness")).alias("grade"))
    return counts.select(F.lit(list(LABELS))[F.col("grade")].alias("confidence"), "*")


def accuracy_by_response_time(marked: DataFrame) -> DataFrame:
    """In bands that double: from 0, 1, 2, 4, 8 ... seconds."""
    seconds = F.col("response_ms") / 1000
    band = F.when(seconds < 1, 0).otherwise(F.pow(2, F.floor(F.log2(seconds))))
    return _answer_accuracy(marked.where(seconds >= 0), band.alias("from_seconds"))


def _standing(sums: DataFrame) -> DataFrame:
    # Rounded, so that the order of a sum cannot break a tie.
    shown = {"points": F.round("points", 6), "mean_response_ms": F.try_divide("time", "timed")}
    return sums.dropna(subset="points").withColumns(shown).drop("time", "timed")


def _answer_accuracy(marked: DataFrame, by: Column) -> DataFrame:
    counts = (
        marked.dropna(subset="is_right")
        .groupBy(by)
        .agg(F.count("*").alias("answers"), F.count_if("is_right").alias("correct"))
    )
    low, high = wilson(F.col("correct"), F.col("answers"))
    return counts.withColumns(
        {"accuracy": F.col("correct") / F.col("answers"), "accuracy_low": low, "accuracy_high": high}
    )
