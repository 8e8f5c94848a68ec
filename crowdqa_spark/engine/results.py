"""From finished fits back to ids: the Arrow tables that a block posts when the rounds are over."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from crowdqa_spark.engine.block import Array, Block, People
from crowdqa_spark.engine.codes import encode_sorted, narrowed, positions, starts
from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.model import ParticipantStep
from crowdqa_spark.engine.packing import Layout, QuestionBlock, QuestionNames
from crowdqa_spark.engine.post import Letter
from crowdqa_spark.engine.posted import Posted
from crowdqa_spark.engine.verdicts import UNDECIDED, decide, verdict_schema, winners
from crowdqa_spark.frames import schema_of

DESCRIPTIONS = ("weight", "skill", "skill_low", "skill_high")
CHUNK_ANSWERS = 200_000
NOBODYS_CHOICE = -2
MAJORITY = -1  # the sender of its tallies, where the others have the number of their fit


def tables(letters: DataFrame, answers: T.StructType) -> dict[str, Posted]:
    question, participant, choice = (answers[name].dataType for name in ("question_id", "participant_id", "choice"))
    text, number, whole = T.StringType(), T.DoubleType(), T.LongType()
    columns: dict[str, dict[str, T.DataType]] = {
        "participants": {
            "method": text,
            "participant_id": participant,
            "answers": whole,
            **dict.fromkeys((*DESCRIPTIONS, "agreement"), number),
        },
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
    # Tallies are half the size of verdicts, so they are decided on their way out.
    verdicts = Posted(letters, "tallies", verdict_schema(question, choice), decide)
    return {"verdicts": verdicts} | {kind: Posted(letters, kind, schema_of(**types)) for kind, types in columns.items()}


def by_method(tallies: pa.Table | None) -> dict[str, pa.Table]:
    if tallies is None:
        return {}
    methods, method = encode_sorted(tallies["method"])
    return {name: tallies.filter(pa.array(method == code)) for code, name in enumerate(methods.to_pylist())}


def given_results(number: int, given: dict[str, pa.Table]) -> Iterator[Letter]:
    """The tallies that came to a block leave with its own, under senders that no fit has."""
    return (Letter(number, "tallies", MAJORITY - index, table) for index, table in enumerate(given.values(), 1))


def question_results(
    number: int,
    packed: QuestionBlock,
    names: QuestionNames,
    layout: Layout,
    given: dict[str, pa.Table],
    fits: list[Fit],
    finals: list[Any],
) -> tuple[list[Letter], dict[str, Array]]:
    """The block's tables, and each method's `_agreement`. `finals` has each fit's last scores and question state."""
    block, letters = packed.block, []
    agreement = {method: _agreement(block, _given_winners(block, names, given.get(method))) for method in layout.votes}
    if layout.majority:
        counts = np.bincount(block.cell, minlength=block.cells)
        letters.append(Letter(number, "tallies", MAJORITY, _majority_tallies(layout.majority, block, names, counts)))
        agreement[layout.majority] = _agreement(block, _winners(block, counts))
    cell_fold = np.repeat(packed.fold, block.widths)
    for index, (fit, (scores, state)) in enumerate(zip(fits, finals, strict=True)):
        if (columns := fit.model.tabulate(block, state)) is not None:
            question, slot = columns["question"], columns["slot"]
            choice = names.choices.take(pa.array(block.cell_starts[question] + slot, mask=slot == UNDECIDED))
            table = pa.table({**columns, "question_id": names.questions.take(question), "choice": choice})
            letters.append(Letter(number, "group_votes", index, table.drop_columns(["question", "slot"])))
        elif fit.hidden_fold is None:
            for other, (blind_scores, _) in zip(fits, finals, strict=True):
                if other.method == fit.method and other.hidden_fold is not None:
                    scores = np.where(cell_fold == other.hidden_fold, blind_scores, scores)
            tallies = _tallies(fit.method, block, names, block.cell_starts, pa.array(scores))
            letters.append(Letter(number, "tallies", index, tallies))
            agreement[fit.method] = _agreement(block, _winners(block, scores))
    return letters, agreement


