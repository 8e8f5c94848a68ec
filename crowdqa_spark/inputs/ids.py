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
    """`frame` with the other table's type of id, less the rows that could then match nothing.

    Text becoming integers costs a Spark job, which checks that no two ids become one.
    """
    wanted = other.schema[name].dataType
    if frame.schema[name].dataType == wanted:
        return frame
    if isinstance(frame.schema[name].dataType, T.StringType):
        _refuse_merging(frame, name, wanted)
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


def _refuse_merging(frame: DataFrame, name: str, wanted: T.DataType) -> None:
    """`007` alone can only mean 7. Beside `7`, nothing tells which of the two the integer stands for."""
    spellings = frame.select(F.col(name).alias("text"), as_type(name, wanted).alias("number")).dropna()
    if spellings.where(F.col("text") != F.col("number").cast("string")).isEmpty():  # spares most tables a shuffle
        return
    ends = spellings.groupBy("number").agg(F.min("text").alias("first"), F.max("text").alias("last"))
    if clash := ends.where(F.col("first") != F.col("last")).head():
        raise Refusal(
            f"One table has both {clash['first']!r} and {clash['last']!r} in {name}, and another holds {name} as "
            f"integers, where {clash['number']} could be either.\n"
            f"Store {name} as text in both tables, or spell each id one way."
        )
