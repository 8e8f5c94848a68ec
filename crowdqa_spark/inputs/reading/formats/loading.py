"""Hands listed files to Spark, in groups that one reader can take."""

import re
from collections.abc import Callable, Hashable, Iterable

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.failures import shown
from crowdqa_spark.inputs.reading.formats.listing import File, escaped

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def alike[Peek](
    peeks: Iterable[tuple[File, Peek]], key: Callable[[Peek], Hashable]
) -> list[tuple[list[File], list[Peek]]]:
    """Groups of files that one Spark reader can take together."""
    groups: dict[Hashable, tuple[list[File], list[Peek]]] = {}
    for file, peek in peeks:
        files, seen = groups.setdefault((key(peek), file.base, tuple(file.partition)), ([], []))
        files.append(file)
        seen.append(peek)
    return list(groups.values())


def origin_of(files: list[File]) -> str:
    return shown(files[0].path) + (f" (or one of {len(files) - 1:,} files like it)" if len(files) > 1 else "")


def load(reader: DataFrameReader, files: list[File], fields: list[T.StructField] | None = None) -> DataFrame:
    """The given fields, then the partition columns. With no fields, Spark infers them and leaves partitions out."""
    paths = [escaped(file.path) for file in files]
    if fields is not None:
        own = [field for field in fields if field.name.lower() not in map(str.lower, files[0].partition)]
        reader = reader.schema(T.StructType(own + [_partition_field(key, files) for key in files[0].partition]))
    partitioned = fields is not None and files[0].partition
    reader = reader.option("basePath", files[0].base) if partitioned else reader.option("recursiveFileLookup", True)
    try:
        return reader.load(paths)
    except AnalysisException as error:
        if not (twice := re.search("COLUMN_ALREADY_EXISTS.*?`(.*?)`", str(error))):
            raise
        raise Refusal(
            f"{origin_of(files)} has the column {twice[1]!r} twice, perhaps in another letter case. Rename one."
        ) from None


def _partition_field(key: str, files: list[File]) -> T.StructField:
    """Spark's own guess would turn `007` into 7."""
    values = {file.partition[key] for file in files} - {_NULL_PARTITION}
    integers = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", value) for value in values)
    return T.StructField(key, T.LongType() if integers else T.StringType())
