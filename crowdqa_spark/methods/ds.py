"""`ds`: EM over a confusion matrix for each participant (Dawid and Skene, 1979).

    truth       P(z | q) ∝ prior[z] · Π_{answers c of p to q} M_p[c | z]
    counts      N_p[c, z] = Σ_{q that p answered with c} P(z | q)
    confusion   M_p[c | z] = (N_p[c, z] + smoothing · T_p[c | z]) / (Σ_c N_p[c, z] + smoothing)

T_p is the crowd's matrix, with the odds of its diagonal moved to p's accuracy over all classes. So a record on some
classes carries over to the others. With no smoothing this is the plain algorithm, started from the vote shares.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from crowdqa_spark.engine.block import NO_KEY, Array, Block, Facts, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods import skill_prior
from crowdqa_spark.methods.posterior import RULED_OUT, softmax

MAX_CLASSES = 50
LEAST_COUNT = 1e-10  # keeps logarithms finite with no smoothing
ACCURACY_WORTH = 4  # answers that the prior on a participant's accuracy is worth
VOICE = 20  # the most answers that one participant counts for in the crowd's matrix
LONG_SUM = 2000  # float32 is too coarse to add more answers than this


@dataclass(frozen=True)
class DawidSkene(Model):
    """A participant's weights are K rows of log M[c | z], then a row of the answers behind each class z."""

    smoothing: float = 6.0

    learns_from_keys = True
    tolerance = 5e-4

    def start(self, facts: Facts) -> Shared:
        classes = facts.classes
        crowd = _plain_crowd(classes)
        accuracy = min(crowd[0, 0], 0.99)
        return {
            **skill_prior.start(facts.groups, centre=logit(accuracy)),
            "crowd": crowd,
            "crowd_accuracy": np.array(accuracy),
            "prior": np.full(classes, 1 / classes),
            "opening": np.array(True),
        }

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        classes = len(shared["prior"])
        if evidence is None:
            return ParticipantStep(self.newcomer_weights(people, shared))
        counts = np.ascontiguousarray(evidence.T, np.float32).reshape(classes, classes, -1)
        hits = np.trace(counts)
        centre = skill_prior.expected(people, shared)
        expected = expit(centre).clip(0.01, 0.99)
        information = people.answers * expected * (1 - expected)
        pull = hits - people.answers * expected + information * centre
        sums = skill_prior.update(people, pull, information, shared)[2]
        sums["crowd"] = counts @ (1 / (1 + people.answers / VOICE))
        accuracy = (hits + ACCURACY_WORTH * expected) / (people.answers + ACCURACY_WORTH)
        return ParticipantStep(self._weights(counts, accuracy, shared), sums=sums)

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        accuracy = expit(skill_prior.expected(people, shared))
        return DawidSkene(self.smoothing or 1.0)._weights(np.zeros(1, np.float32), accuracy, shared)

    def _weights(self, counts: Array, accuracy: Array, shared: Shared) -> Array:
        classes = len(shared["prior"])
        odds = np.exp(logit(accuracy.clip(1e-6, 1 - 1e-6)) - logit(shared["crowd_accuracy"])).astype(np.float32)
        table = np.empty((classes + 1, classes, len(accuracy)), np.float32)
        matrix, diagonal = table[:-1], np.arange(classes)
        matrix[:] = shared["crowd"][:, :, None]
        matrix[diagonal, diagonal] *= odds
        matrix *= self.smoothing / matrix.sum(axis=0)
        matrix += counts
        np.maximum(matrix, LEAST_COUNT, out=matrix)
        table[-1] = matrix.sum(axis=0)
        matrix /= table[-1]
        np.log(matrix, out=matrix)
        return np.ascontiguousarray(table.reshape(-1, len(accuracy)).T)

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        labels = Labels(block, len(shared["prior"]))
        if shared["opening"]:
            truth = labels.shares()
        else:
            truth = softmax(self.log_scores(labels, weights, shared))
        return QuestionStep(
            labels.to_cells(truth), labels.counts(truth), sums={"classes": truth.sum(axis=1, dtype=float)}
        )

    def log_scores(self, labels: "Labels", weights: Array, shared: Shared) -> Array:
        scores = labels.add_up(weights) + np.log(shared["prior"]).astype(np.float32)[:, None]
        return labels.restrict(scores, RULED_OUT)

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        classes = len(shared["prior"])
        prior = np.maximum(sums["classes"] + self.smoothing, LEAST_COUNT)
        pooled = {**shared, "prior": prior / prior.sum(), "opening": np.array(False)}
        if "crowd" in sums:
            counts = sums["crowd"] + classes * _plain_crowd(classes)
            pooled["crowd"] = counts / counts.sum(axis=0)
            pooled["crowd_accuracy"] = np.array(min(np.trace(counts) / counts.sum(), 1 - 1e-6))
            pooled |= skill_prior.pool(shared, sums)
        return pooled

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        classes = len(shared["prior"])
        right, behind = np.exp(step.weights[:, : classes**2 : classes + 1].astype(float)), step.weights[:, classes**2 :]
        skill = (right @ shared["prior"]).clip(0, 1)
        answers = np.maximum(behind.sum(axis=1) - self.smoothing * classes, 0) + ACCURACY_WORTH
        margin = 1.96 * np.sqrt(skill * (1 - skill) / answers + 1.96**2 / (4 * answers**2))
        middle, scale = skill + 1.96**2 / (2 * answers), 1 + 1.96**2 / answers
        low, high = ((middle - margin) / scale).clip(0, skill), ((middle + margin) / scale).clip(skill, 1)
        return {"weight": skill, "skill": skill, "skill_low": low, "skill_high": high}


