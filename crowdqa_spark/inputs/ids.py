"""Matching ids across tables where only their type differs."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal

SAMPLE_ANSWERS = 10_000


def as_type(name: str, wanted: T.DataType) -> Column:
    """One of the product's id columns in another table's type, or null where it has no such form."""
    return F.expr(f"try_cast({name} AS {wanted.simpleString()})")


def like(frame: DataFrame, other: DataFrame, name: str) -> DataFrame:
    """`frame` with the other table's type of id, less the rows that could then match nothing."""
    wanted = other.schema[name].dataType
    if frame.schema[name].dataType == wanted:
        return frame
    return frame.withColumn(name, as_type(name, wanted)).where(F.col(name).isNotNull())


def share_a_participant(table: DataFrame, answers: DataFrame) -> bool:
    who = answers.select("participant_id")
    candidates = like(table.select("participant_id"), who, "participant_id")
    # A few answers nearly always settle it, and spare the log a shuffle.
    samples = F.broadcast(who.limit(SAMPLE_ANSWERS)), who
    return any(not candidates.join(sample, "participant_id", "left_semi").isEmpty() for sample in samples)


def no_match(name: str, left: tuple[str, DataFrame], right: tuple[str, DataFrame]) -> Refusal:
    """Each side is what messages call a table, and its rows."""
    examples = [
        f"{source} has {row[0]!r}" if (row := rows.select(name).dropna().head()) else f"{source} has none"
        for source, rows in (left, right)
    ]
    return Refusal(
        f"No {name} in {left[0]} matches one in {right[0]}: {examples[0]}, and {examples[1]}.\n"
        "Write the ids the same way in both, or map the right column in that table's `columns` setting."
    )
