"""The files that Aydin, Yilmaz and Demirbas published with their papers. They have no header row."""

from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet
from crowdqa_spark.inputs.reading.times import from_iso

_NAMES = {
    "answers": "answer_id user_id question_id choice confidence time receivedTime answerTime",
    "questions": "question_id no question time choiceA choiceB choiceC choiceD correct_choice program_id",
}
_COLUMNS = {
    "answers": {"participant_id": "user_id", "choice": "choice", "confidence": "confidence", "answered_at": "time"},
    "questions": {"correct_choice": "correct_choice", "level": "no", "program_id": "program_id", "asked_at": "time"}
    | {"text": "question"}
    | {f"choice_{letter}": f"choice{letter}" for letter in "ABCD"},
}
_LEAST_TO_MOST_SURE = ["3", "2", "1"]  # no idea, guessing, certain


def names_for(request: Request, header: list[str] | None) -> tuple[str, ...] | None:
    """The column names of a CSV file, if it is to be read in this layout."""
    names = tuple(_NAMES.get(request.table, "").split())
    beside_answers = request.table == "questions" and request.settings.answers.format == "millionaire"
    asked = request.layout == "millionaire" or (beside_answers and request.layout is None)
    return names if asked and (header is None or tuple(header) == names) else None


def arrange(sheet: Sheet, request: Request) -> Arranged:
    columns = {"question_id": "question_id"} | _COLUMNS[request.table]
    if not set(_NAMES[request.table].split()) <= set(sheet.names):
        raise Refusal(
            f"{sheet.origin} does not have the millionaire layout, whose columns are "
            f"{_NAMES[request.table].replace(' ', ', ')}. Set {request.table}.format=long."
        )
    chosen = {column: sheet[name] for column, name in columns.items()}
    if request.table == "questions":
        return Arranged(sheet.select(chosen), columns)
    zone = request.settings.window.timezone
    shown, answered = (from_iso(sheet[name].cast("string"), zone) for name in ("receivedTime", "answerTime"))
    chosen["response_ms"] = F.unix_millis(answered) - F.unix_millis(shown)
    return Arranged(sheet.select(chosen), columns, confidence_order=_LEAST_TO_MOST_SURE)
