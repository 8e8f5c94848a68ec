"""One row for each question, and one column for each participant."""

from crowdqa_spark.inputs.reading.layouts.melting import melt, own_columns
from crowdqa_spark.inputs.reading.names import find_columns, listed
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet
from crowdqa_spark.settings import Settings


def arrange(sheet: Sheet, request: Request) -> Arranged:
    # A column of keys must not vote, so the columns of a questions table are looked for too.
    as_questions = Request("questions", Settings())
    mapped = find_columns(sheet.names, sheet.origin, request, only=request.options.columns.keys() & {"question_id"})
    rest = [name for name in sheet.names if name not in mapped.values()]
    about = find_columns([*mapped, *rest], sheet.origin, as_questions) | mapped
    about.setdefault("question_id", sheet.names[0])
    participants = own_columns(sheet, about)
    rows = melt(sheet, participants, {"question_id": sheet[about["question_id"]]})
    described = sheet.select_sound({column: sheet[name] for column, name in about.items()})
    others = [name for column, name in about.items() if column != "question_id"]
    return Arranged(
        rows.withColumnRenamed("label", "participant_id"),
        {"question_id": about["question_id"]},
        questions=described,
        rows_per_record=len(participants),
        notes=[f"These columns describe the question, and are not participants: {listed(others)}."] if others else [],
    )
