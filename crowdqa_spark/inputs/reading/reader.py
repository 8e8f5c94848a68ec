"""The two ways in: a location, and a caller's DataFrame."""

from typing import Any

from pyspark.sql import SparkSession

from crowdqa_spark.inputs.reading.assembly import assemble
from crowdqa_spark.inputs.reading.failures import refusing
from crowdqa_spark.inputs.reading.formats import catalog
from crowdqa_spark.inputs.reading.formats.files import open_files
from crowdqa_spark.inputs.reading.formats.frames import sheet_of
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Input
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.settings import Settings

READER_SETTINGS = {
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.legacy.javaCharsets": "true",
    "spark.sql.codegen.hugeMethodLimit": "8000",  # the JVM does not compile longer methods: five times slower
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}


def read_source(spark: SparkSession, table: str, location: str, settings: Settings) -> Source:
    """Read a file, folder, glob or `table:db.name`. This changes settings of the session, so the job must own it."""
    _configure(spark)
    request = Request(table, settings)
    with refusing(location):
        open_input = catalog.open_table if location.startswith(catalog.PREFIX) else open_files
        return assemble(spark, open_input(spark, location, request), request)


def adopt_frame(frame: Any, table: str, settings: Settings) -> Source:
    """Take a caller's Spark or pandas DataFrame, or a pandas Series of keys. The session is left as it is."""
    request = Request(table, settings)
    with refusing(f"A file of the {table} DataFrame"):
        sheet = sheet_of(frame, request)
        return assemble(sheet.frame.sparkSession, Input(sheet.origin, [sheet]), request)


def _configure(spark: SparkSession) -> None:
    # By default, listing many paths takes a task for each.
    listing = {
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(4 * spark.sparkContext.defaultParallelism)
    }
    for key, value in (READER_SETTINGS | listing).items():
        spark.conf.set(key, value)
