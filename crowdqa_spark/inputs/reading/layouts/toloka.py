"""Assignments from Toloka."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.layouts.assignments import Assignments, named, prefixed
from crowdqa_spark.inputs.reading.layouts.carried import distinct_questions
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet

_LIST_OF_SEVERAL = r'^\s*\[\s*("([^"\\]|\\.)*+"|[\w.]+)\s*,.*\]\s*$'


def fits(sheet: Sheet) -> bool:
    return bool(named(sheet, "ASSIGNMENT:worker_id") and prefixed(sheet, "OUTPUT:"))


def arrange(sheet: Sheet, request: Request) -> Arranged:
    usual = {
        "question_id": named(sheet, "ASSIGNMENT:task_id"),
        "participant_id": named(sheet, "ASSIGNMENT:worker_id"),
        "answered_at": named(sheet, "ASSIGNMENT:submitted", "ASSIGNMENT:started"),
    }
    work = Assignments.of(sheet, request, usual, "OUTPUT:")
    # `ASSIGNMENT:assignment_id` is a page of tasks, so without a task id only the inputs tell tasks apart.
    id_columns = [work.columns["question_id"]] if "question_id" in work.columns else _inputs(sheet)
    task = sheet[id_columns[0]] if len(id_columns) == 1 else _joined([sheet[name] for name in id_columns])
    rows = work.answers(task, named(sheet, "ASSIGNMENT:status"), _LIST_OF_SEVERAL, {})
    columns = work.columns | {"question_id": ", ".join(id_columns)}
    return Arranged(rows, columns, _questions(work, task), len(work.fields), notes=work.notes())


def _inputs(sheet: Sheet) -> list[str]:
    if inputs := sorted(prefixed(sheet, "INPUT:").values()):
        return inputs
    raise Refusal(f"{sheet.origin} has no task id and no INPUT: column. Name one with answers.columns.question_id.")


def _joined(values: list[Column]) -> Column:
    texts = [F.coalesce(F.trim(value.cast("string")), F.lit("")) for value in values]
    return F.when(F.concat(*texts) != "", F.concat_ws(" | ", *texts))


def _questions(work: Assignments, task: Column) -> DataFrame | None:
    sheet, text = work.sheet, named(work.sheet, "INPUT:question", "INPUT:text")
    keys = {field: sheet[name] for field in work.fields if (name := named(sheet, f"GOLDEN:{field}"))}
    if not keys:
        return None
    pairs = (F.struct(F.lit(field).alias("field"), key.cast("string").alias("key")) for field, key in keys.items())
    wording = {"text": sheet[text]} if text else {}
    tasks = sheet.select_sound({"task": task, "pair": F.explode(F.array(*pairs))} | wording)
    question, key = work.question(F.col("task"), F.col("pair.field")), F.nullif(F.trim("pair.key"), F.lit(""))
    return distinct_questions(tasks.select(question.alias("question_id"), key.alias("correct_choice"), *wording))
