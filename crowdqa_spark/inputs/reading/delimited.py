"""CSV and TSV. A file with one record on each line is cut up inside the JVM, in parallel; `records` takes the rest."""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice
from posixpath import commonpath, dirname, normpath

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.inputs.reading import text_files
from crowdqa_spark.inputs.reading.failures import shown
from crowdqa_spark.inputs.reading.header import find_shape
from crowdqa_spark.inputs.reading.listing import File, origin_of
from crowdqa_spark.inputs.reading.records import SHOWN_CHARACTERS, Shape, data_records, split_records
from crowdqa_spark.inputs.reading.sheet import Request, Sheet
from crowdqa_spark.inputs.reading.text_files import Extent

_CELL_END = "\x1f"


class Quoting(IntEnum):
    """The most that any line asks of the parser."""

    NONE = 0
    NEEDLESS = 1  # no quoted cell holds a delimiter or a quote
    WITHIN_LINES = 2
    IRREGULAR = 3  # line breaks in cells, stray quotes, bytes in doubt: anything that needs the whole file in order


@dataclass(frozen=True)
class Peek:
    shape: Shape
    layout: str | None
    header: str  # the line as it is written
    title: str
    quoting: Quoting
    sample: list[list[str]]
    sample_is_all: bool
    extent: Extent


def peek(file: File, lines: list[str], extent: Extent, sample_size: int, request: Request) -> Peek:
    if request.table == "corpus" and file.suffix == ".txt":
        return Peek(Shape(None, ("text",)), None, "", "", Quoting.IRREGULAR, [], False, extent)
    shape, layout = find_shape(lines, shown(file.path), request)
    bare = [line.rstrip("\r\n") for line in lines]
    above = bare[: max(shape.header_line - 1, 0)]
    title = next((line for line in above if line.strip(f' "{shape.delimiter}')), "")
    first = list(islice(data_records(split_records(lines, shape.delimiter), shape), sample_size + 1))
    sample = [record.cells or [] for record in first if not shape.fault(record.cells)]
    # In order, records have numbers: a survey's stand for its participants, and a broken record's helps to find it.
    numbered = request.layout == "survey" or (extent.is_whole and len(sample) < len(first))
    in_order = title or numbered or text_files.encoding_of(request) != "utf-8"
    quoting = Quoting.IRREGULAR if in_order else _quoting_of_lines(bare, shape)
    header = bare[shape.header_line - 1] if shape.header_line else ""
    return Peek(shape, layout, header, title, quoting, sample, extent.is_whole and len(first) <= sample_size, extent)


def read_delimited(spark: SparkSession, files: list[File], peeks: list[Peek], request: Request) -> Sheet:
    """The files must share their shape."""
    shape, extents = peeks[0].shape, [seen.extent for seen in peeks]
    quoting = max(seen.quoting for seen in peeks)
    if quoting < Quoting.IRREGULAR:
        lines = text_files.split_lines(spark, files)
        if not all(extent.is_whole for extent in extents):
            quoting = _quoting_of_files(lines, shape)
    where = text_files.file_name(files)
    if quoting < Quoting.IRREGULAR:
        frame, record_id = _cut(lines, shape, quoting, {seen.header for seen in peeks}), None
    else:
        frame = text_files.whole_records(spark, files, extents, shape, request)
        where = F.concat(where, F.lit(", line "), "line")
        # As short as keeps the files apart, so that moving their folder changes no id.
        folders = [normpath(dirname(file.path)) for file in files]
        folders += [normpath(file.base) for file in files if file.partition]  # other partitions may be another sheet
        depth = max(folder.count("/") for folder in folders) - commonpath(folders).count("/") + 1
        record_id = F.substring_index(where, "/", -depth)
    partitions = text_files.partition_names(files, shape.names)
    titled = [(file, seen) for file, seen in zip(files, peeks, strict=True) if seen.title][:1]
    return Sheet(
        text_files.with_partitions(frame, files, len(shape.names)),
        [*shape.names, *partitions],
        origin_of(files),
        {"\t": "TSV", None: "text"}.get(shape.delimiter, "CSV"),
        sum(extent.estimated_lines for extent in extents),
        cell_count=len(shape.names),
        partitions=partitions,
        broken=F.when(F.col("broken").isNotNull(), F.concat(where, F.lit(" "), "broken")),
        record_id=record_id,
        sample=[record for seen in peeks for record in seen.sample],
        sample_is_all=all(seen.sample_is_all for seen in peeks),
        layout=peeks[0].layout,
        notes=tuple(
            f"{shown(file.path)}: the header is on line {shape.header_line}. "
            f"What stands above it, from {seen.title[:60]!r} on, is taken for a title."
            for file, seen in titled
        ),
    )


