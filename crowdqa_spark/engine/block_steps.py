"""What each block does with its inbox when the log is many blocks.

    participant block j --- weights of those who answered in i ---> question block i
    participant block j <-- their evidence ------------------------ question block i

Only what question blocks write is checkpointed, so participant block j passes its own state through question block j.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from crowdqa_spark.engine.block import Array
from crowdqa_spark.engine.fit import Fit, Movement
from crowdqa_spark.engine.packing import Layout, ParticipantBlock, QuestionBlock, pack_participants, pack_questions
from crowdqa_spark.engine.parcels import join_parcels
from crowdqa_spark.engine.post import Inbox, Letter
from crowdqa_spark.engine.results import by_method, given_results, participant_results, question_results


def build_question_block(layout: Layout, number: int, inbox: Inbox) -> Iterator[Letter]:
    if inbox["tallies"]:
        yield Letter(number, "given", number, by_method(join_parcels(inbox.pop("tallies"))))
    if not inbox["answers"]:
        return
    packed, names, roster = pack_questions(inbox, layout)
    yield Letter(number, "question_block", number, packed)
    yield Letter(number, "question_names", number, names)
    for home, rows in packed.homes():
        yield Letter(home, "roster", number, roster.take(pa.array(np.arange(rows.start, rows.stop))))


def build_participant_block(layout: Layout, number: int, inbox: Inbox) -> Iterator[Letter]:
    if inbox["roster"]:
        residents, ids = pack_participants(inbox, layout)
        yield Letter(number, "participant_block", number, residents)
        yield Letter(number, "participant_names", number, ids)


def weigh_participants(fits: list[Fit], number: int, inbox: Inbox) -> Iterator[Letter]:
    residents: ParticipantBlock = inbox["participant_block"][number]
    steps = inbox["participant_state"].get(number, {})
    running = _running(fits)
    for index, fit in running.items():
        if index in steps:
            evidence, state = _add_up(residents, inbox["evidence"], index), steps[index].state
        else:
            evidence, state = None, residents.published.get((fit.method, fit.hidden_fold))
        steps[index] = fit.model.participant_step(residents.people, evidence, state, fit.shared)
    for to, rows in residents.routes.items():
        yield Letter(to, "weights", number, {index: _take(steps[index].weights, rows) for index in running})
    yield Letter(number, "participant_state", number, steps)


def score_questions(fits: list[Fit], number: int, inbox: Inbox) -> Iterator[Letter]:
    sums: dict[int, list[Any]] = {index: [] for index in _running(fits)}
    movements = {}
    for steps in inbox["participant_state"].values():
        yield Letter(number, "participant_state", number, steps)
        for index in sums:
            sums[index].append(steps[index].sums)
    for packed in inbox["question_block"].values():
        finals = inbox["question_state"].get(number, {})
        evidence = {}
        for index, fit in _running(fits).items():
            weights = _stack([by_fit[index] for by_fit in inbox["weights"].values()])
            scores, state = finals.get(index, (None, None))
            step = fit.model.question_step(packed.seen_by(fit), weights, state, fit.shared)
            finals[index], evidence[index] = (step.scores, step.state), step.evidence
            sums[index].append(step.sums)
            movements[index] = Movement.between(packed.block, scores, step.scores)
        yield Letter(number, "question_state", number, finals)
        yield from _to_homes(packed, "evidence", number, evidence)
    yield Letter(number, "report", number, (sums, movements))


def finish_questions(layout: Layout, fits: list[Fit], number: int, inbox: Inbox) -> Iterator[Letter]:
    given = inbox["given"].get(number, {})
    yield from given_results(number, given)
    if not inbox["question_block"]:  # nobody answered its questions
        return
    packed, names = inbox["question_block"][number], inbox["question_names"][number]
    finals = [inbox["question_state"][number][index] for index in range(len(fits))]
    tables, agreement = question_results(number, packed, names, layout, given, fits, finals)
    yield from tables
    yield from _to_homes(packed, "agreement", number, agreement)


def finish_participants(fits: list[Fit], number: int, inbox: Inbox) -> Iterator[Letter]:
    residents: ParticipantBlock = inbox["participant_block"][number]
    steps = [inbox["participant_state"][number][index] for index in range(len(fits))]
    methods = next(iter(inbox["agreement"].values()))
    agreement = {method: _add_up(residents, inbox["agreement"], method) for method in methods}
    yield from participant_results(number, residents.people, inbox["participant_names"][number], fits, steps, agreement)


def _to_homes(packed: QuestionBlock, kind: str, sender: int, by_participant: dict[Any, Array]) -> Iterator[Letter]:
    for home, rows in packed.homes():
        yield Letter(home, kind, sender, {name: values[rows] for name, values in by_participant.items()})


def _running(fits: list[Fit]) -> dict[int, Fit]:
    return {index: fit for index, fit in enumerate(fits) if not fit.finished}


def _add_up(residents: ParticipantBlock, letters: dict[int, dict[Any, Array]], name: Any) -> Array:
    rows = np.concatenate([residents.routes[sender] for sender in letters])
    values = np.concatenate([letter[name] for letter in letters.values()])
    shape = len(residents.people.answers), len(rows)
    return sparse.csc_array((np.ones(len(rows)), rows, np.arange(len(rows) + 1)), shape) @ values


def _take(weights: Any, rows: Array) -> Any:
    return weights[rows] if sparse.issparse(weights) else weights.take(rows, axis=0)  # far quicker than indexing


def _stack(parts: list[Any]) -> Any:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
