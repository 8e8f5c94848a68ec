"""Every file operation that is not a DataFrame read or write, through Hadoop's API, so that any Spark path works."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from pyspark.sql import SparkSession

# An upload to these appears whole or not at all, and their rename is a copy.
OBJECT_STORES = {"s3", "s3a", "s3n", "gs", "oss", "cos", "cosn", "obs", "wasb", "wasbs"}


@dataclass(frozen=True)
class Entry:
    path: str
    name: str
    is_folder: bool
    size: int
    modified: float  # seconds since the epoch


class FileSystem:
    """Needs a classic session: Spark Connect gives no access to the JVM."""

    def __init__(self, spark: SparkSession) -> None:
        context: Any = spark.sparkContext
        self._spark = spark
        self._hadoop = context._jvm.org.apache.hadoop.fs
        self._gateway = context._gateway
        self._configuration = spark._jsparkSession.sessionState().newHadoopConf()

    def _open(self, path: str) -> tuple[Any, Any]:
        target = self._hadoop.Path(path)
        return target.getFileSystem(self._configuration), target

    def absolute(self, path: str) -> str:
        system, target = self._open(path)
        return str(system.makeQualified(target).toString())

    def real(self, path: str) -> str:
        """The path with mounts and symbolic links followed, as far as it exists."""
        system, target = self._open(self.absolute(path))
        if not system.exists(target):
            parent = target.getParent()
            return path if parent is None else f"{self.real(parent.toString()).rstrip('/')}/{target.getName()}"
        resolved = system.resolvePath(target)
        if resolved.toUri().getScheme() != "file":
            return str(resolved.toString())
        return f"file:{self._gateway.jvm.java.io.File(resolved.toUri().getPath()).getCanonicalPath()}"

    def make_local_folder(self, path: str) -> str | None:
        """Make a folder on a disk or mount, and give its plain path. On other file systems, do nothing."""
        system, target = self._open(path)
        if system.getUri().getScheme() != "file":
            return None
        system.mkdirs(target)
        return str(self._gateway.jvm.java.io.File(target.toUri().getPath()).getAbsolutePath())

    def exists(self, path: str) -> bool:
        system, target = self._open(path)
        return bool(system.exists(target))

    def is_file(self, path: str) -> bool:
        system, target = self._open(path)
        return bool(system.isFile(target))

    def glob(self, pattern: str) -> list[Entry]:
        system, target = self._open(pattern)
        return [_entry(status) for status in system.globStatus(target) or []]

    def children(self, folder: str) -> list[Entry]:
        system, target = self._open(folder)
        return [_entry(status) for status in system.listStatus(target)] if system.exists(target) else []

    def files_under(self, pattern: str) -> list[str]:
        """Every file at any depth that Spark does not hide. Spark lists them, and they cross to Python in one call."""
        listed: Any = self._spark.read.format("binaryFile").option("recursiveFileLookup", True).load(pattern)
        uris = self._gateway.jvm.org.apache.hadoop.util.StringUtils.join("\n", listed._jdf.inputFiles())
        return sorted(re.sub("^file:///", "file:/", unquote(uri)) for uri in uris.splitlines())

    def size(self, path: str) -> int:
        system, target = self._open(path)
        return int(system.getFileStatus(target).getLen())

    def read_bytes(self, path: str, start: int, count: int) -> bytes:
        system, target = self._open(path)
        stream = system.open(target)
        try:
            stream.seek(start)
            return bytes(stream.readNBytes(count))
        finally:
            stream.close()

    def read_head(self, path: str, count: int) -> bytes:
        """The first bytes of a file, decompressed if its suffix names one of Hadoop's codecs."""
        system, target = self._open(path)
        codec = self._codecs.getCodec(target)
        stream = system.open(target)
        try:
            stream = codec.createInputStream(stream) if codec else stream
            return bytes(stream.readNBytes(count))
        finally:
            stream.close()

    @cached_property
    def _codecs(self) -> Any:
        return self._gateway.jvm.org.apache.hadoop.io.compress.CompressionCodecFactory(self._configuration)

    def read_text(self, path: str) -> str:
        system, target = self._open(path)
        stream = system.open(target)
        try:
            return bytes(stream.readAllBytes()).decode()
        finally:
            stream.close()

    def write_text(self, path: str, text: str) -> None:
        self.write_bytes(path, text.encode())

    def write_bytes(self, path: str, data: bytes) -> None:
        """Create or replace a file in one step: a reader sees the old one or the new, never a part."""
        system, target = self._open(path)
        system.mkdirs(target.getParent())
        # Through a mount, only the real file system knows how to replace a file atomically.
        system, target = self._open(f"{system.resolvePath(target.getParent()).toString()}/{target.getName()}")
        scheme = system.getUri().getScheme()
        if scheme in OBJECT_STORES:
            return _upload(system, target, data)
        draft = self._hadoop.Path(target.getParent(), f".{target.getName()}.{uuid4().hex}.draft")
        # A checksum file beside a local file could not be replaced in the same step.
        system = system.getRawFileSystem() if scheme == "file" else system
        try:
            _upload(system, draft, data)
            self._replace(system, draft, target)
        finally:
            system.delete(draft, False)
        return None

    def _replace(self, system: Any, draft: Any, target: Any) -> None:
        # A plain rename replaces the target on a local disk, and declines to on HDFS.
        if not system.rename(draft, target):
            rename = getattr(self._hadoop, "Options$Rename")
            options = self._gateway.new_array(rename, 1)
            options[0] = rename.OVERWRITE
            self._hadoop.FileContext.getFileContext(target.toUri(), self._configuration).rename(draft, target, options)

    def delete(self, path: str) -> None:
        system, target = self._open(path)
        system.delete(target, True)


def literal_path(path: str) -> str:
    """Spark reads every path as a glob."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def _upload(system: Any, target: Any, data: bytes) -> None:
    stream = system.create(target, True)
    try:
        stream.write(data)
        stream.hsync()
    finally:
        stream.close()


def _entry(status: Any) -> Entry:
    path = status.getPath()
    return Entry(
        path.toString(), path.getName(), status.isDirectory(), status.getLen(), status.getModificationTime() / 1000
    )
