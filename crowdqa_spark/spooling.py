"""Keeps a Python task from writing to the JVM while it still has input to read.

Both directions share one TCP connection. Once unread input overfills its buffer, Linux may drop all that the JVM sends,
even the word that it has room for more output. A task that is blocked in a write then waits for ever.
"""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile

import pyarrow as pa

Mapper = Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]

BYTES_IN_MEMORY = 2**26


def spooled(mapper: Mapper) -> Mapper:
    """For `mapInArrow`: the same batches, held back until the mapper has ended."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        local_disk = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
        with SpooledTemporaryFile(BYTES_IN_MEMORY, dir=local_disk or None) as spool:
            for batch in mapper(batches):
                pickle.dump(batch, spool, protocol=5)
            end = spool.tell()
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)

    return run
