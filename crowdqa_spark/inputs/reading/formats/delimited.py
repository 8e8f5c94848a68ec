"""CSV and TSV. `cells` takes a file with one record on each line, in parallel; `records` takes the rest."""

from dataclasses import dataclass
from itertools import islice
from posixpath import commonpath, dirname, normpath

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.inputs.reading.failures import shown
from crowdqa_spark.inputs.reading.formats import text_lines
from crowdqa_spark.inputs.reading.formats.cells import Quoting, cut_into_cells, quoting_of_files, quoting_of_lines
from crowdqa_spark.inputs.reading.formats.header import find_shape
from crowdqa_spark.inputs.reading.formats.listing import File
from crowdqa_spark.inputs.reading.formats.loading import origin_of
from crowdqa_spark.inputs.reading.formats.records import Shape, data_records, split_records
from crowdqa_spark.inputs.reading.formats.text_start import Extent, encoding_of
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Sheet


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
    in_order = title or numbered or encoding_of(request) != "utf-8"
    quoting = Quoting.IRREGULAR if in_order else quoting_of_lines(bare, shape)
    header = bare[shape.header_line - 1] if shape.header_line else ""
    return Peek(shape, layout, header, title, quoting, sample, extent.is_whole and len(first) <= sample_size, extent)


def read_delimited(spark: SparkSession, files: list[File], peeks: list[Peek], request: Request) -> Sheet:
    """The files must share their shape."""
    shape, extents = peeks[0].shape, [seen.extent for seen in peeks]
    quoting = max(seen.quoting for seen in peeks)
    if quoting < Quoting.IRREGULAR:
        lines = text_lines.split_lines(spark, files)
        if not all(extent.is_whole for extent in extents):
            quoting = quoting_of_files(lines, shape)
    where = text_lines.file_name(files)
    if quoting < Quoting.IRREGULAR:
        frame, record_id = cut_into_cells(lines, shape, quoting, {seen.header for seen in peeks}), None
    else:
        frame = text_lines.whole_records(spark, files, extents, shape, request)
        where = F.concat(where, F.lit(", line "), "line")
        record_id = F.substring_index(where, "/", -_depth_that_tells_apart(files))
    partitions = text_lines.partition_names(files, shape.names)
    titled = [(file, seen) for file, seen in zip(files, peeks, strict=True) if seen.title][:1]
    return Sheet(
        text_lines.with_partitions(frame, files, len(shape.names)),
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


def _depth_that_tells_apart(files: list[File]) -> int:
    """How many parts of a path a record's id keeps: few, so that moving the files' folder changes no id."""
    folders = [normpath(dirname(file.path)) for file in files]
    folders += [normpath(file.base) for file in files if file.partition]  # other partitions may be another sheet
    return max(folder.count("/") for folder in folders) - commonpath(folders).count("/") + 1
