"""Finds the delimiter and the header of a CSV file among its first lines."""

from collections import Counter
from itertools import islice

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.formats.records import Record, Shape, split_records
from crowdqa_spark.inputs.reading.layouts import millionaire, mturk
from crowdqa_spark.inputs.reading.names import TABLES, candidates
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import MOST_CELLS, refuse_if_too_wide

DELIMITERS = (",", "\t", ";", "|")
LOOKED_AT = 40  # records, which bounds the length of a title


def find_shape(lines: list[str], origin: str, request: Request) -> tuple[Shape, str | None]:
    """The shape of the file, and its layout if having no header settles that."""
    starts = {
        delimiter: [record for record in islice(split_records(lines, delimiter), LOOKED_AT) if record.cells]
        for delimiter in _delimiters(request)
    }
    if not any(starts.values()):
        raise Refusal(f"{origin} has no header that can be read. It starts with {lines[0][:80]!r}.")
    widest = max(len(record.cells or []) for records in starts.values() for record in records)
    refuse_if_too_wide(origin, widest, MOST_CELLS)
    named = None if request.layout in ("wide", "survey") else _by_names(starts, request)
    delimiter, header = named or _by_shape(starts)
    if fixed_names := millionaire.names_for(request, header.cells if named else None):
        return Shape(delimiter, fixed_names, header.line if named else 0), "millionaire"
    names = [cell.strip() for cell in header.cells or []]
    while not names[-1]:
        names.pop()
    return Shape(delimiter, tuple(names), header.line, mturk.optional_tail(names)), None


def _delimiters(request: Request) -> tuple[str, ...]:
    chosen = request.options.delimiter
    if chosen is None:
        return DELIMITERS
    chosen = "\t" if chosen.lower() in ("tab", "\\t") else chosen
    if len(chosen) != 1 or chosen in '"\r\n':
        raise Refusal(f"Setting {request.table}.delimiter is {chosen!r}: give one character, such as ';', or tab.")
    return (chosen,)


def _by_names(starts: dict[str, list[Record]], request: Request) -> tuple[str, Record] | None:
    """The first record that names every required column, under the delimiter that gives it the most cells."""
    required = [column for column, wanted in TABLES[request.table].items() if wanted.required]
    headers = [
        (delimiter, record)
        for delimiter, records in starts.items()
        # One word is weak evidence: it may be a value, far down a file whose header has other names.
        for record in (records if len(required) > 1 else [_header_by_shape(records)] if records else [])
        if all(candidates(column, record.cells or [], request) for column in required)
    ]
    return min(headers, key=lambda found: (found[1].line, -len(found[1].cells or [])), default=None)


def _by_shape(starts: dict[str, list[Record]]) -> tuple[str, Record]:
    """The delimiter that cuts the most records into one number of cells, and then into the most cells."""

    def regularity(delimiter: str) -> tuple[bool, int, int]:
        widths = Counter(len(record.cells or []) for record in starts[delimiter])
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        return width > 1, count, width

    delimiter = max(starts, key=regularity)
    return delimiter, _header_by_shape(starts[delimiter])


def _header_by_shape(records: list[Record]) -> Record:
    """A title fills few cells, even where a spreadsheet has padded it to the table's width."""
    widths = Counter(len(record.cells or []) for record in records)
    usual = max(widths, key=lambda width: (widths[width], width))
    filled = [sum(bool(cell.strip()) for cell in record.cells or []) for record in records]
    enough = min(usual, max(filled)) / 2
    return next(record for record, count in zip(records, filled, strict=True) if count > enough)
