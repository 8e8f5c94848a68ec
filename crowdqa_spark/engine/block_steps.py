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
from crowdqa_spark.engine.post import Inbox, Letter
from crowdqa_spark.engine.results import participant_results, question_results


def build_question_block(layout: Layout, number: int, inbox: Inbox) -> Iterator[Letter]:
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
        yield Letter(to, "weights", number, {index: steps[index].weights[rows] for index in running})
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
        for home, rows in packed.homes():
            yield Letter(home, "evidence", number, {index: values[rows] for index, values in evidence.items()})
    yield Letter(number, "report", number, (sums, movements))


def finish(fits: list[Fit], number: int, inbox: Inbox) -> Iterator[Letter]:
    order = range(len(fits))
    if inbox["question_block"]:
        packed: QuestionBlock = inbox["question_block"][number]
        finals = [inbox["question_state"][number][index] for index in order]
        yield from question_results(number, packed, inbox["question_names"][number], fits, finals)
    if inbox["participant_block"]:
        people = inbox["participant_block"][number].people
        steps = [inbox["participant_state"][number][index] for index in order]
        yield from participant_results(number, people, inbox["participant_names"][number], fits, steps)


def _running(fits: list[Fit]) -> dict[int, Fit]:
    return {index: fit for index, fit in enumerate(fits) if not fit.finished}


def _add_up(residents: ParticipantBlock, evidence: dict[int, dict[int, Array]], index: int) -> Array:
    width = next(iter(evidence.values()))[index].shape[1]
    total = np.zeros((len(residents.people.answers), width))
    for sender, by_fit in evidence.items():
        total[residents.routes[sender]] += by_fit[index]
    return total


def _stack(parts: list[Any]) -> Any:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
