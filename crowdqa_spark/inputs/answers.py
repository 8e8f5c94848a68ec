"""Screens a whole log, in its one shuffle, and puts together what the parts found."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from crowdqa_spark.engine import shuffle
from crowdqa_spark.engine.sizing import Size
from crowdqa_spark.frames import schema_of
from crowdqa_spark.inputs import choices
from crowdqa_spark.inputs.confidence import Scale
from crowdqa_spark.inputs.screening import Findings, screen
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.workspace import Workspace

ROW_COLUMNS = ("question_id", "participant_id", "choice", "confidence", "answered_at", "response_ms", "detail")


@dataclass(frozen=True)
class SortedRows:
    """The tables are those of `screening.screen`."""

    shuffled: shuffle.Shuffled
    used: DataFrame  # question_id, participant_id, choice, and sureness and response_ms where known
    set_aside: DataFrame
    ballots: DataFrame
    reasons: dict[str, int]
    rows_read: int
    questions: int
    answered: int  # questions with an answer that counts
    cells: int  # distinct pairs of question and given choice
    widest: int  # the most cells of one question
    appearances: int  # of participants in parts
    missing_confidence: int
    confidence_problem: str | None
    given_choices: list[Any]  # more than MOST_CLASSES of them means that there are more still


def sort_rows(
    source: Source, offered: DataFrame | None, order: list[str] | None, size: Size, workspace: Workspace
) -> SortedRows:
    """`offered` has a `question_id` and a folded `label` for each choice that a question lists."""
    scale = Scale.of(order)
    rows = source.rows.select(*(name for name in (*ROW_COLUMNS, "reason") if name in source.rows.columns))
    types = {field.name: field.dataType for field in rows.schema}

    def screened(answers: DataFrame, size: Size) -> shuffle.Shuffled:
        tables = {"answers": answers} | ({} if offered is None else {"offered": offered})
        return shuffle.by_question(tables, partial(screen, scale), size, workspace)

    shuffled = screened(rows, size)
    if choices.may_have_variants(_given_choices(shuffled.summaries), types["choice"]):
        uses = shuffled.table("uses", schema_of(choice=types["choice"], folded=T.StringType(), count=T.LongType())).rows
        variants = workspace.keep(choices.variants(uses))
        if count := variants.count():
            # A choice's usual spelling is only known once all parts are counted.
            first, shuffled = shuffled, screened(choices.respell(rows, variants, count), shuffled.size)
            first.letters.unpersist()

    findings: list[Findings] = shuffled.summaries
    readings = [found.confidence for found in findings]
    problem = scale.problem(readings, source.name)
    used = {name: types[name] for name in ("question_id", "participant_id", "choice", "response_ms") if name in types}
    ballots = schema_of(
        question_id=types["question_id"],
        choices=T.ArrayType(types["choice"]),
        counts=T.ArrayType(T.LongType()),
        votes=T.LongType(),
        entropy=T.DoubleType(),
    )
    return SortedRows(
        shuffled=shuffled,
        used=shuffled.table("answers", schema_of(**used, **({} if problem else {"sureness": T.ByteType()}))).rows,
        set_aside=shuffled.table("set_aside", schema_of(**types | {"reason": T.StringType()})).rows,
        ballots=shuffled.table("ballots", ballots).rows,
        reasons=dict(sum((Counter(found.reasons) for found in findings), Counter())),
        rows_read=sum(found.rows for found in findings),
        questions=sum(found.questions for found in findings),
        answered=sum(found.answered for found in findings),
        cells=sum(found.cells for found in findings),
        widest=max((found.widest for found in findings), default=0),
        appearances=sum(found.participants for found in findings),
        missing_confidence=0 if problem else sum(reading.missing for reading in readings),
        confidence_problem=problem,
        given_choices=_given_choices(findings),
    )


def _given_choices(findings: list[Findings]) -> list[Any]:
    return sorted({choice for found in findings for choice in found.choices})[: choices.MOST_CLASSES + 1]