def _patterns(shape: Shape) -> dict[Quoting, str]:
    """What a line with quotes must match, in the syntax that Python and Java share."""
    delimiter = _literal(shape)
    bare = f'[^"{delimiter}\\x1f]*+'
    cells = {Quoting.NEEDLESS: f'(?:"{bare}"|{bare})', Quoting.WITHIN_LINES: f'(?:"(?:[^"\\x1f]++|"")*+"|{bare})'}
    return {quoting: f"^{cell}(?:{delimiter}{cell})*+(?![\\s\\S])" for quoting, cell in cells.items()}


def _literal(shape: Shape) -> str:
    """The delimiter in a pattern. Java splits without a regex on one character, or on one that is escaped."""
    return re.escape(shape.delimiter or "")


def _quoting_of_lines(lines: list[str], shape: Shape) -> Quoting:
    with_quotes = [line for line in lines if '"' in line]
    patterns = {quoting: re.compile(pattern) for quoting, pattern in _patterns(shape).items()}
    matched = (quoting for quoting, pattern in patterns.items() if all(map(pattern.match, with_quotes)))
    return next(matched, Quoting.IRREGULAR) if with_quotes else Quoting.NONE


def _quoting_of_files(lines: DataFrame, shape: Shape) -> Quoting:
    """One parallel scan. Nothing less can show that no cell, anywhere in a large file, holds a line break."""
    text = F.col("text")
    quoting = F.when(text_files.has_bad_bytes(text), Quoting.IRREGULAR.value)
    quoting = quoting.when(~text.contains('"'), Quoting.NONE.value)
    for level, pattern in _patterns(shape).items():
        quoting = quoting.when(text.rlike(pattern), level.value)
    return Quoting(lines.agg(F.max(quoting.otherwise(Quoting.IRREGULAR.value))).collect()[0][0] or 0)


def _cut(lines: DataFrame, shape: Shape, quoting: Quoting, headers: set[str]) -> DataFrame:
    text, width = F.col("text"), len(shape.names)
    is_filled = text.rlike(f'[^ \t"{_literal(shape)}]')  # stops at the first character, and is faster than a trim
    is_header = text.isin(*headers, *(f"\ufeff{header}" for header in headers))
    cut = lines.where(is_filled & ~is_header).withColumn("cells", _cells(text, shape, quoting))
    count = F.size("cells")
    surplus = F.trim(F.concat_ws("", F.slice("cells", width + 1, count))) != ""
    is_broken = (count < width - shape.optional_tail) | ((count > width) & surplus)
    fault = F.format_string(
        f"has a record that should have {width} cells, and has %d: %s", count, F.substring(text, 1, SHOWN_CHARACTERS)
    )
    return cut.withColumns({"broken": F.when(is_broken, fault), "cells": F.when(~is_broken, F.col("cells"))})


def _cells(text: Column, shape: Shape, quoting: Quoting) -> Column:
    delimiter = _literal(shape)
    if quoting is Quoting.NEEDLESS:
        text = F.replace(text, F.lit('"'), F.lit(""))
    if quoting <= Quoting.NEEDLESS:
        return F.split(text, delimiter)
    cell = f'\\G{delimiter}(?:"((?:[^"]++|"")*+)"|([^"{delimiter}]*+))'
    marked = F.regexp_replace(F.concat(F.lit(shape.delimiter), text), cell, f"{_CELL_END}$1$2")
    unquoted = F.replace(F.substring(marked, 2, 2**31 - 1), F.lit('""'), F.lit('"'))
    return F.when(text.contains('"'), F.split(unquoted, _CELL_END)).otherwise(F.split(text, delimiter))
