"""What `auto` uses for labelling: Dawid-Skene, hedged by a weighted vote where its premise fails.

Dawid-Skene takes answers to be independent given the truth. Where they are not, it is too sure, and can take a few
participants who err together for the best. The premise is tested by how much right answers bunch on questions:

    dispersion   D = Σ_qz P(z | q)·(votes for z − Σ_p M_p[z | z])² / its value under independence
    doubt        d rises from 0 to 1 as D passes 1
    vote         y_q = Σ_p v_p·onehot(c) / Σ_p v_p,   v_p = (15 + n_p) / (15 + Σ_q ‖onehot(c) − y_q‖² / usual loss)
    log score    (log P(z | q) + 10·d·y_q[z]) / (1 − d + 3·d·D)

The vote is modelled on BWA. It is fitted beside the matrices, and neither sees the other. Where there is confidence,
an answer counts 1 + slope·grade times in both, with grades from −1 to 1.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdqa_spark.engine.block import SUREST, Array, Block, Facts, People
from crowdqa_spark.engine.model import ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods.ds import DawidSkene, hit_rates, log_truth, vote_shares
from crowdqa_spark.methods.labels import Labels
from crowdqa_spark.methods.posterior import cautious_softmax, softmax

VOTE_PRIOR_WORTH = 15
PRIOR_WORTH = 10  # of the priors that D is 1, and that confidence says nothing
DOUBT_RANGE = 1.04, 1.14  # of D. Independent answers give up to about 1.04
HEDGE = 10  # the log odds that a unanimous vote is worth
TEMPERATURE = 3  # more than 1, since the vote counts the same answers again
STEEPEST_SLOPE = 0.8  # even the least sure answer counts for its choice
GRADE = np.linspace(-1, 1, SUREST + 1)


@dataclass(frozen=True)
class HedgedDawidSkene(DawidSkene):
    """A participant's weights have one more row, filled with v. Their evidence ends with the vote's loss, if any."""

    def start(self, facts: Facts) -> Shared:
        return {
            **super().start(facts),
            "usual_loss": np.array(1.0),
            "dispersion": np.array(1.0),
            "has_confidence": np.array(facts.has_confidence),
            "confidence": np.array(0.0),
        }

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        step = super().participant_step(people, evidence, state, shared)
        weight = np.ones(len(people.answers))
        if evidence is not None and evidence.shape[1] > shared["crowd"].size:
            weight = (VOTE_PRIOR_WORTH + people.answers) / (VOTE_PRIOR_WORTH + evidence[:, -1] / shared["usual_loss"])
        row = np.repeat(weight.astype(np.float32)[:, None], len(shared["prior"]), axis=1)
        return replace(step, weights=np.hstack([step.weights, row]))

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        labels = Labels(block, len(shared["prior"]))
        if shared["opening"]:
            step, shares = super().question_step(block, weights, state, shared), vote_shares(labels)
            loss = (1 - (shares**2).sum(axis=0)) @ block.votes
            return replace(step, sums=step.sums | {"loss": np.array([loss, len(block.slot)])})

        strength = None
        if shared["has_confidence"]:
            strength = (1 + shared["confidence"] * GRADE).astype(np.float32)[block.sureness]
        log_scores = log_truth(labels, weights, shared, strength)
        truth = softmax(log_scores)
        evidence = labels.collect(truth, by_class=True)
        sums = {
            "classes": truth.sum(axis=1, dtype=float),
            "dispersion": _dispersion_sums(labels, hit_rates(weights, labels.classes), truth, evidence),
        }
        if shared["has_confidence"]:
            sums["grade_answers"] = np.bincount(block.sureness, minlength=SUREST + 1)
            sums["grade_hits"] = np.bincount(block.sureness, labels.at_answers(truth), SUREST + 1)
        if hedge := doubt(shared):
            vote, loss = _weighted_vote(labels, weights[:, -1], strength)
            temperature = 1 - hedge + hedge * TEMPERATURE * float(shared["dispersion"])
            log_scores = (log_scores + HEDGE * hedge * vote) / temperature
            evidence = np.column_stack([evidence, loss])
        return QuestionStep(labels.to_cells(cautious_softmax(log_scores)), evidence, sums=sums)

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        pooled, classes = super().pool(shared, sums), len(shared["prior"])
        if shared["opening"]:
            # Vote shares understate the loss, since each answer is part of them. The factor is BWA's.
            loss, answers = sums["loss"]
            return pooled | {"usual_loss": np.array(4 * (1 - 1 / classes) * (loss + 1) / answers)}
        observed, independent = sums["dispersion"]
        pooled["dispersion"] = np.array((observed + PRIOR_WORTH) / (independent + PRIOR_WORTH))
        if shared["has_confidence"]:
            pooled["confidence"] = _confidence_slope(sums["grade_answers"], sums["grade_hits"], classes)
        return pooled


def doubt(shared: Shared) -> float:
    return float(np.interp(shared["dispersion"], DOUBT_RANGE, (0, 1)))


def _weighted_vote(labels: Labels, weights: Array, strength: Array | None) -> tuple[Array, Array]:
    """The vote's shares, and each participant's loss against them."""
    block = labels.block
    weight = np.ascontiguousarray(weights, np.float32)[block.participant]
    vote = vote_shares(labels, weight if strength is None else weight * strength)
    losses = labels.at_answers(1 - 2 * vote + (vote**2).sum(axis=0))
    return vote, np.bincount(block.participant, losses, block.participants).astype(np.float32)


def _dispersion_sums(labels: Labels, rates: Array, truth: Array, counts: Array) -> Array:
    """The squared sum of each question's residuals [c = z] − M_p[z | z], and the sum of their squares."""
    classes = labels.classes
    surplus = labels.votes() - labels.add_up(rates[:, None])
    hits, asked = counts[:, :: classes + 1], np.einsum("pcz->pz", counts.reshape(-1, classes, classes))
    squares = hits * (1 - 2 * rates) + asked * rates**2
    return np.array([(truth * surplus**2).sum(dtype=float), squares.sum(dtype=float)])


def _confidence_slope(answers: Array, hits: Array, classes: int) -> Array:
    """How an answer's worth in log odds grows with its grade, as a share of the average answer's worth."""
    accuracy = (hits.sum() + 1) / (answers.sum() + 2)
    centred = GRADE - np.average(GRADE, weights=answers)
    slope = centred @ hits / (accuracy * (1 - accuracy) * (centred**2 @ answers) + PRIOR_WORTH)
    worth = np.log(accuracy / (1 - accuracy) * (classes - 1))
    return np.array(np.clip(slope / max(worth, 0.1), 0, STEEPEST_SLOPE))
