"""The log's one shuffle: it moves parcels, and each part of whole questions is then worked on as arrays.

Shuffling, caching and counting the log row by row takes Spark four times as long.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from crowdqa_spark.engine import parcels, post
from crowdqa_spark.engine.exchange import Exchange
from crowdqa_spark.engine.posted import Convert, Posted
from crowdqa_spark.engine.sizing import Size
from crowdqa_spark.frames import union_all
from crowdqa_spark.workspace import Workspace, spark_settings

# From a part's tables to new ones, and a summary of bounded size for the driver.
Step = Callable[[dict[str, pa.Table]], tuple[dict[str, pa.Table], Any]]

_LETTER_PLANS = {
    "spark.sql.inMemoryColumnarStorage.batchSize": 1,  # so that a filter on the kind skips the other letters unread
    "spark.sql.adaptive.enabled": "false",  # there is nothing to adapt, and joins must keep their partitions
}
# Letters are few, so generating code for them costs the driver more than it saves the executors. Not for the rounds:
# settings hold for the whole session, and statistics over rows are planned beside those.
_INTERPRETED = {"spark.sql.codegen.wholeStage": "false", "spark.sql.codegen.factoryMode": "NO_CODEGEN"}
_ROW_BATCHES = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": 100_000,
    # At any lower limit Spark 4 measures the batch after each row, which triples the cost of text columns.
    "spark.sql.execution.arrow.maxBytesPerBatch": 2**31 - 1,
}


@dataclass(frozen=True)
class Shuffled:
    letters: DataFrame
    size: Size
    summaries: list[Any]

    def table(self, kind: str, schema: StructType, convert: Convert | None = None) -> Posted:
        return Posted(self.letters, kind, schema, convert)

    def letters_to(self, blocks: int, kind: str) -> DataFrame:
        """One of the tables, addressed to question blocks. Parts go whole where they can."""
        letters = post.only(self.letters, kind)
        if self.size.parts % blocks:
            return post.handle(letters, partial(_split_part, kind, blocks))
        return letters.withColumn("block", F.col("block") % blocks)


def by_question(tables: Mapping[str, DataFrame], step: Step, size: Size, workspace: Workspace) -> Shuffled:
    spark = workspace.spark
    wrapped = [parcels.wrap(rows, kind, "question_id", size.parts) for kind, rows in tables.items()]
    with posting(spark, wrapped) as (posted, rows), spark_settings(spark, _INTERPRETED):
        if size.holds(rows):
            letters = workspace.keep(post.handle(Exchange(spark, size.tasks).deliver(posted), partial(_run_step, step)))
            return Shuffled(letters, size, post.read_on_driver(post.only(letters, "summary")))
    # The size came from an estimate, and a part must fit in memory.
    return by_question(tables, step, size.grown_for(rows), workspace)


@contextmanager
def posting(spark: SparkSession, wrapped: list[DataFrame]) -> Iterator[tuple[DataFrame, int]]:
    """Settings for work on letters, the letters of `parcels.wrap`, and the number of rows in them.

    Rows need large Arrow batches and letters small ones, so these are made before the work starts.
    """
    with spark_settings(spark, _LETTER_PLANS), ExitStack() as held:
        letters, rows = post.no_letters(spark), 0
        if wrapped:
            both, to_driver = union_all(wrapped).persist(), F.col("block") == parcels.DRIVER
            held.callback(both.unpersist)
            with spark_settings(spark, _ROW_BATCHES):
                letters, rows = both.where(~to_driver), sum(post.read_on_driver(both.where(to_driver)))
        yield letters, rows


def letter_batches(spark: SparkSession) -> dict[str, int]:
    """For as long as letters are read: their rows are megabytes each, and a batch holds thousands."""
    # Spark 4 reads the limit in each task, so a limit on rows would also cripple parcels made again after a loss.
    limit, value = ("maxBytesPerBatch", 2**22) if spark.version >= "4" else ("maxRecordsPerBatch", 8)
    return {f"spark.sql.execution.arrow.{limit}": value}


def warm_up(spark: SparkSession) -> None:
    """Start the Python workers on a core that would idle while the inputs are opened."""

    def start() -> None:
        with suppress(Exception):  # the shuffle itself reports whatever goes wrong here
            parcels.wrap(spark.range(0, 1, 1, 1), "nothing", "id", 1).collect()

    Thread(target=start, daemon=True).start()


def _run_step(step: Step, number: int, inbox: post.Inbox) -> Iterator[post.Letter]:
    tables, summary = step({kind: parcels.join_parcels(inbox.pop(kind)) for kind in list(inbox)})
    yield from (post.Letter(number, kind, number, table) for kind, table in tables.items())
    if summary is not None:
        yield post.Letter(number, "summary", number, summary)


def _split_part(kind: str, blocks: int, number: int, inbox: post.Inbox) -> Iterator[post.Letter]:
    for to, parcel in parcels.split(inbox[kind][number], "question_id", blocks):
        yield post.Letter(to, kind, number, parcel)
