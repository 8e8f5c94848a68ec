"""The JSON export of Label Studio: tasks, each with annotations, each with a result for each control."""

import re
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import one_row
from crowdqa_spark.inputs.reading.expressions import as_number
from crowdqa_spark.inputs.reading.layouts.carried import distinct_questions
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet
from crowdqa_spark.inputs.reading.times import from_iso
from crowdqa_spark.inputs.source import Reason

MOST_CONTROLS = 1000


def _struct(**fields: T.DataType) -> T.StructType:
    return T.StructType([T.StructField(name, kind) for name, kind in fields.items()])


_TEXT, _FLAG = T.StringType(), T.BooleanType()
_RESULT = _struct(from_name=_TEXT, value=_struct(choices=T.ArrayType(_TEXT)))
_ANNOTATION = _struct(
    completed_by=_TEXT,  # read as text, an object keeps its JSON
    was_cancelled=_FLAG,
    ground_truth=_FLAG,
    lead_time=_TEXT,
    created_at=_TEXT,
    result=T.ArrayType(_RESULT),
)
FIELDS = _struct(id=_TEXT, data=_struct(text=_TEXT, question=_TEXT), annotations=T.ArrayType(_ANNOTATION)).fields
_INTEGER = r"^(0|[1-9]\d{0,17})$"


def starts(text: str) -> bool:
    return bool(re.search(r'"annotations"\s*:\s*\[', text) and re.search(r'"(data|completed_by)"\s*:', text))


def fits(sheet: Sheet) -> bool:
    return sheet.file_format.startswith("JSON") and sheet.names[: len(FIELDS)] == [field.name for field in FIELDS]


def arrange(sheet: Sheet, request: Request) -> Arranged:
    if not fits(sheet):
        raise Refusal(
            f"{sheet.origin} is not the JSON export of Label Studio. Export as JSON, or unset answers.format."
        )
    results = _results(sheet)
    control, task, person = F.trim("result.from_name"), F.col("task"), F.col("person")
    seen = _overview(results, sheet.origin)
    if seen["controls"] == 1:
        question = task.cast("long") if seen["integer_tasks"] else task
    else:
        # A skipped task has no result to name its control.
        question = F.concat(task, F.lit("/"), F.coalesce(control, F.lit(seen["first_control"])))
    choices, cancelled = F.col("result.value.choices"), F.coalesce("annotation.was_cancelled", F.lit(False))
    detail, is_sound = (["detail"], F.col("detail").isNull()) if sheet.broken is not None else ([], F.lit(True))
    rows = results.where(F.col("annotation").isNotNull() | ~is_sound).select(
        question.alias("question_id"),
        (person.cast("long") if seen["integer_people"] else person).alias("participant_id"),
        choices.alias("choice"),
        from_iso(F.col("annotation.created_at"), request.settings.window.timezone).alias("answered_at"),
        (as_number(F.col("annotation.lead_time")) * 1000).alias("response_ms"),
        F.when(cancelled, Reason.REJECTED.value).alias("reason"),
        *detail,
    )
    key = F.when(F.col("annotation.ground_truth") & ~cancelled & (F.size(choices) == 1), F.get(choices, 0))
    columns = {"question_id": "id, from_name", "participant_id": "completed_by", "choice": "choices"}
    columns |= {"answered_at": "created_at", "response_ms": "lead_time"}
    described = results.where(is_sound).select(question.alias("question_id"), key.alias("correct_choice"), "text")
    return Arranged(rows, columns, distinct_questions(described))


def _results(sheet: Sheet) -> DataFrame:
    """A row for each result with choices; also one for an annotation with none, and for a task with no annotation."""
    text = F.coalesce(sheet["data"]["question"], sheet["data"]["text"])
    annotations = F.explode_outer(sheet["annotations"])
    by = F.col("annotation.completed_by")
    person = F.when(by.startswith("{"), F.coalesce(*(F.get_json_object(by, key) for key in ("$.id", "$.email"))))
    with_choices = F.filter("annotation.result", lambda result: result["value"]["choices"].isNotNull())
    return sheet.select({"task": sheet["id"], "text": text, "annotation": annotations}).select(
        "*", person.otherwise(by).alias("person"), F.explode_outer(with_choices).alias("result")
    )


def _overview(results: DataFrame, origin: str) -> dict[str, Any]:
    """What decides the form of the ids."""
    control = F.trim("result.from_name")
    seen = one_row(
        results,
        controls=F.count_distinct(control),
        first_control=F.min(control),
        integer_tasks=F.bool_and(F.col("task").rlike(_INTEGER)),
        integer_people=F.bool_and(F.col("person").rlike(_INTEGER)),
    )
    if not seen["controls"]:
        raise Refusal(f"{origin} has no annotation with choices. Give the JSON export, unedited; not JSON-MIN.")
    if seen["controls"] > MOST_CONTROLS:
        raise Refusal(
            f"{origin} has {seen['controls']:,} different controls (from_name), and the limit is "
            f"{MOST_CONTROLS:,}. Use the same names in every task, or give one row for each answer."
        )
    return seen
