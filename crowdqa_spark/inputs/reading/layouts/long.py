"""One row for each answer, question, install and so on: the layout of every table unless it is an export."""

import re

from crowdqa_spark.inputs.reading.names import find_columns, listed, require_columns
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet

_CHOICE_TEXT = re.compile(r"(?i:choice)[_ ](.+)|(?i:choice)([A-Z0-9])")


def arrange(sheet: Sheet, request: Request) -> Arranged:
    columns = find_columns(sheet.names, sheet.origin, request)
    require_columns(columns, sheet.names, sheet.origin, request.table, _other_layouts(columns, sheet, request))
    notes = []
    if request.table == "questions":
        for name in sheet.names:
            if name not in columns.values() and (found := _CHOICE_TEXT.fullmatch(name.strip())):
                columns.setdefault(f"choice_{found[1] or found[2]}", name)
        unused = [name for name in sheet.names if name not in columns.values()]
        if unused and "correct_choice" not in columns:
            notes.append(
                f"{sheet.origin} has no keys. If they are in {listed(unused)}, set questions.columns.correct_choice."
            )
    return Arranged(sheet.select({column: sheet[name] for column, name in columns.items()}), columns, notes=notes)


def _other_layouts(columns: dict[str, str], sheet: Sheet, request: Request) -> str:
    hint = ""
    if request.table == "answers" and "choice" not in columns:
        hint = (
            "\nFor one row a question and one column a participant, use --set answers.format=wide; "
            "for the reverse, answers.format=survey."
        )
    if request.table in ("answers", "questions") and sheet.cell_count and sheet.names[0].isdigit():
        hint += f"\nThe file needs a header row, unless it has the layout {request.table}.format=millionaire."
    return hint
