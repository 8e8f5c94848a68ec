"""The files of a location as sheets: files that are alike go together to their format's reader."""

from pyspark.sql import SparkSession

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading.failures import blaming, shown
from crowdqa_spark.inputs.reading.formats import delimited, json_files, parquet
from crowdqa_spark.inputs.reading.formats.listing import PARQUET, File, list_files
from crowdqa_spark.inputs.reading.formats.loading import alike
from crowdqa_spark.inputs.reading.formats.text_start import first_lines
from crowdqa_spark.inputs.reading.names import listed
from crowdqa_spark.inputs.reading.partitions import IN_UTC, folder_overlaps, widened
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Input, Sheet
from crowdqa_spark.inputs.reading.window import limits
from crowdqa_spark.redact import redact

# The first few files get a long look, which often spares a Spark job. The others need only show their header.
_FIRST_FEW = 8
_LONG_LOOK, _SHORT_LOOK = (2**20, 5000), (2**16, 3)  # bytes, and records kept as a sample


def open_files(spark: SparkSession, location: str, request: Request) -> Input:
    system = FileSystem(spark)
    files, notes = list_files(system, location)
    days = limits(request.table, request.settings)
    zone = request.settings.window.timezone
    wider = widened(days, zone)
    near = [file for file in files if folder_overlaps(file.partition, wider)]
    inside = [file for file in near if folder_overlaps(file.partition, days)]
    beside = [file for file in near if not folder_overlaps(file.partition, days)]
    sheets, empty = _read_files(spark, system, inside, request)
    if empty and not sheets:
        raise Refusal(f"{empty[0]} is empty. Check the export or the job that wrote it.")
    if outside := len(files) - len(inside):
        notes.append(f"Files in date partitions outside the window: {outside:,}.")
    if days[1] and inside and not any(folder_overlaps(file.partition, (days[1], days[1])) for file in inside):
        notes.append(f"{redact(location)} has no partition for {days[1]}. Check that the day's rows have arrived.")
    if empty:
        notes.append(f"These files are empty: {listed(empty)}.")

    def neighbours() -> tuple[list[Sheet], list[str]]:
        """Tomorrow's partition may be half written, and must not stop a run that is unlikely to need it."""
        in_utc, until_the_end = widened(days, zone, IN_UTC), (None, days[1])
        sides: dict[tuple[bool, bool], list[File]] = {}
        for file in beside:
            side = folder_overlaps(file.partition, in_utc), folder_overlaps(file.partition, until_the_end)
            sides.setdefault(side, []).append(file)
        found, unread = [], []
        for (is_needed, _), group in sides.items():
            try:
                found += _read_files(spark, system, group, request)[0]
            except Refusal as refusal:
                if is_needed:
                    raise
                unread.append(f"A partition next to the window is left out. {refusal}")
        return found, unread

    return Input(redact(location), sheets, neighbours, tuple(notes))


def _read_files(
    spark: SparkSession, system: FileSystem, files: list[File], request: Request
) -> tuple[list[Sheet], list[str]]:
    """The sheets, and the names of the files that are empty."""
    examples = {file.suffix: file for file in files}
    is_parquet = {suffix: _is_parquet(system, file) for suffix, file in examples.items()}
    columnar = [file for file in files if is_parquet[file.suffix]]
    sheets = parquet.read_parquet(spark, system, columnar, request) if columnar else []
    empty, tables, documents = [], [], []
    for index, file in enumerate(file for file in files if not is_parquet[file.suffix]):
        count, sample_size = _LONG_LOOK if index < _FIRST_FEW else _SHORT_LOOK
        lines, extent = first_lines(system, file, count, request)
        if extent.is_whole and not any(line.strip() for line in lines):
            empty.append(shown(file.path))
        elif json_files.looks_like_json(file, lines):
            documents.append((file, json_files.peek(file, lines, extent, request)))
        else:
            tables.append((file, delimited.peek(file, lines, extent, sample_size, request)))
    for group, peeks in alike(tables, lambda seen: (seen.shape, seen.layout)):
        sheets.append(delimited.read_delimited(spark, group, peeks, request))
    for group, starts in alike(documents, lambda seen: (seen.is_list, seen.is_label_studio)):
        sheets.append(json_files.read_json(spark, group, starts, request))
    return sheets, empty


def _is_parquet(system: FileSystem, file: File) -> bool:
    if file.suffix in PARQUET:
        return True
    with blaming(file.path):
        return system.read_bytes(file.path, 0, len(parquet.MAGIC)) == parquet.MAGIC
