"""Letters: Python values addressed to a block, carried as DataFrame rows.

A few large rows cross between the JVM and Python hundreds of times faster than one row an answer.
"""

import gc
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

SCHEMA = "block int, kind string, sender long, part int, data binary"
_ARROW = pa.schema(
    {"block": pa.int32(), "kind": pa.string(), "sender": pa.int64(), "part": pa.int32(), "data": pa.binary()}
)
# Spark copies a row several times over, so a letter travels in parts that a 1 GB heap takes in its stride.
PART_BYTES = 2**21
_PARTS_PER_FRAME = 2**16


class Letter(NamedTuple):
    block: int
    kind: str
    sender: int
    content: Any


Inbox = dict[str, dict[int, Any]]  # by kind, then by sender in rising order
Handler = Callable[[int, Inbox], Iterable[Letter]]


def no_letters(spark: SparkSession) -> DataFrame:
    """Spark drops this from a plan. An empty `createDataFrame` would start Python workers."""
    return spark.sql(f"SELECT inline(from_json('[]', 'array<struct<{SCHEMA}>>')) LIMIT 0")


def seal(letters: Iterable[Letter]) -> Iterator[pa.RecordBatch]:
    for block, kind, sender, content in letters:
        for part, piece in _to_parts(content):
            body = pa.Array.from_buffers(
                pa.binary(), 1, [None, pa.py_buffer(np.array([0, piece.size], np.int32)), piece]
            )
            yield pa.record_batch([[block], [kind], [sender], [part], body], schema=_ARROW)


def unseal(rows: Iterable[dict[str, Any]]) -> Iterator[tuple[int, Inbox]]:
    parts: dict[int, dict[tuple[str, int], dict[int, bytes]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        parts[row["block"]][row["kind"], row["sender"]][row["part"]] = row["data"]
    for block in sorted(parts):
        inbox: Inbox = defaultdict(dict)
        # In order of sender, so that sums do not depend on which task finished first.
        for kind, sender in sorted(parts[block]):
            inbox[kind][sender] = _from_parts(parts[block].pop((kind, sender)))
        yield block, inbox


def inboxes(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Inbox]]:
    return unseal(
        {**row, "data": body.as_buffer()}
        for batch in batches
        for row, body in zip(batch.drop_columns("data").to_pylist(), batch["data"], strict=True)
    )


def handle(letters: DataFrame, handler: Handler) -> DataFrame:
    """Give each block its inbox, and post what it writes. All letters to a block must be in one partition."""
    return letters.mapInArrow(partial(_handle_partition, handler), SCHEMA)


def only(letters: DataFrame, *kinds: str) -> DataFrame:
    # As text, a filter is one call to the JVM in place of ten, and each round builds several.
    return letters.where(f"kind IN ({', '.join(map(repr, kinds))})")


def read_on_driver(letters: DataFrame) -> list[Any]:
    """The contents of letters that hold only sums and histories, whose size does not follow the log's."""
    opened = unseal(row.asDict() for row in letters.collect())
    return [content for _, inbox in opened for by_sender in inbox.values() for content in by_sender.values()]


def _to_parts(content: Any) -> Iterator[tuple[int, pa.Buffer]]:
    """Frame 0 is the pickle. Each large array is a frame beside it, since copying is much of a round's cost."""
    large: list[pa.Buffer] = []

    def stays_in_pickle(array: pickle.PickleBuffer) -> bool:
        small = array.raw().nbytes < PART_BYTES
        if not small:
            large.append(pa.py_buffer(array.raw()))
        return small

    pickled = pa.py_buffer(pickle.dumps(content, protocol=5, buffer_callback=stays_in_pickle))
    for number, frame in enumerate([pickled, *large]):
        for part, start in enumerate(range(0, frame.size, PART_BYTES), number * _PARTS_PER_FRAME):
            yield part, frame[start : start + PART_BYTES]


def _from_parts(pieces: dict[int, bytes]) -> Any:
    frames = groupby(sorted(pieces), lambda part: part // _PARTS_PER_FRAME)
    pickled, *large = (bytearray().join(map(pieces.pop, parts)) for _, parts in frames)
    return pickle.loads(pickled, buffers=large)


def _handle_partition(handler: Handler, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    _freeze_libraries(len(sys.modules))
    return seal(letter for block, inbox in inboxes(batches) for letter in handler(block, inbox))


@cache
def _freeze_libraries(modules: int) -> None:
    """Once for each number of modules. Spark collects garbage after every task, and would walk them all."""
    gc.freeze()
