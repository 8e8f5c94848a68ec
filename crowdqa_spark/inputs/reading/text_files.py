"""What CSV and JSON share: a look at the start of a file, and its lines in Spark."""

import codecs
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import pyspark
from pyspark import cloudpickle
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading import records
from crowdqa_spark.inputs.reading.failures import CLOSING, OPENING, blaming, shown, undecodable
from crowdqa_spark.inputs.reading.listing import File, load
from crowdqa_spark.inputs.reading.sheet import Request, quoted
from crowdqa_spark.redact import redact

# Executors may lack what this package imports, so the code that they run travels with the task.
cloudpickle.register_pickle_by_value(records)

LARGEST_UNSPLITTABLE = 4 * 2**30
COMPRESSION = 5  # the usual ratio for a log of answers
_ONE_TASK_BYTES = 2**24
_LONGEST_HEAD = 2**24
_LINE = "__line"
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


def split_lines(spark: SparkSession, files: list[File]) -> DataFrame:
    """`file`, `text` and the partition columns as `p0` and so on, read in parallel. Bytes are not checked."""
    lines = _load_text(spark, files, {})
    return lines.select(F.col("_metadata.file_path").alias("file"), *_renamed(lines))


def whole_records(
    spark: SparkSession, files: list[File], extents: list[Extent], shape: records.Shape, request: Request
) -> DataFrame:
    """`records.SCHEMA` and the partition columns as `p0` and so on. Each file streams through one task."""
    for file, extent in zip(files, extents, strict=True):
        refuse_if_too_large(file, extent.size, "it has line breaks in cells, stray quotes, a title or another encoding")
    loaded = _load_text(spark, files, {"lineSep": "\n"})
    lines = loaded.select(
        F.col("_metadata.file_path").alias("file"),
        F.col("_metadata.file_block_start").alias("block"),
        F.monotonically_increasing_id().alias("position"),
        *_renamed(loaded),
    )
    small = sum(extent.size for extent in extents) < _ONE_TASK_BYTES
    by_file = lines.coalesce(1) if small else lines.repartition(min(4 * len(files), 2000), "file")
    partitions = [field for field in lines.schema if field.name[1:].isdigit()]
    # The values of a file's partition ride along with its name.
    tag = F.concat_ws("\n", "file", *(F.coalesce(F.col(p.name).cast("string"), F.lit("")) for p in partitions))
    ordered = by_file.sortWithinPartitions("file", "block", "position").select(tag, F.col("text").cast("binary"))
    encoding = encoding_of(request)
    refusal = OPENING + undecodable("{file}", request.table, encoding) + CLOSING
    parse = partial(records.parse_batches, shape=shape, encoding=encoding, refusal=refusal)
    parsed = ordered.toDF("file", "bytes").mapInArrow(lambda batches: parse(batches), records.SCHEMA)
    parts = F.split("file", "\n")
    values = {p.name: F.nullif(parts[index], F.lit("")).cast(p.dataType) for index, p in enumerate(partitions, 1)}
    return parsed.withColumns(values | {"file": parts[0]}) if values else parsed


def file_name(files: list[File]) -> Column:
    """The column `file`, fit to be shown. It is evaluated for broken records only."""
    authority = "/".join(files[0].path.split("/")[:3])
    path = F.replace(F.url_decode(F.replace("file", F.lit("+"), F.lit("%2B"))), F.lit("file:/"), F.lit("/"))
    if redact(authority) != authority:
        return F.concat(F.lit(redact(authority)), F.regexp_replace(path, "^[^/]*//[^/]*", ""))
    return F.regexp_replace(path, "^/+", "/")


def partition_names(files: list[File], own: Collection[str]) -> tuple[str, ...]:
    """A column in the files outranks a folder of the same name."""
    return tuple("" if key in own else key for key in files[0].partition)


def with_partitions(frame: DataFrame, files: list[File], first: int) -> DataFrame:
    """Names the partition columns as a sheet does, from position `first` on."""
    for index in range(len(files[0].partition)):
        frame = frame.withColumnRenamed(f"p{index}", f"c{first + index}")
    return frame


def _load_text(spark: SparkSession, files: list[File], options: dict[str, str]) -> DataFrame:
    return load(spark.read.format("text").options(**options), files, [T.StructField(_LINE, T.StringType())])


def _renamed(lines: DataFrame) -> list[Column]:
    partitions = (quoted(name).alias(f"p{index}") for index, name in enumerate(lines.columns[1:]))
    return [F.col(_LINE).alias("text"), *partitions]


def has_bad_bytes(text: Column) -> Column:
    if pyspark.__version__ >= "4":
        return ~F.is_valid_utf8(text)
    return text.cast("binary") != F.encode(text, "utf-8")  # on the way through Java's text, bad bytes are replaced
