"""Checks the answers and questions once, for all methods to share."""

from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.engine.sizing import Size
from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import union_all, with_same_types
from crowdqa_spark.inputs import census, choices, ids
from crowdqa_spark.inputs import questions as question_table
from crowdqa_spark.inputs.answers import SortedRows, sort_rows
from crowdqa_spark.inputs.reading import in_window
from crowdqa_spark.inputs.source import MALFORMED, Reason, Source
from crowdqa_spark.ordering import natural
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace


@dataclass(frozen=True)
class Checked:
    name: str
    rows: SortedRows
    sheet: DataFrame  # see `questions.make_sheet`
    is_described: bool  # whether any input has more on the questions than their answers
    classes: list[Any]
    levels: list[Any]
    topics: list[Any]
    questions: int
    answered: int
    keys: int
    answered_keys: int
    programs: int  # an estimate, once they are thousands
    used: int
    cells: int  # distinct pairs of question and given choice
    notes: tuple[str, ...]

    @property
    def answers(self) -> DataFrame:
        return self.rows.used

    @property
    def size(self) -> Size:
        return self.rows.shuffled.size

    def for_every_question(self, by_question: DataFrame) -> DataFrame:
        """A table by question, with a row of nulls for each question that it lacks."""
        return self.sheet.select("question_id").join(by_question.hint("shuffle_hash"), "question_id", "left")


def check(answers: Source, questions: Source | None, settings: Settings, size: Size, workspace: Workspace) -> Checked:
    answers, described = _with_same_ids(answers, questions)
    if described is not None:
        described = workspace.keep(question_table.one_row_each(described.repartition(size.partitions, "question_id")))
    offered = None if described is None else question_table.offered_choices(described)
    order = settings.answers.confidence_order or answers.confidence_order
    rows = sort_rows(answers, offered, order, size, workspace)
    labels = [] if described is None else list(choices.offered_columns(described.columns))
    classes = choices.classes(rows.given_choices, labels, rows.used.schema["choice"].dataType)
    sheet = question_table.make_sheet(rows.ballots, described, classes)
    if "asked_at" in sheet.columns:
        sheet = sheet.where(F.col("in_answers") | in_window(F.col("asked_at"), settings))
    if described is not None:  # otherwise it is only the ballots, which are cached already
        sheet = workspace.keep(sheet)
    found = census.take(sheet, rows, described is not None)
    census.refuse_faults(sheet, found, answers, questions)
    return Checked(
        name=answers.name,
        rows=rows,
        sheet=sheet,
        is_described=described is not None,
        classes=classes,
        levels=sorted(found["levels"], key=natural),
        topics=found["topics"] if len(found["topics"]) <= census.MOST_TOPICS else [],
        notes=(*answers.notes, *(questions.notes if questions else ()), *census.doubts(found, classes)),
        **{n: found[n] or 0 for n in ("questions", "answered", "keys", "answered_keys", "programs", "used", "cells")},
    )


def refuse_unusable(checked: Checked, settings: Settings) -> None:
    rows = checked.rows
    if not rows.rows_read:
        window = " inside the window (--as-of, window.days)" if settings.window.as_of or settings.window.days else ""
        raise Refusal(f"{checked.name} has no rows{window}. Check the path, and that the log has arrived.")
    malformed = {reason: rows.reasons[reason] for reason in MALFORMED if reason in rows.reasons}
    limit = settings.gates.max_malformed_share
    if checked.used and sum(malformed.values()) <= limit * rows.rows_read:
        return
    counts = malformed if checked.used else rows.reasons
    commonest = max(counts, key=lambda reason: counts[reason])
    example = rows.set_aside.where(F.col("reason") == str(commonest)).drop("reason").head()
    cause = (
        f"{sum(malformed.values()):,} of its {rows.rows_read:,} rows are malformed, which is over {limit:.0%}"
        if checked.used
        else f"none of its {rows.rows_read:,} rows is usable"
    )
    mend = "Mend the rows, or raise gates.max_malformed_share." if checked.used else "Mend the rows or their columns."
    if commonest == Reason.NOT_OFFERED:
        offered = ", ".join(choices.offered_columns(checked.sheet.columns))
        mend += f" The questions' choice_<X> columns offer: {offered}. Rename any that is not a choice."
    cells = ", ".join(f"{name}={value!r}" for name, value in (example.asDict() if example else {}).items())
    raise Refusal(
        f"{checked.name}: {cause} ({', '.join(f'{reason}: {count:,}' for reason, count in counts.items())}).\n"
        f"For example: {cells}\n{mend}"
    )


def _with_same_ids(answers: Source, questions: Source | None) -> tuple[Source, DataFrame | None]:
    """The answers, and all that is said of the questions, with one type of question id."""
    tables = {False: answers.questions, True: questions.rows if questions else None}
    described = [frame.withColumn("listed", F.lit(listed)) for listed, frame in tables.items() if frame is not None]
    wanted = answers.rows.schema["question_id"].dataType
    misfit = ids.as_type("question_id", wanted).isNull() & F.col("question_id").isNotNull()
    if any(frame.schema["question_id"].dataType != wanted and frame.where(misfit).head() for frame in described):
        answers = replace(answers, rows=answers.rows.withColumn("question_id", F.col("question_id").cast("string")))
    described = [ids.like(frame, answers.rows, "question_id") for frame in described]
    return answers, union_all(with_same_types(described)) if described else None
