"""How often single answers are right, by confidence and by response time."""

from crowdqa_spark.ordering import natural
from crowdqa_spark.report.parts import Cell, LeftOut, Section, Table
from crowdqa_spark.report.results import Results, Row
from crowdqa_spark.report.text import interval, number, percent

MOST_TIME_BANDS = 20


def accuracy(results: Results) -> Section | LeftOut:
    title, parts = "Confidence and speed", []
    if rows := sorted(results.rows("accuracy_by_confidence"), key=lambda row: natural(row["grade"])):
        parts.append(_accuracy_table("Confidence", [row["confidence"] or "not given" for row in rows], rows))
    if rows := sorted(results.rows("accuracy_by_response_time"), key=lambda row: row["from_seconds"]):
        note = results.excerpt("accuracy_by_response_time", MOST_TIME_BANDS)
        rows = rows[:MOST_TIME_BANDS]
        bands = [f"{number(row['from_seconds'])} to {number(max(1, 2 * row['from_seconds']))} s" for row in rows]
        parts.append(_accuracy_table("Response time", bands, rows, note))
    if not parts:
        return LeftOut(title, "Give a confidence or response_ms column in --answers, and keys in --questions.")
    return Section(title, "How often a single answer to a keyed question is right.", parts)


def _accuracy_table(by: str, names: list[str], found: list[Row], note: str = "") -> Table:
    rows: list[list[str | Cell]] = [
        [name, number(row["answers"]), Cell(percent(row["accuracy"]), share=row["accuracy"]), interval(row)]
        for name, row in zip(names, found, strict=True)
    ]
    return Table(f"By {by.lower()}", [by, "Answers", "Right", "95% interval"], rows, note)
