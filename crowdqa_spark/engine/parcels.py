"""The two borders between tables and letters: rows go in as parcels of Arrow columns, and come out the same way."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from crowdqa_spark.engine import post
from crowdqa_spark.engine.block import Array


def by_question(rows: DataFrame, kind: str, blocks: int) -> DataFrame:
    # The hash that partitions the log, so that a partition's rows usually go to a single block.
    routed = (
        rows.withColumn("block", F.pmod(F.hash("question_id"), F.lit(blocks)).cast("short")) if blocks > 1 else rows
    )
    return routed.mapInArrow(partial(_wrap, kind, blocks), post.SCHEMA)


def by_participant(rows: DataFrame, kind: str, blocks: int) -> DataFrame:
    return rows.mapInArrow(partial(_wrap, kind, blocks), post.SCHEMA)


def unwrap(letters: DataFrame, kind: str, schema: StructType) -> DataFrame:
    """Rows from letters that hold Arrow tables. A letter's parts must be in one partition."""
    return letters.where(F.col("kind") == kind).mapInArrow(partial(_unwrap, to_arrow_schema(schema)), schema)


def join_parcels(parcels: dict[int, pa.Table]) -> pa.Table | None:
    return pa.concat_tables(parcels.values()) if parcels else None


def encode(column: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """The distinct values, and each row's position among them."""
    encoded = pc.dictionary_encode(column).unify_dictionaries().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def positions(column: pa.ChunkedArray, values: pa.Array) -> Array:
    """Where each row's value stands in `values`, or -1."""
    known = pc.index_in(column.cast(values.type), value_set=values)
    return known.fill_null(-1).to_numpy()


def rows_of(column: pa.ChunkedArray, ids: pa.Array) -> Array:
    """As `positions`, looking each distinct value up only once."""
    distinct, position = encode(column)
    return positions(distinct, ids)[position]


def home_of(participant_ids: pa.Array, blocks: int) -> Array:
    """The participant block of each id."""
    if blocks == 1:
        return np.zeros(len(participant_ids), np.int32)
    if pa.types.is_integer(participant_ids.type):
        hashes = participant_ids.to_numpy().astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    else:
        hashes = np.array([zlib.crc32(str(name).encode()) for name in participant_ids.to_pylist()], np.uint64)
    return (hashes % np.uint64(blocks)).astype(np.int32)


def _wrap(kind: str, blocks: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    received = [batch for batch in batches if batch.num_rows]
    if not received:
        return
    rows = pa.Table.from_batches(received)
    if "block" in rows.column_names:
        block, rows = rows["block"].to_numpy(), rows.drop_columns("block")
    elif blocks > 1:
        ids, position = encode(rows["participant_id"])
        block = home_of(ids, blocks)[position]
    else:
        block = np.zeros(rows.num_rows, np.int32)
    counts = np.bincount(block)
    if counts.max() < rows.num_rows:
        rows = rows.take(np.argsort(block.astype(np.int16), kind="stable"))
    starts = np.cumsum(counts) - counts
    context = TaskContext.get()
    sender = context.partitionId() if context else 0
    yield from post.seal(
        post.Letter(to, kind, sender, _compact(rows.slice(starts[to], counts[to])))
        for to in np.flatnonzero(counts).tolist()
    )


def _compact(rows: pa.Table) -> pa.Table:
    """Each text and question once, and buffers of its own: a pickled slice would carry its whole parent."""
    repetitive = (pa.types.is_string(field.type) or field.name == "question_id" for field in rows.schema)
    columns = [pc.dictionary_encode(c) if often else c for c, often in zip(rows.columns, repetitive, strict=True)]
    return pa.table([pa.concat_arrays(column.chunks) for column in columns], rows.column_names)


def _unwrap(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for _, inbox in post.inboxes(batches):
        for table in (table for by_sender in inbox.values() for table in by_sender.values()):
            for batch in table.select(schema.names).to_batches(max_chunksize=100_000):
                yield batch.cast(schema)