def _plain_crowd(classes: int) -> Array:
    """Knows half of the answers, and guesses the rest."""
    return (np.eye(classes) + 1 / classes) / 2


class Labels:
    """A block's answers as a sparse matrix from questions to (participant, class given). Tables are (classes, questions)."""

    def __init__(self, block: Block, classes: int) -> None:
        self.block, self.classes = block, classes
        self.regular = block.cells == block.questions * classes and bool(
            (block.cell_class.reshape(-1, classes) == np.arange(classes)).all()
        )
        self.given = block.slot if self.regular else block.cell_class[block.cell]
        self.dtype = np.float64 if block.votes.max() > LONG_SUM else np.float32
        self.ones = np.ones(len(self.given), np.float32)

    def _matrix(self, rows: int, dtype: Any) -> Any:
        column = self.block.participant * np.int32(rows)
        column += self.given
        starts = self.block.answer_starts.astype(column.dtype)
        return sparse.csr_array(
            (self.ones.astype(dtype, copy=False), column, starts),
            (self.block.questions, self.block.participants * rows),
        )

    def add_up(self, weights: Array) -> Array:
        table = weights.astype(self.dtype, copy=False).reshape(-1, self.classes)
        return np.ascontiguousarray((self._matrix(weights.shape[1] // self.classes, self.dtype) @ table).T)

    def counts(self, truth: Array) -> Array:
        return (self._matrix(self.classes, np.float32).T @ np.ascontiguousarray(truth.T, np.float32)).reshape(
            self.block.participants, -1
        )

    def shares(self) -> Array:
        votes = self.restrict(
            self.from_cells(np.bincount(self.block.cell, minlength=self.block.cells)) + np.float32(1e-20), 0
        )
        return votes / votes.sum(axis=0)

    def restrict(self, table: Array, nothing: Any) -> Array:
        """Put `nothing` where a class is not on offer, or is not the key."""
        block = self.block
        if self.regular and (block.key_slot == NO_KEY).all():
            return table
        key = np.repeat(block.key_slot, block.widths)
        slot = np.arange(block.cells) - np.repeat(block.cell_starts[:-1], block.widths)
        return np.where(self.from_cells((key == NO_KEY) | (key == slot)), table, nothing)

    def _positions(self) -> tuple[Array, Array]:
        return self.block.cell_class, np.repeat(np.arange(self.block.questions), self.block.widths)

    def from_cells(self, values: Array) -> Array:
        if self.regular:
            return np.ascontiguousarray(values.reshape(-1, self.classes).T, np.float32)
        table = np.zeros((self.classes, self.block.questions), np.float32)
        table[self._positions()] = values
        return table

    def to_cells(self, table: Array) -> Array:
        return (table.T.ravel() if self.regular else table[self._positions()]).astype(np.float32, copy=False)
