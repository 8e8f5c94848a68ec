"""The lines of CSV and JSON files, in Spark."""

from collections.abc import Collection
from functools import partial

import pyspark
from pyspark import cloudpickle
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.inputs.reading.expressions import quoted
from crowdqa_spark.inputs.reading.failures import CLOSING, OPENING, undecodable
from crowdqa_spark.inputs.reading.formats import records
from crowdqa_spark.inputs.reading.formats.listing import File
from crowdqa_spark.inputs.reading.formats.loading import load
from crowdqa_spark.inputs.reading.formats.text_start import Extent, encoding_of, refuse_if_too_large
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.redact import redact
from crowdqa_spark.spooling import spooled

# Executors may lack what this package imports, so the code that they run travels with the task.
cloudpickle.register_pickle_by_value(records)

_ONE_TASK_BYTES = 2**24
_LINE = "__line"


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
    parsed = ordered.toDF("file", "bytes").mapInArrow(spooled(parse), records.SCHEMA)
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
