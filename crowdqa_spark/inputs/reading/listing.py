"""Finds the files of a location, once, and opens exactly those."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypeVar
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading.failures import shown
from crowdqa_spark.inputs.reading.names import listed

COMPRESSED = (".gz", ".bz2", ".deflate", ".zst", ".lz4", ".snappy")
PARQUET = (".parquet", ".parq", ".pq")
_DATA = (*PARQUET, ".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", "")
_GLOB = re.compile(r"[*?\[\]{}\\]")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"

Peek = TypeVar("Peek")


@dataclass(frozen=True, eq=False)
class File:
    path: str
    base: str  # the folder above its partition folders
    partition: dict[str, str]

    @property
    def is_compressed(self) -> bool:
        return self.path.endswith(COMPRESSED)

    @property
    def suffix(self) -> str:
        name = PurePosixPath(self.path)
        return (name.with_suffix("") if self.is_compressed else name).suffix.lower()


def list_files(system: FileSystem, location: str) -> tuple[list[File], list[str]]:
    """The files to read, and notes on any that are left out."""
    name = shown(location)
    try:
        exists, root = system.exists(location), system.absolute(location)
        paths = system.files_under(_escaped(location) if exists else location)
    except AnalysisException:
        raise Refusal(f"{name} does not exist, or matches no file. Check the path.") from None
    except Exception as error:
        if re.search("AccessControlException|AccessDenied|Permission denied", str(error)):
            raise Refusal(f"{name} may not be listed by this user. Grant access to it.") from None
        if not re.search("No FileSystem for scheme|ClassNotFound|URISyntax|empty string|[Ii]llegal file", str(error)):
            raise
        raise Refusal(
            f"{name!r} is not a path that this Spark can open. Check it, and that Spark has a connector for its scheme."
        ) from None
    if not paths:
        raise Refusal(f"{name} holds no data. Spark passes over files whose names start with _ or a dot.")
    if exists and paths != [root] and any(system.exists(f"{root}/{log}") for log in ("_delta_log", ".hoodie")):
        raise Refusal(f"{name} is a versioned table, whose files include deleted rows. Give it as table:db.name.")
    depth = (root if exists else _GLOB.split(root)[0].rpartition("/")[0]).rstrip("/").count("/") + 1
    files = [_with_partition(path, depth) for path in paths]
    data = [file for file in files if file.suffix in _DATA]
    if others := [shown(file.path) for file in files if data and file.suffix not in _DATA]:
        return data, [f"Not read, because the suffix is not that of a data file: {listed(others)}."]
    return files, []


def alike(peeks: Iterable[tuple[File, Peek]], key: Callable[[Peek], Hashable]) -> list[tuple[list[File], list[Peek]]]:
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
    paths = [_escaped(file.path) for file in files]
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


def _with_partition(path: str, depth: int) -> File:
    """As for Spark, the partition is the run of `key=value` folders nearest to the file."""
    folders = path.split("/")[:-1]
    while len(folders) > depth and "=" not in folders[-1]:
        folders.pop()
    pairs: list[tuple[str, str]] = []
    while len(folders) > depth and "=" in folders[-1]:
        key, _, value = folders.pop().partition("=")
        pairs.insert(0, (unquote(key), unquote(value)))
    return File(path, "/".join(folders), dict(pairs))


def _escaped(path: str) -> str:
    return _GLOB.sub(r"\\\g<0>", path)
