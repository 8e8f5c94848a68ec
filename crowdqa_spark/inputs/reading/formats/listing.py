"""Finds the files of a location, once, so that files which arrive later are not read."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

from pyspark.errors import AnalysisException

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading.failures import shown
from crowdqa_spark.inputs.reading.names import listed

COMPRESSED = (".gz", ".bz2", ".deflate", ".zst", ".lz4", ".snappy")
PARQUET = (".parquet", ".parq", ".pq")
_DATA = (*PARQUET, ".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", "")
_FOLDERS_LOOKED_AT = 3
_GLOB = re.compile(r"[*?\[\]{}\\]")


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
        paths = system.files_under(escaped(location) if exists else location)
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
    notes = _unfinished_writes(system, files)
    if others := [shown(file.path) for file in files if data and file.suffix not in _DATA]:
        return data, [*notes, f"Not read, because the suffix is not that of a data file: {listed(others)}."]
    return files, notes


def _unfinished_writes(system: FileSystem, files: list[File]) -> list[str]:
    """Only a note, since failed jobs leave such folders behind for good. The last folders are the newest days."""
    last = sorted({file.path.rpartition("/")[0] for file in files})[-_FOLDERS_LOOKED_AT:]
    busy = [shown(folder) for folder in sorted({files[-1].base, *last}) if system.exists(f"{folder}/_temporary")]
    return [f"Rows may be missing: a write to {listed(busy)} has not finished, as _temporary shows."] if busy else []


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


def escaped(path: str) -> str:
    """Hadoop takes every path for a glob."""
    return _GLOB.sub(r"\\\g<0>", path)
