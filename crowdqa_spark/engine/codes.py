"""Arrow columns as their distinct values, and an integer code for each row. A null's code is NULL."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crowdqa_spark.engine.block import Array

NULL = -1
# Integers that lie this close together are coded through a table, in a fifth of the time of hashing them.
SPAN_PER_ROW = 4


class Coded(NamedTuple):
    values: pa.Array
    codes: Array

    def select(self, rows: Array) -> Coded:
        """Some rows, none of them null, and only the values that they use."""
        codes = self.codes[rows]
        kept, codes = _close_up(codes, len(self.values))
        return Coded(self.values.take(kept), codes)

    def spread(self, by_value: Array, of_null: object) -> Array:
        """For each row, what `by_value` holds for its value."""
        return np.append(by_value, np.array(of_null, by_value.dtype)).take(self.codes)

    def to_arrow(self) -> pa.Array:
        return pa.DictionaryArray.from_arrays(narrowed(pa.array(self.codes)), self.values, safe=False)


def encode(column: pa.ChunkedArray) -> Coded:
    encoded = pc.dictionary_encode(column).unify_dictionaries().combine_chunks()
    return Coded(encoded.dictionary, encoded.indices.fill_null(NULL).to_numpy().astype(np.int32, copy=False))


def encode_sorted(column: pa.ChunkedArray) -> Coded:
    """With the values in rising order, so that codes do not depend on the order of the rows."""
    if pa.types.is_dictionary(column.type):
        # Dictionaries are short, and may repeat each other.
        chunks = column.chunks
        values, codes = encode_sorted(pa.chunked_array([chunk.dictionary for chunk in chunks]))
        own_codes = np.split(codes, np.cumsum([len(chunk.dictionary) for chunk in chunks])[:-1])
        parts = (Coded(values, chunk.indices.fill_null(NULL).to_numpy()) for chunk in chunks)
        return Coded(values, np.concatenate([p.spread(own, NULL) for p, own in zip(parts, own_codes, strict=True)]))
    if pa.types.is_integer(column.type) and len(column) and not column.null_count:
        numbers = column.to_numpy()
        low, high = int(numbers.min()), int(numbers.max())
        if high - low < SPAN_PER_ROW * len(numbers):
            offsets, codes = _close_up(np.subtract(numbers, low, dtype=np.int64), high - low + 1)
            return Coded(pa.array(offsets + low, column.type), codes)
    coded = encode(column)
    order = pc.sort_indices(coded.values).to_numpy()
    return Coded(coded.values.take(order), coded.spread(ranks(order), NULL))


def positions(column: pa.Array | pa.ChunkedArray, values: pa.Array) -> Array:
    """Where each row's value stands in `values`, or NULL."""
    if pa.types.is_dictionary(column.type):
        coded = encode(column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column]))
        return coded.spread(positions(coded.values, values), NULL)
    common = pa.int64() if pa.types.is_integer(values.type) else values.type
    return pc.index_in(column.cast(common), value_set=values.cast(common)).fill_null(NULL).to_numpy()


def count_numbers(numbers: Array, limit: int) -> tuple[Array, Array]:
    """The distinct ones of some numbers below `limit`, and how often each occurs."""
    if limit > len(numbers):
        return np.unique(numbers, return_counts=True)
    counts = np.bincount(numbers)
    return np.flatnonzero(counts), counts[counts > 0]


def narrowed(numbers: pa.Array) -> pa.Array:
    """Integers in the smallest type that holds them."""
    low, high = (end.as_py() or 0 for end in pc.min_max(numbers).values())
    return numbers.cast(pa.from_numpy_dtype(np.min_scalar_type(min(low, -high - 1))), safe=False)


def ranks(order: Array) -> Array:
    found = np.empty(len(order), np.int32)
    found[order] = np.arange(len(order), dtype=np.int32)
    return found


def starts(sizes: Array) -> Array:
    return np.concatenate([[0], np.cumsum(sizes)])


def _close_up(numbers: Array, limit: int) -> tuple[Array, Array]:
    """The distinct ones of some numbers below `limit`, and each number's position among them."""
    seen = np.zeros(limit, bool)
    seen[numbers] = True
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1).take(numbers)
