"""Parquet. Footers read on the driver give the schema without a Spark job, and let files differ in their types."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading.failures import blaming, shown
from crowdqa_spark.inputs.reading.formats.arrow_types import spark_type
from crowdqa_spark.inputs.reading.formats.listing import File
from crowdqa_spark.inputs.reading.formats.loading import alike, load, origin_of
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Sheet, by_position, refuse_if_too_wide
from crowdqa_spark.inputs.reading.times import from_nanoseconds, from_wall_clock

MAGIC = b"PAR1"
FOOTERS_ON_DRIVER = 100
_USUAL_FOOTER_BYTES = 2**14


@dataclass(frozen=True)
class Footer:
    fields: tuple[T.StructField, ...]
    nanoseconds: tuple[tuple[str, bool], ...]  # the times that Spark reads as integers, and whether each has a zone
    uuids: frozenset[str]  # Spark reads them as 16 bytes
    rows: int


def read_parquet(spark: SparkSession, system: FileSystem, files: list[File], request: Request) -> list[Sheet]:
    if len(files) > FOOTERS_ON_DRIVER and (merged := _merged_footer(spark, system, files)):
        footers = [(file, merged) for file in files]
    else:
        footers = [(file, _read_footer(system, file)) for file in files]
    groups = alike(footers, lambda footer: (footer.fields, footer.nanoseconds, footer.uuids))
    return [_sheet(spark, group, seen, request) for group, seen in groups]


def _sheet(spark: SparkSession, files: list[File], footers: list[Footer], request: Request) -> Sheet:
    fields = footers[0].fields
    loaded = load(spark.read.format("parquet"), files, [field for field in fields if field.dataType != T.NullType()])
    empty = [field.name for field in fields if field.dataType == T.NullType()]
    names = loaded.columns + empty
    frame = by_position(loaded.selectExpr("*", *["null"] * len(empty)))
    for name, has_zone in footers[0].nanoseconds:
        column = f"c{names.index(name)}"
        instant = from_nanoseconds(frame[column])
        frame = frame.withColumn(
            column, instant if has_zone else from_wall_clock(instant, request.settings.window.timezone)
        )
    for column in (f"c{names.index(name)}" for name in footers[0].uuids):
        digits = F.lower(F.hex(column))
        frame = frame.withColumn(column, F.regexp_replace(digits, "^(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-"))
    rows = sum(footer.rows for footer in footers)
    return Sheet(frame, names, origin_of(files), "parquet", rows, partitions=tuple(files[0].partition))


def _merged_footer(spark: SparkSession, system: FileSystem, files: list[File]) -> Footer | None:
    """One footer that stands for many files, from one Spark job. None if they have to be looked at one by one."""
    some = [_read_footer(system, file) for file in (*files[:: len(files) // 8], files[-1])]
    try:
        merged = load(spark.read.format("parquet").option("mergeSchema", True), files).schema
    except Exception:  # types that differ, or a corrupt file: reading each footer mends the one and names the other
        return None
    # Spark cannot tell nanoseconds from integers, so every column must have been seen here.
    if {field.name for footer in some for field in footer.fields} != set(merged.names):
        return None
    nanoseconds = tuple({time for footer in some for time in footer.nanoseconds})
    if len(dict(nanoseconds)) < len(nanoseconds):
        return None
    return Footer(tuple(merged), nanoseconds, some[-1].uuids, sum(footer.rows for footer in some) // len(some))


def _read_footer(system: FileSystem, file: File) -> Footer:
    with blaming(file.path):
        size = system.size(file.path)
        tail = system.read_bytes(file.path, max(0, size - _USUAL_FOOTER_BYTES), _USUAL_FOOTER_BYTES)
        length = int.from_bytes(tail[-8:-4], "little") + 8
        if tail.endswith(MAGIC) and len(tail) < length <= size:
            tail = system.read_bytes(file.path, size - length, length)
    try:
        metadata = pq.read_metadata(pa.BufferReader(tail))
        schema = metadata.schema.to_arrow_schema()
    except pa.ArrowException, OSError:
        raise Refusal(
            f"{shown(file.path)} is corrupt or truncated, or is not parquet. "
            "Replace it with a whole copy, or move it out of the input."
        ) from None
    refuse_if_too_wide(shown(file.path), len(schema))
    leaves = [metadata.schema.column(position) for position in range(metadata.num_columns)]
    legacy_times = {leaf.path for leaf in leaves if leaf.physical_type == "INT96"}
    nanoseconds = {
        field.name: field.type.tz is not None
        for field in schema
        if pa.types.is_timestamp(field.type) and field.type.unit == "ns" and field.name not in legacy_times
    }
    stored = dict.fromkeys(legacy_times, pa.timestamp("us", "UTC")) | dict.fromkeys(nanoseconds, pa.int64())
    types = {field.name: spark_type(stored.get(field.name, field.type)) for field in schema}
    fields = tuple(T.StructField(name, kind) for name, kind in types.items() if kind is not None)
    uuids = frozenset(leaf.path for leaf in leaves if leaf.length == 16 and types.get(leaf.path) == T.BinaryType())
    return Footer(fields, tuple(nanoseconds.items()), uuids, metadata.num_rows)
