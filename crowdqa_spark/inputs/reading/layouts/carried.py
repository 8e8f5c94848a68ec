"""The keys and texts that an export repeats on each of its answers."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def distinct_questions(rows: DataFrame) -> DataFrame:
    """One row for each question, or for each of its keys if they differ, so that the checks can say so."""
    merges = {"correct_choice": F.collect_set, "text": F.min}
    present = (merge(name).alias(name) for name, merge in merges.items() if name in rows.columns)
    questions = rows.groupBy("question_id").agg(*present)
    if "correct_choice" not in rows.columns:
        return questions
    return questions.withColumn("correct_choice", F.explode_outer("correct_choice"))
