"""Cuts CSV lines into cells inside the JVM, by the cheapest means that their quotes allow."""

import re
from enum import IntEnum

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.inputs.reading.formats import text_lines
from crowdqa_spark.inputs.reading.formats.records import SHOWN_CHARACTERS, Shape

_CELL_END = "\x1f"


class Quoting(IntEnum):
    """The most that any line asks of the parser."""

    NONE = 0
    NEEDLESS = 1  # no quoted cell holds a delimiter or a quote
    WITHIN_LINES = 2
    IRREGULAR = 3  # line breaks in cells, stray quotes, bytes in doubt: anything that needs the whole file in order


def quoting_of_lines(lines: list[str], shape: Shape) -> Quoting:
    with_quotes = [line for line in lines if '"' in line]
    patterns = {quoting: re.compile(pattern) for quoting, pattern in _patterns(shape).items()}
    matched = (quoting for quoting, pattern in patterns.items() if all(map(pattern.match, with_quotes)))
    return next(matched, Quoting.IRREGULAR) if with_quotes else Quoting.NONE


def quoting_of_files(lines: DataFrame, shape: Shape) -> Quoting:
    """One parallel scan. Nothing less can show that no cell, anywhere in a large file, holds a line break."""
    text = F.col("text")
    quoting = F.when(text_lines.has_bad_bytes(text), Quoting.IRREGULAR.value)
    quoting = quoting.when(~text.contains('"'), Quoting.NONE.value)
    for level, pattern in _patterns(shape).items():
        quoting = quoting.when(text.rlike(pattern), level.value)
    return Quoting(lines.agg(F.max(quoting.otherwise(Quoting.IRREGULAR.value))).collect()[0][0] or 0)


def cut_into_cells(lines: DataFrame, shape: Shape, quoting: Quoting, headers: set[str]) -> DataFrame:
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


def _patterns(shape: Shape) -> dict[Quoting, str]:
    """What a line with quotes must match, in the syntax that Python and Java share."""
    delimiter = _literal(shape)
    bare = f'[^"{delimiter}\\x1f]*+'
    cells = {Quoting.NEEDLESS: f'(?:"{bare}"|{bare})', Quoting.WITHIN_LINES: f'(?:"(?:[^"\\x1f]++|"")*+"|{bare})'}
    return {quoting: f"^{cell}(?:{delimiter}{cell})*+(?![\\s\\S])" for quoting, cell in cells.items()}


def _literal(shape: Shape) -> str:
    """The delimiter in a pattern. Java splits without a regex on one character, or on one that is escaped."""
    return re.escape(shape.delimiter or "")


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
