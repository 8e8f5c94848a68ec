"""One fit's progress from round to round: the same bookkeeping serves one block and many."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdqa_spark.engine.block import Array, Block, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums


@dataclass(frozen=True)
class Movement:
    """How far a block's scores moved in a round."""

    largest: float
    total: float
    questions: int

    @classmethod
    def between(cls, block: Block, before: Array | None, after: Array) -> Movement:
        if before is None:
            return cls(1.0, float(block.questions), block.questions)
        moves = np.maximum.reduceat(np.abs(after - before), block.cell_starts[:-1])
        return cls(float(moves.max()), float(moves.sum(dtype=np.float64)), block.questions)


@dataclass(frozen=True)
class Fit:
    method: str
    model: Model
    shared: Shared
    max_rounds: int
    tolerance: float
    hidden_fold: int | None = None  # this fit scores that fold's questions, and never sees their keys
    sees_keys: bool = False
    changes: tuple[float, ...] = ()  # of round 0, 1, ...

    @property
    def rounds(self) -> int:
        return len(self.changes) - 1

    @property
    def converged(self) -> bool:
        return self.rounds > 0 and self.changes[-1] < self.tolerance and self.model.may_stop(self.shared)

    @property
    def finished(self) -> bool:
        return self.converged or self.rounds >= self.max_rounds

    @property
    def progress(self) -> str:
        fold = "" if self.hidden_fold is None else f" (fold {self.hidden_fold + 1})"
        return f"{self.method}{fold}: round {self.rounds}, change {self.changes[-1]:.2g}"

    def after_round(self, sums: Iterable[Sums], movements: list[Movement]) -> Fit:
        totals: Sums = {}
        for part in sums:
            for name, value in part.items():
                totals[name] = totals.get(name, 0) + value
        if self.model.change == "largest":
            change = max(movement.largest for movement in movements)
        else:
            change = sum(movement.total for movement in movements) / sum(movement.questions for movement in movements)
        return replace(self, shared=self.model.pool(self.shared, totals), changes=(*self.changes, change))


def fit_in_memory(
    fit: Fit,
    block: Block,
    people: People,
    on_round: Callable[[Fit], None] = lambda fit: None,
    participant_state: Any = None,
) -> tuple[Fit, ParticipantStep, QuestionStep]:
    """Run every round on a log that is one block."""
    evidence = question_state = scores = None
    while True:
        weighed = fit.model.participant_step(people, evidence, participant_state, fit.shared)
        scored = fit.model.question_step(block, weighed.weights, question_state, fit.shared)
        fit = fit.after_round([weighed.sums, scored.sums], [Movement.between(block, scores, scored.scores)])
        on_round(fit)
        if fit.finished:
            return fit, weighed, scored
        evidence, participant_state, question_state, scores = (
            scored.evidence,
            weighed.state,
            scored.state,
            scored.scores,
        )