def participant_results(
    number: int,
    people: People,
    ids: pa.Array,
    fits: list[Fit],
    finals: list[ParticipantStep],
    agreement: dict[str, Array],
) -> Iterator[Letter]:
    described = {}
    for index, (fit, step) in enumerate(zip(fits, finals, strict=True)):
        if fit.hidden_fold is None:
            described[fit.method] = fit.model.describe(people, step, fit.shared)
        # Sparse weights are memberships, which a later run reads from its own inputs.
        if isinstance(step.weights, np.ndarray):
            offsets = pa.array(np.arange(len(ids) + 1) * step.weights.shape[1], pa.int32())
            weights = {
                "method": _repeated(fit.method, len(ids)),
                "fold": pa.repeat(pa.scalar(fit.hidden_fold), len(ids)),
                "participant_id": ids,
                "parameters": pa.ListArray.from_arrays(
                    offsets, pa.array(step.weights.astype(np.float32, copy=False).ravel())
                ),
            }
            yield Letter(number, "weights", index, pa.table(weights))
    for index, (method, counts) in enumerate(agreement.items()):
        agreeing, decided = counts.T
        columns = {
            "method": _repeated(method, len(ids)),
            "participant_id": ids,
            "answers": narrowed(pa.array(people.answers)),
            **described.get(method, {"weight": np.ones(len(ids), np.int8)}),
            "agreement": pa.array(agreeing / decided.clip(1), mask=decided == 0),
        }
        yield Letter(number, "participants", index, pa.table(columns))


def _tallies(method: str, block: Block, names: QuestionNames, cell_starts: Array, weights: pa.Array) -> pa.Table:
    offsets = pa.array(cell_starts, pa.int32())
    return pa.table(
        {
            "method": _repeated(method, block.questions),
            "question_id": names.questions,
            "choices": pa.ListArray.from_arrays(offsets, names.choices),
            "weights": pa.ListArray.from_arrays(offsets, weights),
            "votes": narrowed(pa.array(block.votes)),
        }
    )


def _majority_tallies(method: str, block: Block, names: QuestionNames, counts: Array) -> pa.Table:
    """A vote lists only the choices that somebody gave."""
    chosen = counts > 0
    shorter = replace(names, choices=names.choices.filter(chosen))
    return _tallies(method, block, shorter, starts(chosen)[block.cell_starts], narrowed(pa.array(counts[chosen])))


def _winners(block: Block, scores: Array) -> Array:
    return np.concatenate([winners(scores[some.cells].reshape(-1, some.width)) for some in block.chunks(CHUNK_ANSWERS)])


def _agreement(block: Block, winner: Array) -> Array:
    """For each participant, their answers that match the verdict, and their answers on decided questions."""
    verdict = np.repeat(winner.astype(np.int16), block.votes)
    counted = (block.participant[chosen] for chosen in (block.slot == verdict, verdict != UNDECIDED))
    return np.column_stack([np.bincount(who, minlength=block.participants) for who in counted]).astype(np.int32)


def _given_winners(block: Block, names: QuestionNames, tallies: pa.Table | None) -> Array:
    winner, choices = np.full(block.questions, UNDECIDED), names.choices
    if tallies is None:
        return winner
    rows = pa.Table.from_batches(map(decide, tallies.to_batches())).select(["question_id", "choice"]).drop_null()
    if not rows.num_rows:
        return winner
    question = positions(rows["question_id"], names.questions)
    wanted, answered = np.full(block.questions, -1), question >= 0
    wanted[question[answered]] = positions(rows["choice"], choices.dictionary)[answered]
    winner[question[answered]] = NOBODYS_CHOICE
    cell = np.flatnonzero(choices.indices.to_numpy() == np.repeat(wanted, block.widths))
    question = np.searchsorted(block.cell_starts, cell, side="right") - 1
    winner[question] = cell - block.cell_starts[question]
    return winner


def _repeated(text: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [text])
