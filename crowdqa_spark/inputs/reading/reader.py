"""From a location or a DataFrame to a `Source`: sheets, then their layout, then types, then the window."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading import catalog
from crowdqa_spark.inputs.reading.failures import explain_read_failure
from crowdqa_spark.inputs.reading.formats import read_files
from crowdqa_spark.inputs.reading.frames import sheet_of
from crowdqa_spark.inputs.reading.layouts import LAYOUTS, layout_of
from crowdqa_spark.inputs.reading.listing import File, list_files
from crowdqa_spark.inputs.reading.names import TABLES, Kind, kind_of
from crowdqa_spark.inputs.reading.sheet import Request, Sheet, quoted, with_columns
from crowdqa_spark.inputs.reading.values import Typing, stack
from crowdqa_spark.inputs.reading.window import TIME_COLUMNS, Days, in_window, limits, overlaps, widened
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.redact import redact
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
    with _refusing(location):
        if location.startswith(catalog.PREFIX):
            return _read_catalog(spark, location, request)
        return _read_location(spark, location, request)


def adopt_frame(frame: Any, table: str, settings: Settings) -> Source:
    """Take a caller's Spark or pandas DataFrame, or a pandas Series of keys. The session is left as it is."""
    request = Request(table, settings)
    with _refusing(f"A file of the {table} DataFrame"):
        sheet = sheet_of(frame, request)
        return _assemble([sheet], sheet.origin, request)


def _configure(spark: SparkSession) -> None:
    # By default, listing many paths takes a task for each.
    listing = {
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(4 * spark.sparkContext.defaultParallelism)
    }
    for key, value in (READER_SETTINGS | listing).items():
        spark.conf.set(key, value)


@contextmanager
def _refusing(suspect: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if refusal := explain_read_failure(error, suspect):
            raise refusal from None
        raise


def _read_catalog(spark: SparkSession, location: str, request: Request) -> Source:
    def read(days: Days) -> Source:
        return _assemble([catalog.read_table(spark, location, request, days)], redact(location), request)

    return _over_partitions(read, request)


def _read_location(spark: SparkSession, location: str, request: Request) -> Source:
    system = FileSystem(spark)
    files, notes = list_files(system, location)

    @cache  # a wider window often keeps the same files
    def read(kept: tuple[File, ...]) -> Source:
        if not kept:
            return _empty(spark, redact(location), request)
        left_out = len(files) - len(kept)
        pruning = [f"Files in date partitions outside the window, not read: {left_out:,}."] if left_out else []
        return _assemble(read_files(spark, system, list(kept), request), redact(location), request, notes + pruning)

    return _over_partitions(lambda days: read(tuple(f for f in files if overlaps(f.partition, days))), request)


def _over_partitions(read: Callable[[Days], Source], request: Request) -> Source:
    """A partition next to the window may have been cut in UTC. It is read only if rows have times to sort it by."""
    days = limits(request.table, request.settings)
    wider = widened(days, request.settings.window.timezone)
    source = read(days)
    if wider != days and TIME_COLUMNS[request.table] in source.rows.columns:
        widened_source = read(wider)
        return widened_source if TIME_COLUMNS[request.table] in widened_source.rows.columns else source
    return source


def _empty(spark: SparkSession, name: str, request: Request) -> Source:
    required = [column for column, wanted in TABLES[request.table].items() if wanted.required]
    rows = spark.range(0).select(
        *(F.lit(None).cast("string").alias(column) for column in required),
        F.lit(None).cast("timestamp").alias(TIME_COLUMNS[request.table]),
    )
    return Source(rows, name, 0, "files", notes=("Every date partition lies outside the window.",))


def _assemble(sheets: list[Sheet], name: str, request: Request, notes: Sequence[str] = ()) -> Source:
    notes, frames, questions, estimate = list(notes), [], [], 0
    layouts = [layout_of(sheet, request) for sheet in sheets]
    columns: dict[str, str] = {}
    for sheet, layout in zip(sheets, layouts, strict=True):
        arranged = LAYOUTS[layout](sheet, request)
        typing = Typing(sheet, arranged.columns, request)
        frames.append(typing.apply(arranged.rows))
        if arranged.questions is not None:
            carried = Typing(sheet, {}, replace(request, table="questions")).apply(arranged.questions)
            questions.append(carried.where(F.col("question_id").isNotNull()))
        columns = arranged.columns | columns
        estimate += sheet.estimated_rows * arranged.rows_per_record
        notes += [*sheet.notes, *arranged.notes, *typing.notes]
    rows = _without_null_types(stack(frames), request.table)
    if any(limits(request.table, request.settings)):
        if (time := TIME_COLUMNS[request.table]) in rows.columns:
            rows = _keep(rows, in_window(F.col(time), request.settings, request.table))
        else:
            notes.append(f"There is no {time} column, so the window cannot leave out any row that was read.")
    return Source(
        rows,
        name,
        estimate,
        file_format=", ".join(dict.fromkeys(sheet.file_format for sheet in sheets)),
        layout=", ".join(dict.fromkeys(layouts)),
        columns={column: original for column, original in columns.items() if column in rows.columns},
        questions=_without_null_types(stack(questions), "questions") if questions else None,
        confidence_order=arranged.confidence_order,
        notes=tuple(dict.fromkeys(notes)),
    )


def _keep(rows: DataFrame, wanted: Column) -> DataFrame:
    """A filter that stays in place. Spark would move a `where` below the parsing, and parse each row many times."""
    return rows.withColumn("wanted", F.explode(F.when(wanted, F.array(F.lit(True))))).drop("wanted")


def _without_null_types(rows: DataFrame, table: str) -> DataFrame:
    """A column that is null in every file has no type yet, and parquet could not store it."""
    types = {Kind.NUMBER: "double", Kind.LEVEL: "long"}
    untyped = [field.name for field in rows.schema if field.dataType == T.NullType()]
    return with_columns(rows, {name: quoted(name).cast(types.get(kind_of(table, name), "string")) for name in untyped})
