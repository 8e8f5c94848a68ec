"""The way from letters back to tables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from crowdqa_spark.engine import post
from crowdqa_spark.frames import arrow_schema

BATCH_ROWS = 100_000

Convert = Callable[[pa.RecordBatch], pa.RecordBatch]
# Given a block's number and its rows, it gives a count.
Consumer = Callable[[int, Iterator[pa.RecordBatch]], int]


@dataclass(frozen=True)
class Posted:
    """A table whose pieces are the Arrow tables in one kind of letter. A block's letters must be in one partition."""

    letters: DataFrame
    kind: str
    schema: StructType  # a column that a piece lacks is null
    convert: Convert | None = None  # applied to the rows on their way out

    @cached_property
    def rows(self) -> DataFrame:
        return post.only(self.letters, self.kind).mapInArrow(partial(_all_rows, self._opener), self.schema)

    def hand_to(self, consumer: Consumer) -> int:
        """The sum of the consumer's counts. It runs beside the letters, so the rows never enter the JVM."""
        counts = post.handle(post.only(self.letters, self.kind), partial(_hand_over, self._opener, consumer))
        return sum(post.read_on_driver(counts))

    @property
    def _opener(self) -> _Opener:
        return partial(_open, arrow_schema(self.schema), self.convert)


_Opener = Callable[[post.Inbox], Iterator[pa.RecordBatch]]


def _open(schema: pa.Schema, convert: Convert | None, inbox: post.Inbox) -> Iterator[pa.RecordBatch]:
    for table in (table for by_sender in inbox.values() for table in by_sender.values()):
        for batch in filter(len, table.to_batches(max_chunksize=BATCH_ROWS)):
            rows = convert(batch) if convert else batch
            columns = (rows[name] if name in rows.column_names else pa.nulls(len(rows)) for name in schema.names)
            yield pa.record_batch(list(columns), names=schema.names).cast(schema)


def _all_rows(opener: _Opener, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return (rows for _, inbox in post.inboxes(batches) for rows in opener(inbox))


def _hand_over(opener: _Opener, consumer: Consumer, block: int, inbox: post.Inbox) -> Iterator[post.Letter]:
    yield post.Letter(block, "count", block, consumer(block, opener(inbox)))
