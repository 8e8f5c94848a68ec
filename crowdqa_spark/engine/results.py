"""From finished fits back to ids: the Arrow tables that a block posts when the rounds are over."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types as T

from crowdqa_spark.engine.block import Array, People
from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.model import ParticipantStep
from crowdqa_spark.engine.packing import QuestionBlock, QuestionNames
from crowdqa_spark.engine.post import Letter

DESCRIPTIONS = ("weight", "skill", "skill_low", "skill_high")


def schemas(answers: T.StructType) -> dict[str, T.StructType]:
    question, participant, choice = (answers[name].dataType for name in ("question_id", "participant_id", "choice"))
    text, number, whole = T.StringType(), T.DoubleType(), T.LongType()
    columns: dict[str, dict[str, T.DataType]] = {
        "tallies": {
            "method": text,
            "question_id": question,
            "choices": T.ArrayType(choice),
            "weights": T.ArrayType(number),
            "votes": whole,
        },
        "participants": {"method": text, "participant_id": participant, **dict.fromkeys(DESCRIPTIONS, number)},
        "weights": {
            "method": text,
            "fold": T.IntegerType(),
            "participant_id": participant,
            "parameters": T.ArrayType(T.FloatType()),
        },
        "group_votes": {
            "question_id": question,
            "group": T.IntegerType(),
            "choice": choice,
            "score": number,
            "votes": whole,
        },
    }
    return {kind: T.StructType([T.StructField(*item) for item in types.items()]) for kind, types in columns.items()}


def question_results(
    number: int, packed: QuestionBlock, names: QuestionNames, fits: list[Fit], finals: list[tuple[Array, Any]]
) -> Iterator[Letter]:
    """`finals` has each fit's last scores and question state."""
    block = packed.block
    cell_fold = np.repeat(packed.fold, block.widths)
    for index, (fit, (scores, state)) in enumerate(zip(fits, finals, strict=True)):
        if (columns := fit.model.tabulate(block, state)) is not None:
            question, slot = columns["question"], columns["slot"]
            choice = names.choices.take(pa.array(block.cell_starts[question] + slot, mask=slot < 0))
            table = pa.table({**columns, "question_id": names.questions.take(question), "choice": choice})
            yield Letter(number, "group_votes", index, table.drop_columns(["question", "slot"]))
        elif fit.hidden_fold is None:
            for other, (blind_scores, _) in zip(fits, finals, strict=True):
                if other.method == fit.method and other.hidden_fold is not None:
                    scores = np.where(cell_fold == other.hidden_fold, blind_scores, scores)
            starts = pa.array(block.cell_starts, pa.int32())
            tallies = {
                "method": _repeated(fit.method, block.questions),
                "question_id": names.questions,
                "choices": pa.ListArray.from_arrays(starts, names.choices),
                "weights": pa.ListArray.from_arrays(starts, pa.array(scores)),
                "votes": block.votes,
            }
            yield Letter(number, "tallies", index, pa.table(tallies))


def participant_results(
    number: int, people: People, ids: pa.Array, fits: list[Fit], finals: list[ParticipantStep]
) -> Iterator[Letter]:
    for index, (fit, step) in enumerate(zip(fits, finals, strict=True)):
        who = {"method": _repeated(fit.method, len(ids)), "participant_id": ids}
        if fit.hidden_fold is None and (described := fit.model.describe(people, step, fit.shared)):
            blank = pa.nulls(len(ids), pa.float64())
            table = pa.table(who | {name: described.get(name, blank) for name in DESCRIPTIONS})
            yield Letter(number, "participants", index, table)
        # Sparse weights are memberships, which a later run reads from its own inputs.
        if isinstance(step.weights, np.ndarray):
            starts = pa.array(np.arange(len(ids) + 1) * step.weights.shape[1], pa.int32())
            parameters = pa.ListArray.from_arrays(starts, pa.array(step.weights.astype(np.float32).ravel()))
            fold = pa.repeat(pa.scalar(fit.hidden_fold, pa.int32()), len(ids))
            yield Letter(number, "weights", index, pa.table(who | {"fold": fold, "parameters": parameters}))


def _repeated(text: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [text])
