"""Exact decoding and CSV parsing, for the files that cannot be split at line ends.

Spark's own CSV reader lets an unclosed quote swallow the rows after it, and replaces bytes that do not decode, both
in silence. Executors run this module, so it imports nothing but PyArrow.
"""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

import pyarrow as pa

SCHEMA = "file string, line long, cells array<string>, broken string"
SHOWN_CHARACTERS = 200
_ARROW_SCHEMA = pa.schema(
    {"file": pa.string(), "line": pa.int64(), "cells": pa.list_(pa.string()), "broken": pa.string()}
)
_LONGEST_CELL = 2**24
_BATCH = 2000


class Record(NamedTuple):
    line: int
    cells: list[str] | None  # None if its quotes do not pair up
    text: str  # its first line
    line_count: int = 1


@dataclass(frozen=True)
class Shape:
    """How the records of a file are laid out."""

    delimiter: str | None  # None makes each line one cell
    names: tuple[str, ...]
    header_line: int = 0  # 0 if there is no header
    optional_tail: int = 0  # how many of the last cells a record may leave out

    def fault(self, cells: list[str] | None) -> str | None:
        width = len(self.names)
        if cells is None:
            return "has a quote that is not closed where it should be"
        if len(cells) < width - self.optional_tail or any(cell.strip() for cell in cells[width:]):
            return f"should have {width} cells, and has {len(cells)}"
        return None


def decode_lines(chunks: Iterable[bytes], encoding: str, is_whole: bool = True) -> Iterator[str]:
    """Lines with their ends kept. If the bytes are only the start of a file, its unfinished last line is left out."""
    decoder, rest = codecs.getincrementaldecoder(encoding)(), ""
    for chunk in chunks:
        *lines, rest = io.StringIO(rest + decoder.decode(chunk), newline="").readlines() or [""]
        yield from (line.lstrip("\ufeff") for line in lines)
    if is_whole and (rest := rest + decoder.decode(b"", final=True)):
        yield rest.lstrip("\ufeff")


def split_records(lines: Iterable[str], delimiter: str | None) -> Iterator[Record]:
    """The records that are not blank. Where quotes do not pair up, one line is given up, and the rest read again."""
    if delimiter is None:
        yield from (Record(number, [line], line) for number, line in enumerate(lines, 1) if line.strip())
        return
    csv.field_size_limit(_LONGEST_CELL)
    fresh, number = iter(lines), 1
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(fresh, None)) is not None:
            taken.append(line)
            yield line

    reader = csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = _loosely(taken[0], delimiter)
            reader = csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True)
        if cells is None or "".join(cells).strip():
            yield Record(number, cells, taken[0], len(taken))
        number += len(taken)
        taken.clear()


def _loosely(line: str, delimiter: str) -> list[str] | None:
    """Two harmless departures from the standard: space after a closing quote, and Spark's `\\"` for a quote."""
    tight = re.sub(f'" +(?={re.escape(delimiter)}|$)', '"', line.rstrip("\r\n"))
    escape = "\\" if '\\"' in tight else None
    try:
        return next(csv.reader([tight], delimiter=delimiter, strict=True, skipinitialspace=True, escapechar=escape))
    except csv.Error:
        return None


def data_records(records: Iterable[Record], shape: Shape) -> Iterator[Record]:
    """Those below the header, without the copies of it that joining files leaves."""
    header = None
    for record in records:
        if record.line == shape.header_line:
            header = record.cells
        elif record.line > shape.header_line and (header is None or record.cells != header):
            yield record


def parse_batches(
    batches: Iterable[pa.RecordBatch], shape: Shape, encoding: str, refusal: str
) -> Iterator[pa.RecordBatch]:
    """From each file's bytes, cut at line feeds and in order, to rows of `SCHEMA`. `refusal` has a place `{file}`."""
    pieces = (piece for batch in batches for piece in zip(*(c.to_pylist() for c in batch.columns), strict=True))
    for file, group in groupby(pieces, key=lambda piece: piece[0]):
        lines = decode_lines(_rejoin((piece[1] for piece in group), encoding), encoding)
        rows = (_row(file, record, shape) for record in data_records(split_records(lines, shape.delimiter), shape))
        try:
            while some := list(islice(rows, _BATCH)):
                yield pa.record_batch([list(column) for column in zip(*some, strict=True)], schema=_ARROW_SCHEMA)
        except UnicodeError:
            raise ValueError(refusal.replace("{file}", file.partition("\n")[0])) from None


def _rejoin(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    separator, size = b"", 0
    while some := list(islice(pieces, _BATCH)):
        chunk = separator + b"\n".join(some)
        separator, size = b"\n", size + len(chunk)
        yield chunk
    # Spark drops a file's last line feed, which in big-endian UTF-16 is half of a character.
    if size % 2 and chunk.endswith(b"\0") and codecs.lookup(encoding).name.startswith("utf-16"):
        yield b"\n"


def _row(file: str, record: Record, shape: Shape) -> tuple[str, int, list[str] | None, str | None]:
    if fault := shape.fault(record.cells):
        span = f", over {record.line_count} lines" if record.line_count > 1 else ""
        return file, record.line, None, f"{fault}{span}: {record.text.rstrip()[:SHOWN_CHARACTERS]}"
    return file, record.line, record.cells, None
