"""`ds`: EM over a confusion matrix for each participant (Dawid and Skene, 1979).

    truth       P(z | q) ∝ prior[z] · Π_{answers (p, c) to q} M_p[c | z]
    counts      N_p[c, z] = Σ_{q that p answered with c} P(z | q)
    confusion   M_p[c | z] = (N_p[c, z] + smoothing · T_p[c | z]) / (Σ_c N_p[c, z] + smoothing)

T_p is the crowd's matrix, with the odds of its diagonal moved to p's accuracy over all classes, so that a record on
some classes carries over to the others. With no smoothing this is the plain algorithm, started from the vote shares.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from crowdqa_spark.engine.block import Array, Block, Facts, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods import skill_prior
from crowdqa_spark.methods.labels import Labels
from crowdqa_spark.methods.posterior import RULED_OUT, softmax

MAX_CLASSES = 50
# With no smoothing, a count is at least LEAST_COUNT if the participant ever gave its class, as in crowd-kit.
LEAST_COUNT, NEVER = 1e-10, 1e-25
ACCURACY_RANGE = 0.001, 0.999
LOG_ODDS_RANGE = logit(ACCURACY_RANGE).tolist()
ACCURACY_WORTH = 4  # how many answers the prior on a participant's accuracy is worth
VOICE = 20  # the most answers that one participant counts for in the crowd's matrix
CHUNK_ENTRIES = 100_000


@dataclass(frozen=True)
class DawidSkene(Model):
    """A participant's weights are K rows of log M[c | z], then a row of the counts behind each class z."""

    smoothing: float = 6.0

    learns_from_keys = True
    tolerance = 5e-4

    def start(self, facts: Facts) -> Shared:
        crowd = _plain_crowd(facts.classes)
        accuracy = np.clip(crowd[0, 0], *ACCURACY_RANGE)
        return {
            **skill_prior.start(facts.groups, centre=logit(accuracy), variance=1.0),
            "crowd": crowd,
            "crowd_accuracy": np.array(accuracy),
            "prior": np.full(facts.classes, 1 / facts.classes),
            "opening": np.array(True),
        }

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        classes = len(shared["prior"])
        log_odds = skill_prior.expected(people, shared).astype(np.float32).clip(*LOG_ODDS_RANGE)
        expected, answers = 1 / (1 + np.exp(-log_odds)), people.answers.astype(np.float32)
        if evidence is None:
            no_counts = np.broadcast_to(np.float32(0), (len(people.answers), classes**2))
            # With no counts, any smoothing but 0 gives T_p.
            return ParticipantStep(_confusions(no_counts, expected, self.smoothing or 1e-3, shared))
        counts = evidence[:, : classes**2]
        hits = counts @ np.eye(classes, dtype=counts.dtype).ravel()
        accuracy = (hits + ACCURACY_WORTH * expected) / (answers + ACCURACY_WORTH)
        # A Newton step of the logistic regression of hits on what is known of the participant.
        information = answers * expected * (1 - expected)
        pull = hits - answers * expected + information * log_odds
        sums = skill_prior.regression_sums(people, pull, information, shared)
        voice = (1 / (1 + answers / VOICE)).astype(counts.dtype, copy=False)
        sums["crowd"] = (voice @ counts).astype(float).reshape(classes, classes)
        return ParticipantStep(_confusions(counts, accuracy, self.smoothing, shared), sums=sums)

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        return self.participant_step(people, None, None, shared).weights

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        labels = Labels(block, len(shared["prior"]))
        truth = vote_shares(labels) if shared["opening"] else softmax(log_truth(labels, weights, shared))
        sums = {"classes": truth.sum(axis=1, dtype=float)}
        return QuestionStep(labels.to_cells(truth), labels.collect(truth, by_class=True), sums=sums)

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        classes = len(shared["prior"])
        prior = np.maximum(sums["classes"] + self.smoothing, LEAST_COUNT)
        pooled = {**shared, "prior": prior / prior.sum(), "opening": np.array(False)}
        if "crowd" in sums:
            counts = sums["crowd"] + classes * _plain_crowd(classes)
            pooled["crowd"] = counts / counts.sum(axis=0)
            pooled["crowd_accuracy"] = np.array(np.clip(np.trace(counts) / counts.sum(), *ACCURACY_RANGE))
            pooled["effects"] = skill_prior.fitted_effects(sums)
        return pooled

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        """Skill is the expected accuracy over the log's classes, with Wilson's interval."""
        classes = len(shared["prior"])
        skill = (hit_rates(step.weights, classes) @ shared["prior"]).clip(0, 1)
        behind = step.weights[:, classes**2 : classes**2 + classes].sum(axis=1, dtype=float)
        width = 1.96**2 / ((behind - self.smoothing * classes).clip(0) + 1)
        middle, margin = skill + width / 2, np.sqrt(width * skill * (1 - skill) + width**2 / 4)
        low, high = (middle - margin) / (1 + width), (middle + margin) / (1 + width)
        return {"weight": skill, "skill": skill, "skill_low": low.clip(0, skill), "skill_high": high.clip(skill, 1)}


def vote_shares(labels: Labels, weight: Array | None = None) -> Array:
    votes = labels.restrict(labels.votes(weight) + NEVER, 0)  # a key may be a choice that nobody gave
    return votes / votes.sum(axis=0)


def log_truth(labels: Labels, weights: Array, shared: Shared, weight: Array | None = None) -> Array:
    matrices = weights[:, : labels.classes**2].reshape(-1, labels.classes, labels.classes)
    log_likelihood = labels.add_up(matrices, weight)
    return labels.restrict(log_likelihood + np.log(shared["prior"]).astype(np.float32)[:, None], RULED_OUT)


def hit_rates(weights: Array, classes: int) -> Array:
    """M_p[z | z], as (participants, classes)."""
    return np.exp(weights[:, : classes**2 : classes + 1])


def _confusions(counts: Array, accuracy: Array, smoothing: float, shared: Shared) -> Array:
    classes = len(shared["prior"])
    accuracy, usual = accuracy.clip(*ACCURACY_RANGE), float(shared["crowd_accuracy"])
    odds = (accuracy / (1 - accuracy) * (1 / usual - 1)).astype(np.float32, copy=False)
    weights = np.empty((len(odds), classes**2 + classes), np.float32)
    diagonal, size = np.arange(classes), CHUNK_ENTRIES // classes**2
    for first in range(0, len(odds), size):
        some = slice(first, first + size)
        # Participants are the last axis here, since NumPy is slow along a short one.
        matrix = np.repeat(shared["crowd"].astype(np.float32)[:, :, None], len(odds[some]), axis=2)
        matrix[diagonal, diagonal] *= odds[some]
        matrix *= smoothing / matrix.sum(axis=0)
        matrix += counts[some].T.reshape(matrix.shape)
        if not smoothing:
            np.maximum(matrix, matrix.any(axis=1, keepdims=True) * np.float32(LEAST_COUNT) + NEVER, out=matrix)
        totals = matrix.sum(axis=0)
        matrix /= totals
        weights[some, : classes**2] = np.log(matrix, out=matrix).reshape(classes**2, -1).T
        weights[some, classes**2 :] = totals.T
    return weights


def _plain_crowd(classes: int) -> Array:
    """The matrix of someone who knows half of the answers, and guesses the rest."""
    return (np.eye(classes) + 1 / classes) / 2
