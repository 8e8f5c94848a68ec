"""What a run says of itself, for people and for monitoring."""

import json
import platform
from datetime import UTC, datetime
from typing import Any

import numpy
import pyarrow

from crowdqa_spark import __version__
from crowdqa_spark.inputs.checked import Checked
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.publish.layout import FORMAT_VERSION, Manifest
from crowdqa_spark.redact import redact
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace

# By name, so that no setting with a credential in it can slip through.
SPARK_SETTINGS = (
    "spark.master",
    "spark.app.id",
    "spark.executor.memory",
    "spark.driver.memory",
    "spark.sql.ansi.enabled",
)


def opening(
    run_id: str, locations: dict[str, str], sources: dict[str, Source], settings: Settings, workspace: Workspace
) -> Manifest:
    spark = workspace.spark
    inputs = {
        table: {
            "location": locations[table],
            "format": source.file_format,
            "layout": source.layout,
            "columns": source.columns,
        }
        for table, source in sources.items()
    }
    versions = {
        "crowdqa_spark": __version__,
        "spark": spark.version,
        "python": platform.python_version(),
        "numpy": numpy.__version__,
        "pyarrow": pyarrow.__version__,
    }
    return _redacted(
        {
            "format_version": FORMAT_VERSION,
            "run_id": run_id,
            "started_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "inputs": inputs,
            "settings": json.loads(settings.model_dump_json()),
            "versions": versions,
            "spark": {key: spark.conf.get(key, None) for key in SPARK_SETTINGS},
        }
    )


def of_log(checked: Checked) -> Manifest:
    rows = checked.rows
    notes = list(checked.notes)
    if rows.confidence_problem and "confidence" in rows.set_aside.columns:
        notes.append(f"Confidence is not used. {rows.confidence_problem}")
    return {
        "rows": {
            "read": rows.rows_read,
            "used": checked.used,
            "set_aside": sum(rows.reasons.values()),
            "reasons": rows.reasons,
            "missing_confidence": rows.missing_confidence,
        },
        "counts": {"questions": checked.questions, "answered_questions": checked.answered, "keys": checked.keys},
        "choices": checked.classes,
        "notes": notes,
    }


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    return redact(value) if isinstance(value, str) else value
