"""Every group's (weighted) majority vote on every question.

Joining each answer to each of its groups would multiply the log many times over. On a block, the same sums are one
sparse product: (cells × participants) · (participants × groups).
"""

from typing import Any

import numpy as np
from scipy import sparse

from crowdqa_spark.engine.block import Array, Block, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared
from crowdqa_spark.engine.verdicts import winners

CHUNK_ANSWERS = 50_000


class ByMembership(Model):
    """A model whose question step gets each participant's memberships as their weights."""

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        return ParticipantStep(people.memberships)

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        return {}

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        return people.memberships


class GroupVotes(ByMembership):
    def question_step(self, block: Block, weights: Any, state: Any, shared: Shared) -> QuestionStep:
        return QuestionStep(np.zeros(block.cells, np.float32), np.zeros((block.participants, 0)), state=weights)

    def tabulate(self, block: Block, state: Any) -> dict[str, Array]:
        """A row for each question and each group with a member who answered it."""
        weights, members = state.astype(np.float64), (state > 0).astype(np.int32)
        by_question = sparse.csr_array(
            (np.ones(len(block.participant), np.int32), block.participant, block.answer_starts),
            shape=(block.questions, block.participants),
        )
        by_cell = sparse.csr_array(
            (np.ones(len(block.participant)), (block.cell, block.participant)), shape=(block.cells, block.participants)
        )
        parts = []
        for chunk in block.chunks(CHUNK_ANSWERS):
            votes = (by_question[chunk.questions] @ members).toarray()
            question, group = np.nonzero(votes)
            support = (by_cell[chunk.cells] @ weights).toarray().reshape(len(votes), chunk.width, -1)
            parts.append(
                {
                    "question": (question + chunk.questions.start).astype(np.int32),
                    "group": group.astype(np.int16),
                    "slot": winners(support)[question, group],
                    "score": support.max(axis=1)[question, group] / support.sum(axis=1)[question, group],
                    "votes": votes[question, group],
                }
            )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
