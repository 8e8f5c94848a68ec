"""Lists that people act on: changed verdicts, questions to ask again, keys to check, and rows set aside."""

from crowdqa_spark.ordering import natural
from crowdqa_spark.report.parts import NEEDS_KEYS, LeftOut, Section, Table
from crowdqa_spark.report.results import Results, Row, score_name
from crowdqa_spark.report.text import counted, label, number, percent

MOST_ROWS = 20
LONGEST_DETAIL = 200
_ROW_COLUMNS = {
    "reason": "Reason",
    "question_id": "Question",
    "participant_id": "Participant",
    "choice": "Choice",
    "confidence": "Confidence",
    "answered_at": "Answered at",
    "detail": "Detail",
}


def changes(results: Results) -> Section | LeftOut:
    title, previous = "Changed verdicts", results.manifest["previous_run"]
    if not previous:
        return LeftOut(title, "Run again with the same --out, and the two runs are compared.")
    if not (found := results.rows("changes")):
        return LeftOut(title, f"None changed since run {previous}.")
    found.sort(key=lambda row: (row["method"] != results.lead, -(row["score"] or 0), natural(row["question_id"])))
    rows = [
        [label(row["question_id"]), row["method"], _verdict(row, "previous_"), _verdict(row), percent(row["score"])]
        for row in found
    ]
    intro = f"Since run {previous}. Any of {results.lead} come first, the surest at the top."
    return Section(title, intro, [_list(results, "changes", ["Question", "Method", "Was", "Now", "Score"], rows, 4)])


def least_sure(results: Results) -> Section | LeftOut:
    title = "Least sure questions"
    if not (found := results.rows("least_sure")):
        return LeftOut(title, "The run has no verdicts to list.")
    found.sort(key=lambda row: (row["score"] or 0, row["votes"], natural(row["question_id"])))
    rows = [[label(row["question_id"]), _verdict(row), percent(row["score"]), number(row["votes"])] for row in found]
    columns = ["Question", "Verdict", score_name(results.lead).capitalize(), "Votes"]
    intro = f"The verdicts of {results.lead} with the lowest scores. More answers would help most here."
    return Section(title, intro, [_list(results, "least_sure", columns, rows, 2)])


def suspect_keys(results: Results) -> Section | LeftOut:
    title = "Suspect keys"
    if not (found := results.rows("suspect_keys")):
        return LeftOut(title, "No confident verdict contradicts a key." if results.ranking else NEEDS_KEYS)
    found.sort(key=lambda row: (-row["score"], -row["votes"], natural(row["question_id"])))
    rows = [
        [label(row[name]) for name in ("question_id", "correct_choice", "choice")]
        + [percent(row["score"]), number(row["votes"])]
        for row in found
    ]
    columns = ["Question", "Key", "Verdict", score_name(results.lead).capitalize(), "Votes"]
    intro = f"Keys that a confident verdict of {results.lead} contradicts. Either the key is wrong or the crowd is."
    return Section(title, intro, [_list(results, "suspect_keys", columns, rows, 3)])


def set_aside(results: Results) -> Section | LeftOut:
    title, counts = "Rows set aside", results.manifest["rows"]
    if not counts["set_aside"]:
        return LeftOut(title, "There are none: every row of --answers was used.")
    commonest = sorted(counts["reasons"].items(), key=lambda reason: (-reason[1], reason[0]))
    reasons = [[reason, number(count), percent(count / counts["read"])] for reason, count in commonest]
    tables = [Table("By reason", ["Reason", "Rows", "Of all rows"], reasons)]
    if found := sorted(results.rows("set_aside"), key=lambda row: (row["reason"], natural(row["question_id"]))):
        names = [name for name in _ROW_COLUMNS if any(row.get(name) is not None for row in found)]
        rows = [
            [label(row[name], LONGEST_DETAIL) if name == "detail" else label(row[name]) for name in names]
            for row in found
        ]
        tables.append(_list(results, "set_aside", [_ROW_COLUMNS[name] for name in names], rows, len(names)))
    return Section(title, f"{counted(counts['set_aside'], 'row')} of --answers had no part in the verdicts.", tables)


def _verdict(row: Row, prefix: str = "") -> str:
    choice = row[f"{prefix}choice"]
    return f"({row[f'{prefix}status']})" if choice is None else label(choice)


def _list(results: Results, table: str, columns: list[str], rows: list[list[str]], text_columns: int) -> Table:
    rows = rows[:MOST_ROWS]
    return Table("", columns, rows, results.excerpt(table, len(rows)), text_columns, wide=True)
