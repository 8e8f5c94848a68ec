"""The names in an output folder, and reading a manifest. Needs no Spark, so that `crowdqa show` is instant."""

import json
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from secrets import token_hex
from typing import Any

from crowdqa_spark.errors import Refusal
from crowdqa_spark.redact import redact

FORMAT_VERSION = 1
LATEST = "LATEST"
MANIFEST = "manifest.json"
REPORT = "report.html"
MODELS = "models.json"
RUN_ID = re.compile(r"\d{4}-\d\d-\d\d_\d{8}T\d{12}Z_[0-9a-f]{6}")

Manifest = dict[str, Any]


def new_run_id(last_day: date) -> str:
    """Ids sort by the last day that the run covers, then by its start, so a backfill sorts before later nights."""
    return f"{last_day.isoformat()}_{datetime.now(UTC):%Y%m%dT%H%M%S%f}Z_{token_hex(3)}"


def run_folder(out: str, run_id: str) -> str:
    return f"{out.rstrip('/')}/runs/{run_id}"


def open_run(location: str, read: Callable[[str], str | None]) -> tuple[str, Manifest]:
    """The folder and manifest of an output folder's latest run, or of the run whose own folder is given.

    `read` gives a file's text, or None if there is no such file.
    """
    latest = read(f"{location.rstrip('/')}/{LATEST}")
    folder = run_folder(location, latest.strip()) if latest else location.rstrip("/")
    text = read(f"{folder}/{MANIFEST}")
    if text is None:
        cause = f"its {LATEST} names a run that is gone" if latest else f"it has no {LATEST} and no {MANIFEST}"
        raise Refusal(f"{redact(location)} holds no published run: {cause}. Give the --out folder of `crowdqa run`.")
    manifest = json.loads(text)
    if (version := manifest.get("format_version")) != FORMAT_VERSION:
        raise Refusal(f"{redact(folder)} has format version {version}, which this release cannot read. Upgrade it.")
    return folder, manifest
