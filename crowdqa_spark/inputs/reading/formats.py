"""Tells the format of each file, and hands files that are alike to that format's reader."""

from dataclasses import replace

from pyspark.sql import SparkSession

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading import delimited, json_files, parquet
from crowdqa_spark.inputs.reading.failures import blaming, shown
from crowdqa_spark.inputs.reading.listing import PARQUET, File, alike
from crowdqa_spark.inputs.reading.names import listed
from crowdqa_spark.inputs.reading.sheet import Request, Sheet
from crowdqa_spark.inputs.reading.text_files import first_lines

# The first few files get a long look, which often spares a Spark job. The others need only show their header.
_FIRST_FEW = 8
_LONG_LOOK, _SHORT_LOOK = (2**20, 5000), (2**16, 3)  # bytes, and records kept as a sample


def read_files(spark: SparkSession, system: FileSystem, files: list[File], request: Request) -> list[Sheet]:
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
    if not sheets:
        raise Refusal(f"{empty[0]} is empty. Check the export or the job that wrote it.")
    if empty:
        sheets[0] = replace(sheets[0], notes=(*sheets[0].notes, f"These files are empty: {listed(empty)}."))
    return sheets


def _is_parquet(system: FileSystem, file: File) -> bool:
    if file.suffix in PARQUET:
        return True
    with blaming(file.path):
        return system.read_bytes(file.path, 0, len(parquet.MAGIC)) == parquet.MAGIC
