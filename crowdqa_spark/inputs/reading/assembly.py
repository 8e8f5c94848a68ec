"""From sheets to a `Source`: each gets its layout, its types and the window, and then they are stacked."""

from dataclasses import replace

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.frames import union_all
from crowdqa_spark.inputs import ids
from crowdqa_spark.inputs.reading.expressions import as_text, quoted, with_columns
from crowdqa_spark.inputs.reading.layouts import LAYOUTS, layout_of
from crowdqa_spark.inputs.reading.names import TABLES, Kind, kind_of
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Input, Sheet
from crowdqa_spark.inputs.reading.values import Typing
from crowdqa_spark.inputs.reading.window import TIME_COLUMNS, in_window, limits
from crowdqa_spark.inputs.source import Source


def assemble(spark: SparkSession, opened: Input, request: Request) -> Source:
    parts, notes = [_part(sheet, request) for sheet in opened.sheets], list(opened.notes)
    if any(limits(request.table, request.settings)):
        time = TIME_COLUMNS[request.table]
        if parts and not any(time in part.rows.columns for part in parts):
            notes.append(f"There is no {time} column, so the window cannot leave out any row that was read.")
        else:
            neighbours, unread = opened.neighbours()
            parts = [_windowed(part, request) for part in parts] + _from_neighbours(neighbours, request)
            notes += unread
    if not parts:
        return _no_rows(spark, opened.name, request)
    rows = _stack([part.rows for part in parts], request.table)
    questions = [part.questions for part in parts if part.questions is not None]
    columns = {column: original for part in reversed(parts) for column, original in part.columns.items()}
    return Source(
        rows,
        opened.name,
        # Neighbours give about as many rows as the window's own partitions lose.
        sum(part.estimated_rows for part in parts[: len(opened.sheets)] or parts),
        file_format=", ".join(dict.fromkeys(part.file_format for part in parts)),
        layout=", ".join(dict.fromkeys(part.layout for part in parts)),
        columns={column: original for column, original in columns.items() if column in rows.columns},
        questions=_stack(questions, "questions") if questions else None,
        confidence_order=parts[-1].confidence_order,
        notes=tuple(dict.fromkeys([*notes, *(note for part in parts for note in part.notes)])),
    )


def _part(sheet: Sheet, request: Request) -> Source:
    layout = layout_of(sheet, request)
    arranged = LAYOUTS[layout](sheet, request)
    typing = Typing(sheet, arranged.columns, request)
    rows, questions = typing.apply(arranged.rows), arranged.questions
    if questions is not None:
        questions = Typing(sheet, {}, replace(request, table="questions")).apply(questions)
        questions = questions.where(F.col("question_id").isNotNull())
    return Source(
        rows,
        sheet.origin,
        sheet.estimated_rows * arranged.rows_per_record,
        file_format=sheet.file_format,
        layout=layout,
        columns=arranged.columns,
        questions=questions,
        confidence_order=arranged.confidence_order,
        notes=(*sheet.notes, *arranged.notes, *typing.notes),
    )


def _windowed(part: Source, request: Request, untimed: bool = True) -> Source:
    time = TIME_COLUMNS[request.table]
    if time not in part.rows.columns:
        return part
    return replace(part, rows=_keep(part.rows, in_window(F.col(time), request.settings, request.table, untimed)))


def _from_neighbours(sheets: list[Sheet], request: Request) -> list[Source]:
    """A partition dated outside the window gives only the rows whose time is inside, and only their questions."""
    parts = []
    for sheet in sheets:
        part = _part(sheet, request)
        if TIME_COLUMNS[request.table] in part.rows.columns:
            part = _windowed(part, request, untimed=False)
            if part.questions is not None:
                asked = ids.like(part.rows.select("question_id"), part.questions, "question_id")
                part = replace(part, questions=part.questions.join(asked, "question_id", "left_semi"))
            parts.append(part)
    return parts


def _keep(rows: DataFrame, wanted: Column) -> DataFrame:
    """A filter that stays in place. Spark would move a `where` below the parsing, and parse each row many times."""
    return rows.withColumn("wanted", F.explode(F.when(wanted, F.array(F.lit(True))))).drop("wanted")


def _no_rows(spark: SparkSession, name: str, request: Request) -> Source:
    required = [column for column, wanted in TABLES[request.table].items() if wanted.required]
    rows = spark.range(0).select(
        *(F.lit(None).cast("string").alias(column) for column in required),
        F.lit(None).cast("timestamp").alias(TIME_COLUMNS[request.table]),
    )
    return Source(rows, name, 0, "files", notes=("Every date partition lies outside the window.",))


def _stack(frames: list[DataFrame], table: str) -> DataFrame:
    """One frame from those of several sheets. A column whose types differ takes one that holds them all."""
    seen: dict[str, set[T.DataType]] = {}
    for field in (field for frame in frames for field in frame.schema if field.dataType != T.NullType()):
        seen.setdefault(field.name, set()).add(field.dataType)
    mixed = {name for name, kinds in seen.items() if len(kinds) > 1}
    to_text = {name for name in mixed if not all(isinstance(kind, T.NumericType) for kind in seen[name])}
    agreed = (
        with_columns(frame, {f.name: as_text(quoted(f.name), f.dataType) for f in frame.schema if f.name in to_text})
        for frame in frames
    )
    return _without_null_types(union_all(agreed), table)


def _without_null_types(rows: DataFrame, table: str) -> DataFrame:
    """A column that is null in every file has no type yet, and parquet could not store it."""
    types = {Kind.NUMBER: "double", Kind.LEVEL: "long"}
    untyped = [field.name for field in rows.schema if field.dataType == T.NullType()]
    return with_columns(rows, {name: quoted(name).cast(types.get(kind_of(table, name), "string")) for name in untyped})
