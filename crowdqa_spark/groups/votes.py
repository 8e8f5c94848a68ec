"""Every group's (weighted) majority vote on every question.

Joining each answer to each of its groups would multiply the log many times over. On a block, the same sums are one
sparse product: (cells × participants) · (participants × groups).
"""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from crowdqa_spark.engine.block import Array, Block, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared
from crowdqa_spark.engine.verdicts import winners

CHUNK_ANSWERS = 50_000


def with_names(names: pa.Table, votes: pa.RecordBatch) -> pa.RecordBatch:
    """Groups' votes as verdicts: one for each `rule` and `group` that `names` has for their `number`."""
    numbers = names["number"].to_numpy()
    names_of_number = sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))
    vote, name = names_of_number[votes["group"].to_numpy()].nonzero()
    verdicts = {column: votes[column].take(vote) for column in ("question_id", "choice", "score", "votes")}
    verdicts |= {column: names[column].combine_chunks().take(name) for column in ("rule", "group")}
    status = pa.array(["decided", "tied"]).take(verdicts["choice"].is_null().cast(pa.int8()))
    return pa.record_batch(verdicts | {"status": status})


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
        # With wider indices on one side, SciPy would widen all the memberships' for each chunk.
        answer_starts, cell = block.answer_starts.astype(np.int32), block.cell.astype(np.int32)
        by_question = sparse.csr_array(
            (np.ones(len(block.participant), np.int32), block.participant, answer_starts),
            shape=(block.questions, block.participants),
        )
        by_cell = sparse.csr_array(
            (np.ones(len(block.participant)), (cell, block.participant)), shape=(block.cells, block.participants)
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
