"""JSON Lines, and JSON files that hold one list of records."""

import re
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.failures import blaming, refuse_lazily, undecodable
from crowdqa_spark.inputs.reading.formats import text_lines
from crowdqa_spark.inputs.reading.formats.listing import File
from crowdqa_spark.inputs.reading.formats.loading import load, origin_of
from crowdqa_spark.inputs.reading.formats.records import SHOWN_CHARACTERS, Shape
from crowdqa_spark.inputs.reading.formats.text_start import Extent, encoding_of, refuse_if_too_large
from crowdqa_spark.inputs.reading.layouts import label_studio
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Sheet, by_position

LARGEST_LIST = 2**30  # Spark holds all of a list's records in memory
_CORRUPT = "_corrupt_record"
_BYTES_A_RECORD = 200


@dataclass(frozen=True)
class Peek:
    is_list: bool
    is_label_studio: bool
    extent: Extent


def looks_like_json(file: File, lines: list[str]) -> bool:
    start = "".join(lines[:20])[:1000]
    return file.suffix in (".json", ".jsonl", ".ndjson") or bool(re.match(r'\s*(\[\s*)?\{\s*"', start))


def peek(file: File, lines: list[str], extent: Extent, request: Request) -> Peek:
    text = "".join(lines)
    is_list = text.lstrip().startswith("[")
    if is_list:
        refuse_if_too_large(file, extent.size, "it is one JSON list", LARGEST_LIST)
    detected = request.table == "answers" and request.layout is None and label_studio.starts(text)
    return Peek(is_list, detected or request.layout == "label_studio", extent)


def read_json(spark: SparkSession, files: list[File], peeks: list[Peek], request: Request) -> Sheet:
    """The files must all be lists or all be lines."""
    extents = [seen.extent for seen in peeks]
    fields = label_studio.FIELDS if peeks[0].is_label_studio else None
    read = _read_lists if peeks[0].is_list else _read_lines
    return read(spark, files, extents, fields, request)


def _read_lists(
    spark: SparkSession, files: list[File], extents: list[Extent], fields: list[T.StructField] | None, request: Request
) -> Sheet:
    encoding = encoding_of(request)
    options = {"multiLine": "true", "mode": "FAILFAST"} | ({} if encoding == "utf-8" else {"encoding": encoding})
    with blaming(origin_of(files)):
        fields = fields or load(spark.read.format("json").options(**options), files).schema.fields
    if not fields:
        raise Refusal(f"{origin_of(files)} holds no records.")
    frame = load(spark.read.format("json").options(**options), files, fields)
    rows = sum(extent.size for extent in extents) // _BYTES_A_RECORD + 1
    return Sheet(by_position(frame), frame.columns, origin_of(files), "JSON", rows, partitions=(*files[0].partition,))


def _read_lines(
    spark: SparkSession, files: list[File], extents: list[Extent], fields: list[T.StructField] | None, request: Request
) -> Sheet:
    text, where = F.col("text"), text_lines.file_name(files)
    if encoding_of(request) == "utf-8":
        before, after = undecodable("\0", request.table, "utf-8").split("\0")
        kept = F.when(text_lines.has_bad_bytes(text), refuse_lazily(before, where, after)).otherwise(F.trim(text) != "")
        lines = text_lines.split_lines(spark, files).where(kept)
        fields = fields or _keys(load(spark.read.format("json"), files), files)
    else:
        lines = text_lines.whole_records(spark, files, extents, Shape(None, ("text",)), request)
        lines = lines.withColumn("text", F.get("cells", 0))
        fields = fields or _keys(spark.read.json(lines.select(text).rdd.map(lambda row: row[0])), files)
    schema = T.StructType([*fields, T.StructField(_CORRUPT, T.StringType())])
    # With any option, Spark parses a line once, and not once for each key.
    parsed = lines.withColumn("record", F.from_json(text, schema, {"columnNameOfCorruptRecord": _CORRUPT}))
    record = F.col("record")
    # Spark would read the first of two objects on a line, as joining files can leave them, and drop the second.
    is_broken = record.isNull() | record[_CORRUPT].isNotNull() | text.contains('}{"')
    fault = F.concat(where, F.lit(" has a line that is not one JSON object: "), F.substring(text, 1, SHOWN_CHARACTERS))
    frame = parsed.withColumns({f"c{position}": record[field.name] for position, field in enumerate(fields)})
    names = [field.name for field in fields]
    partitions = text_lines.partition_names(files, names)
    return Sheet(
        text_lines.with_partitions(frame, files, len(fields)),
        [*names, *partitions],
        origin_of(files),
        "JSON Lines",
        sum(extent.estimated_lines for extent in extents),
        partitions=partitions,
        broken=F.when(is_broken, fault),
    )


def _keys(inferred: DataFrame, files: list[File]) -> list[T.StructField]:
    fields = [field for field in inferred.schema if field.name != _CORRUPT]
    if not fields:
        raise Refusal(f"{origin_of(files)} is not JSON Lines. Write one object on each line, or one list of objects.")
    return fields
