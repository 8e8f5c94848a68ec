"""Batch results from Amazon Mechanical Turk."""

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.expressions import as_number
from crowdqa_spark.inputs.reading.layouts.assignments import Assignments, named, prefixed
from crowdqa_spark.inputs.reading.layouts.carried import distinct_questions
from crowdqa_spark.inputs.reading.layouts.radio_groups import merge_options
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet


def fits(sheet: Sheet) -> bool:
    return bool(named(sheet, "HITId") and named(sheet, "WorkerId") and prefixed(sheet, "Answer."))


def optional_tail(names: list[str]) -> int:
    """The header ends with two columns for the requester to fill in, and records stop short of them."""
    return 2 if [name.lower() for name in names[-2:]] == ["approve", "reject"] else 0


def arrange(sheet: Sheet, request: Request) -> Arranged:
    sheet = merge_options(sheet, request)
    usual = {"question_id": "HITId", "participant_id": "WorkerId", "answered_at": "SubmitTime"}
    work = Assignments.of(sheet, request, {column: named(sheet, name) for column, name in usual.items()}, "Answer.")
    if "question_id" not in work.columns:
        raise Refusal(f"{sheet.origin} has no column 'HITId'. Name the task's column with answers.columns.question_id.")
    if "taskAnswers" in work.fields:
        raise Refusal(f"{sheet.origin} packs its answers into 'Answer.taskAnswers'. Give each field its own column.")
    seconds = named(sheet, "WorkTimeInSeconds")
    timing = {"response_ms": as_number(sheet[seconds].cast("string")) * 1000} if seconds else {}
    task = sheet[work.columns["question_id"]]
    rows = work.answers(task, named(sheet, "AssignmentStatus"), r"\|", timing)
    text, questions = named(sheet, "Input.question", "Input.text"), None
    if text and len(work.fields) == 1:
        questions = distinct_questions(sheet.select_sound({"question_id": task, "text": sheet[text]}))
    return Arranged(rows, work.columns, questions, len(work.fields), notes=work.notes())
