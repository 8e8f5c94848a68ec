"""Playing live: a finished fit's weights, used once on new answers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdqa_spark.engine.block import Array, Block, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared


@dataclass(frozen=True)
class Replay(Model):
    fitted: Model
    groups: int  # how many the fit knew; the new log's other groups come after them

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        """`state` holds the rows of the participants that the fit knew, and their published weights."""
        weights = self.newcomer_weights(people, shared)
        if state is not None:
            rows, published = state
            weights = np.array(weights)
            weights[rows] = published
        return ParticipantStep(weights)

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        return QuestionStep(self.fitted.score(block, weights, shared), np.zeros((block.participants, 0)))

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        return self.fitted.describe(self._as_known(people), step, shared)

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        return self.fitted.newcomer_weights(self._as_known(people), shared)

    def explain(self, shared: Shared) -> str | None:
        return self.fitted.explain(shared)

    def _as_known(self, people: People) -> People:
        return replace(people, memberships=people.memberships[:, : self.groups])
