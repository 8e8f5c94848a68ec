"""The way from tables to letters: rows go in as parcels of Arrow columns."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import DataFrame

from crowdqa_spark.engine import post
from crowdqa_spark.engine.block import Array
from crowdqa_spark.engine.codes import encode, narrowed, starts
from crowdqa_spark.spooling import spooled

PIECE_ROWS = 1_000_000  # a task holds this many rows at a time, however long its partition
PIECES_PER_TASK = 2**24
DRIVER = -1  # in place of a block


def wrap(rows: DataFrame, kind: str, by: str, blocks: int) -> DataFrame:
    """Letters that take each row to the block of its id in column `by`, and tell the DRIVER how many rows they are."""
    return rows.mapInArrow(spooled(partial(_wrap, kind, by, blocks)), post.SCHEMA)


def join_parcels(parcels: dict[int, pa.Table]) -> Any:
    """A table, or None for no parcels. Text comes as dictionaries, and integers in narrow types."""
    if not parcels:
        return None
    table = pa.concat_tables(parcels.values(), promote_options="permissive")
    # Codes that each suit their own dictionary may be too narrow for all the dictionaries together.
    types = (pa.dictionary(pa.int32(), t.value_type) if pa.types.is_dictionary(t) else t for t in table.schema.types)
    return table.cast(pa.schema(zip(table.column_names, types, strict=True)))


def split(rows: pa.Table, by: str, blocks: int) -> Iterator[tuple[int, pa.Table]]:
    """A parcel for each block that has some of the ids in column `by`."""
    columns = {name: _compact(rows[name]) for name in rows.column_names}
    ids = columns[by]
    if pa.types.is_dictionary(ids.type):
        coded = encode(pa.chunked_array([ids]))
        block = coded.spread(home_of(coded.values, blocks), 0)
    else:
        block = home_of(ids, blocks)
    order, ends = np.argsort(block, kind="stable"), starts(np.bincount(block))
    for to in np.flatnonzero(np.diff(ends)).tolist():
        chosen = pa.array(order[ends[to] : ends[to + 1]])
        yield to, pa.table({name: _take(column, chosen) for name, column in columns.items()})


def home_of(ids: pa.Array, blocks: int) -> Array:
    """The block of each id. Where one number of blocks divides another, its blocks are unions of the other's."""
    if blocks == 1:
        return np.zeros(len(ids), np.uint16)
    if pa.types.is_integer(ids.type):
        hashes = ids.fill_null(0).to_numpy().astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    else:
        names = ids.cast(pa.string()).cast(pa.binary()).fill_null(b"").to_numpy(zero_copy_only=False)
        hashes = np.fromiter(map(zlib.crc32, names), np.uint32, len(names))
    return (hashes.astype(np.uint32) % np.uint32(blocks)).astype(np.uint16)


def _wrap(kind: str, by: str, blocks: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    context = TaskContext.get()
    for sender, piece in enumerate(_pieces(batches), PIECES_PER_TASK * (context.partitionId() if context else 0)):
        yield from post.seal([post.Letter(DRIVER, kind, sender, piece.num_rows)])
        yield from post.seal(post.Letter(to, kind, sender, parcel) for to, parcel in split(piece, by, blocks))


def _pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += batch.num_rows
        if rows >= PIECE_ROWS:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if rows:
        yield pa.Table.from_batches(held)


def _compact(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.dictionary_encode(column).combine_chunks()
    return narrowed(column.combine_chunks()) if pa.types.is_integer(column.type) else column.combine_chunks()


def _take(column: pa.Array, rows: pa.Array) -> pa.Array:
    """Of a dictionary, only the values that these rows use come along."""
    if not pa.types.is_dictionary(column.type):
        return column.take(rows)
    used = pc.dictionary_encode(column.indices.take(rows))
    return pa.DictionaryArray.from_arrays(narrowed(used.indices), column.dictionary.take(used.dictionary), safe=False)
