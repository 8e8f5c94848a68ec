"""Reading a published run, through DataFrame reads alone, so that it works over Spark Connect."""

import json
from dataclasses import dataclass

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from crowdqa_spark.errors import Refusal, nearest
from crowdqa_spark.filesystem import literal_path
from crowdqa_spark.methods.trained import Trained
from crowdqa_spark.publish.layout import MODELS, Manifest, open_run
from crowdqa_spark.redact import redact


@dataclass(frozen=True)
class Run:
    """A published run. Each of its tables is an attribute, as in `run.verdicts`."""

    spark: SparkSession
    folder: str
    manifest: Manifest

    @classmethod
    def open(cls, spark: SparkSession, location: str) -> Run:
        return cls(spark, *open_run(location, lambda path: _read_text(spark, path)))

    def table(self, name: str) -> DataFrame:
        if name not in self.manifest["tables"]:
            tables = self.manifest["tables"]
            raise Refusal(
                f"The run has no table {name!r}. Did you mean {nearest(name, tables)!r}?\nTables: {', '.join(tables)}."
            )
        return self.spark.read.parquet(literal_path(f"{self.folder}/{name}"))

    def __getattr__(self, name: str) -> DataFrame:
        if name not in self.__dict__.get("manifest", {}).get("tables", ()):
            raise AttributeError(f"The run has no table {name!r}")
        return self.table(name)

    def trained(self) -> Trained:
        if "weights" not in self.manifest["tables"]:
            raise Refusal(
                f"{redact(self.folder)} has no fitted method to take weights from. Run auto or pm there first."
            )
        saved = json.loads(_read_text(self.spark, f"{self.folder}/{MODELS}") or "")
        return Trained.from_json(saved, self.table("weights"), self.table("taught_keys"))


def _read_text(spark: SparkSession, path: str) -> str | None:
    try:
        rows = spark.read.text(literal_path(path), wholetext=True).head(1)
    except AnalysisException as error:
        if "PATH_NOT_FOUND" in str(error):
            return None
        raise
    return rows[0][0] if rows else None
