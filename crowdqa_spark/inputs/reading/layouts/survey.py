"""One row for each participant, and one column for each question, as Google Forms saves it."""

from collections import Counter

from pyspark.sql import functions as F

from crowdqa_spark.inputs.reading.expressions import text_array
from crowdqa_spark.inputs.reading.layouts.melting import melt, own_columns
from crowdqa_spark.inputs.reading.names import find_columns, listed, plain
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet
from crowdqa_spark.inputs.source import Reason

_IDS = ("username", "emailaddress", "email", "id")  # in order of preference
_NOT_QUESTIONS = {*_IDS, "timestamp", "totalscore", "score", "name"}
_TICKS = r";\S"  # between ticked boxes, a semicolon has no space after it


def arrange(sheet: Sheet, request: Request) -> Arranged:
    columns = find_columns(sheet.names, sheet.origin, request, only=("participant_id", "answered_at"))
    ids = [name for known in _IDS for name in sheet.names if plain(name) == known]
    if ids and "participant_id" not in request.options.columns:
        columns.setdefault("participant_id", ids[0])
    kept = {column: sheet[name] for column, name in columns.items()}
    notes = []
    if "participant_id" not in kept:
        numbered = F.concat_ws(", row ", F.lit(sheet.origin), F.monotonically_increasing_id() + 1)
        kept["participant_id"] = F.substring_index(numbered, "/", -1) if sheet.record_id is None else sheet.record_id
        notes.append("There is no column of ids, so each row is taken for another participant.")
    titles = _distinct({position: name for position, name in own_columns(sheet, columns).items() if _is_question(name)})
    rows = melt(sheet, titles, kept).withColumnRenamed("label", "question_id")
    several = F.col("choice").cast("string").rlike(_TICKS)
    asked = sheet.frame.sparkSession.range(1).select(F.explode(text_array(list(titles.values()))).alias("question_id"))
    return Arranged(
        rows.withColumn("reason", F.when(several, Reason.SEVERAL_CHOICES.value)),
        columns,
        questions=asked.withColumn("text", F.col("question_id")),
        rows_per_record=len(titles),
        notes=[*notes, f"These columns are taken for questions: {listed(list(titles.values()))}."],
    )


def _is_question(name: str) -> bool:
    return plain(name) not in _NOT_QUESTIONS and not name.lower().endswith(("[score]", "[feedback]"))


def _distinct(titles: dict[int, str]) -> dict[int, str]:
    """A form may ask `Which is larger?` twice, about different pictures."""
    seen: Counter[str] = Counter()
    distinct = {}
    for position, title in titles.items():
        seen[title] += 1
        distinct[position] = title if seen[title] == 1 else f"{title} ({seen[title]})"
    return distinct
