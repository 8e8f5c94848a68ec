"""The driver's look at the start of a text file."""

import codecs
from dataclasses import dataclass

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading.failures import blaming, shown, undecodable
from crowdqa_spark.inputs.reading.formats import records
from crowdqa_spark.inputs.reading.formats.listing import File
from crowdqa_spark.inputs.reading.request import Request

LARGEST_UNSPLITTABLE = 4 * 2**30
COMPRESSION = 5  # the usual ratio for a log of answers
_LONGEST_HEAD = 2**24
_NOT_TEXT = {
    b"PK\x03\x04": "is a spreadsheet or a zip archive. Save it as CSV, or unpack it.",
    b"\xd0\xcf\x11\xe0": "is a spreadsheet. Save it as CSV.",
    b"\x1f\x8b": "is compressed with gzip. End its name with .gz.",
    b"ORC\x11": "is an ORC file. Give its table as table:db.name, or save it as parquet.",
    b"Obj\x01": "is an Avro file. Give its table as table:db.name, or save it as parquet.",
}


@dataclass(frozen=True)
class Extent:
    size: int  # as stored
    estimated_lines: int
    is_whole: bool  # whether the look at its start took in all of it


def encoding_of(request: Request) -> str:
    try:
        "".encode(request.options.encoding)
        name = codecs.lookup(request.options.encoding).name
    except LookupError:
        raise Refusal(
            f"Setting {request.table}.encoding is {request.options.encoding!r}, which is not a known encoding. "
            "Usual ones are utf-8, cp1252, cp1254 and utf-16."
        ) from None
    return name.removesuffix("-sig")  # a byte-order mark is always dropped


def first_lines(system: FileSystem, file: File, count: int, request: Request) -> tuple[list[str], Extent]:
    """The lines in the first `count` bytes, or in more if that is not a few lines. JSON may end in mid-line."""
    with blaming(file.path):
        size, head = system.size(file.path), system.read_head(file.path, count)
    for magic, problem in _NOT_TEXT.items():
        if head.startswith(magic):
            raise Refusal(f"{shown(file.path)} {problem}")
    is_whole, encoding = len(head) < count, encoding_of(request)
    try:
        lines = list(records.decode_lines([head, b""], encoding, is_whole))
        if lines and "\0" in lines[0]:  # UTF-16 with no byte-order mark passes for UTF-8
            raise UnicodeError
    except UnicodeError:
        raise Refusal(undecodable(shown(file.path), request.table, encoding)) from None
    if len(lines) < 3 and not is_whole:
        if count < _LONGEST_HEAD:
            return first_lines(system, file, 16 * count, request)
        lines = lines or [head.decode(encoding, "ignore").lstrip("\ufeff")]
    text_size = len(head) if is_whole else max(len(head), size * (COMPRESSION if file.is_compressed else 1))
    if file.is_compressed:
        refuse_if_too_large(file, size, "it is compressed")
    return lines, Extent(size, len(lines) * text_size // max(len(head), 1), is_whole)


def refuse_if_too_large(file: File, size: int, why: str, limit: int | None = None) -> None:
    if size > (limit := limit or LARGEST_UNSPLITTABLE):
        raise Refusal(
            f"{shown(file.path)} has to be read by one task, because {why}. It has {size / 2**30:.1f} GiB, and the "
            f"limit for such a file is {limit / 2**30:g} GiB. Cut it into smaller files, or save it as parquet."
        )
