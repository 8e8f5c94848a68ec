"""Writes a run's tables side by side: while one query is planned or one block is fitted, other cores stay busy."""

from concurrent.futures import Future, ThreadPoolExecutor

from pyspark.sql import DataFrame

from crowdqa_spark.filesystem import literal_path
from crowdqa_spark.publish.layout import run_folder
from crowdqa_spark.publish.store import Rows, Store
from crowdqa_spark.run.tables import Table

TABLES_AT_ONCE = 3


class TableWriter:
    def __init__(self, store: Store, run_id: str) -> None:
        self.store, self.run_id = store, run_id
        self.pool = ThreadPoolExecutor(TABLES_AT_ONCE)
        self._writes: dict[str, Future[tuple[int, Rows | None]]] = {}

    def start(self, tables: dict[str, Table]) -> None:
        self._writes |= {name: self.pool.submit(self._write, name, table) for name, table in tables.items()}

    def read_back(self, name: str, frame: DataFrame) -> DataFrame:
        """Wait for a table, and give it from its files, which are quicker to read than a cache is to fill."""
        self._writes[name].result()
        return self._read(name, frame)

    def finish(self) -> tuple[dict[str, int], dict[str, Rows]]:
        """Each table's number of rows, and the rows of those that the report shows."""
        written = {name: write.result() for name, write in sorted(self._writes.items())}
        shown = {name: rows for name, (_, rows) in written.items() if rows is not None}
        return {name: count for name, (count, _) in written.items()}, shown

    def close(self) -> None:
        """After a failure nothing new starts, and what runs ends before the run's folder is removed."""
        self.pool.shutdown(cancel_futures=True)

    def _write(self, name: str, table: Table) -> tuple[int, Rows | None]:
        if not table.grows:
            rows = self.store.write_small_table(self.run_id, name, table.frame)
            return len(rows), rows
        count = self.store.write_table(self.run_id, name, table.frame, table.posted)
        if not (table.excerpt and count):
            return count, [] if table.excerpt else None
        return count, [row.asDict() for row in table.excerpt(self._read(name, table.frame)).collect()]

    def _read(self, name: str, frame: DataFrame) -> DataFrame:
        path = literal_path(f"{run_folder(self.store.out, self.run_id)}/{name}")
        return frame.sparkSession.read.schema(frame.schema).parquet(path)
