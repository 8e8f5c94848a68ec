"""Reads are lazy, so a fault in an input surfaces inside some later Spark action. This turns it into a refusal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from pyspark.sql import Column
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.redact import redact

OPENING, CLOSING = "<crowdqa-refusal>", "</crowdqa-refusal>"

_FAILED_FILE = re.compile(
    r"(?:error while reading file|Could not read footer for file|cannot be converted in file|Checksum error):? "
    r"(?:\w+\{path=)?(\w+:/[^\s;]+?)[.;]?(?:\s|$)|File (\w+:/\S+) does not exist"
    r"|(\w+:/[^\n]+?) is not a Parquet file"
)
_CAUSES = {
    r"FileNotFoundException|FILE_NOT_EXIST": "was removed while it was being read. Run again once it has settled.",
    r"AccessControlException|AccessDenied": "may not be read by this user. Grant access to it.",
    r"ChecksumException": "does not match its checksum. If it was edited on purpose, delete the .crc file beside it.",
    r"SchemaColumnConvertNotSupported|PARQUET_COLUMN_DATA_TYPE_MISMATCH": (
        "stores a column with another type than the other files. Write it again with the same types."
    ),
    r"Invalid UTF-8": "is not UTF-8 text. Save it as UTF-8, or name its encoding with its table's `encoding` setting.",
    r"MALFORMED_RECORD|Malformed records|JsonParseException|JsonEOF": (
        "is not a valid JSON list of records: it may be truncated. Export it again."
    ),
    r"EOFException|ZipException|not a gzip|incorrect (header|data) check|invalid (block|distance|stored|code|literal)"
    r"|CRC|org.apache.parquet|Parquet\w*Exception|a Parquet file"
    r"|[Cc]orrupt|FAILED_TO_UNCOMPRESS|ZstdException|unexpected end of": (
        "is corrupt or truncated. Replace it with a whole copy, or move it out of the input."
    ),
}
# A store that is down is no fault of the input, and a scheduler should try again.
_PASSING_TROUBLE = re.compile(r"OutOfMemoryError|No space left|Socket\w*Exception|ConnectException|BlockMissing")


def refuse_lazily(*parts: str | Column) -> Column:
    """An expression that fails the action which evaluates it, with a message that `explain_read_failure` finds."""
    pieces = (F.lit(part) if isinstance(part, str) else part for part in (OPENING, *parts, CLOSING))
    return F.raise_error(F.concat_ws("", *pieces))


def explain_read_failure(error: Exception, suspect: str = "An input file") -> Refusal | None:
    """The refusal that this error amounts to, or None if it is no fault of an input.

    Spark 3.5 does not always say which file it failed to read. The message then names `suspect`.
    """
    if isinstance(error, Refusal):
        return error
    text = _whole_text(error)
    # A printed plan holds the markers too, but with the arguments of `concat_ws` between them.
    if marked := re.search(f"{OPENING}(?!, )(.*?){CLOSING}", text, re.DOTALL):
        return Refusal(shown(marked[1]))
    if failed := _FAILED_FILE.search(text):
        return _explain(unquote(next(filter(None, failed.groups()))), text)
    return _explain(suspect, text) if re.search("LineRecordReader|MultiLineJsonDataSource", text) else None


@contextmanager
def refusing(suspect: str) -> Iterator[None]:
    """Raises what `explain_read_failure` makes of an error."""
    try:
        yield
    except Exception as error:
        if refusal := explain_read_failure(error, suspect):
            raise refusal from None
        raise


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """For a look at one file from the driver, whose errors do not say which file it was."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        if refusal := _explain(path, _whole_text(error)):
            raise refusal from None
        raise


def undecodable(origin: str, table: str, encoding: str) -> str:
    return (
        f"{origin} is not {encoding} text. Save it as UTF-8, or name its encoding, as in --set {table}.encoding=cp1252 "
        "(Western Windows) or utf-16 (a spreadsheet's Unicode text)."
    )


def shown(path: str) -> str:
    return redact(re.sub("^file:/+", "/", path))


def _explain(path: str, text: str) -> Refusal | None:
    if _PASSING_TROUBLE.search(text):
        return None
    text = re.sub(r"\w+:/\S+", "", text)  # a file's name is no evidence of a cause
    if "Permission denied" in text:  # a local disk reports it as a missing file
        text = "AccessDenied"
    cause = next((cause for sign, cause in _CAUSES.items() if re.search(sign, text)), None)
    return Refusal(f"{shown(path)} {cause}") if cause else None


def _whole_text(error: BaseException) -> str:
    """PySpark keeps the JVM's causes out of `str`, under a name that differs by version."""
    trace = getattr(error, "_stackTrace", None) or getattr(error, "stackTrace", None) or ""
    cause = _whole_text(error.__cause__) if error.__cause__ else ""
    return f"{type(error).__name__}: {error}\n{trace}\n{cause}"
