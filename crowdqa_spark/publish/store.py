"""An output folder. A run is complete once its manifest exists, and nothing is ever renamed but single small files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from crowdqa_spark.engine.posted import Posted
from crowdqa_spark.filesystem import FileSystem, literal_path
from crowdqa_spark.frames import arrow_schema
from crowdqa_spark.publish.arrow_files import write_block
from crowdqa_spark.publish.layout import LATEST, MANIFEST, MODELS, REPORT, RUN_ID, Manifest, run_folder

PARTITIONED_BY_METHOD = ("verdicts", "participants")
REMOVING = "crowdqa-removing.json"  # lets the next run finish a removal that was cut short
_DICTIONARY = "parquet.enable.dictionary"
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Store:
    files: FileSystem
    out: str

    def write_table(self, run_id: str, name: str, table: DataFrame, posted: Posted | None = None) -> int:
        """Gives the number of rows. `posted` is the same table, where Python workers hold it."""
        path, by_method = f"{run_folder(self.out, run_id)}/{name}", name in PARTITIONED_BY_METHOD
        # Scores and weights seldom repeat, and parquet spends most of its time finding that out.
        repeating = [name for name, kind in table.dtypes if kind == "string"] + ["scores.key_value.key"]
        if posted and (folder := self.files.make_local_folder(path)):
            count = posted.hand_to(partial(write_block, folder, by_method, repeating))
            # With no rows, a file must still hold the columns.
            return count or len(self.write_small_table(run_id, name, table.limit(0)))
        counter = Observation()
        writer = table.observe(counter, F.count("*").alias("rows")).write
        writer = writer.options(**{_DICTIONARY: "false"}, **{f"{_DICTIONARY}#{name}": "true" for name in repeating})
        (writer.partitionBy("method") if by_method else writer).parquet(path)
        return int(counter.get["rows"])

    def write_small_table(self, run_id: str, name: str, table: DataFrame) -> Rows:
        """For tables whose size does not follow the log's: the report needs their rows, and a Spark write is a job."""
        rows = [row.asDict() for row in table.collect()]
        sink = pa.BufferOutputStream()
        pq.write_table(pa.Table.from_pylist(rows, arrow_schema(table.schema)), sink)
        self.files.write_bytes(
            f"{run_folder(self.out, run_id)}/{name}/part-00000.parquet", sink.getvalue().to_pybytes()
        )
        return rows

    def write_file(self, run_id: str, name: str, text: str) -> None:
        self.files.write_text(f"{run_folder(self.out, run_id)}/{name}", text)

    def complete(self, run_id: str, manifest: Manifest) -> None:
        self.write_file(run_id, MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False, allow_nan=False))

    def advance_latest(self) -> str:
        """Point at the newest complete run. Looking again afterwards settles a race between two runs with no lock."""
        pointed = None
        while (newest := next(self.complete_runs())) != pointed:
            self.files.write_text(f"{self.out}/{LATEST}", f"{newest}\n")
            pointed = newest
        return newest

    def complete_runs(self, before: str = "~") -> Iterator[str]:
        """Newest first."""
        for name in sorted((entry.name for entry in self.files.children(f"{self.out}/runs")), reverse=True):
            if (
                name < before
                and RUN_ID.fullmatch(name)
                and self.files.exists(f"{run_folder(self.out, name)}/{MANIFEST}")
            ):
                yield name

    def manifest(self, run_id: str) -> Manifest:
        return json.loads(self.files.read_text(f"{run_folder(self.out, run_id)}/{MANIFEST}"))

    def keep_newest(self, runs: int, also: str) -> None:
        """Remove older runs: only the entries that their manifests list, and a run's folder only if that empties it."""
        latest = self.files.read_text(f"{self.out}/{LATEST}").strip()
        for run_id in list(self.complete_runs())[runs:]:
            if run_id not in (latest, also):
                # The manifest goes first, so that a part of a run never passes for a whole one.
                self.write_file(run_id, REMOVING, json.dumps(list(self.manifest(run_id)["tables"])))
                self.files.delete(f"{run_folder(self.out, run_id)}/{MANIFEST}")
        for marker in self.files.glob(f"{literal_path(self.out)}/runs/*/{REMOVING}"):
            folder = marker.path.removesuffix(f"/{REMOVING}")
            tables = filter(str.isidentifier, json.loads(self.files.read_text(marker.path)))
            for name in (MANIFEST, REPORT, MODELS, *tables, REMOVING):
                self.files.delete(f"{folder}/{name}")
            if not self.files.children(folder):
                self.files.delete(folder)
