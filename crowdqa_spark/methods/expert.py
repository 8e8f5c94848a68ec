"""`expert`: each participant knows the answer or guesses, and each question has its own tempting wrong answers.

    knows     k = sigmoid(θ_p + γ·confidence − b_q)       b_q ~ N(mean of its level, spread²)
    answer    P(c | truth z) = k·[c = z] + (1 − k)·π_q[c]   π_q ~ Dirichlet

The truth is then the choice that abler participants prefer, even where it is a minority's. `expert_grid` integrates b
and π out, and `skill_prior` gives θ its prior. A question sees each θ as the participant's *other* answers put it,
θ_p − var(θ_p)·slope of this answer, so that a verdict cannot vouch for its own voters.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from crowdqa_spark.engine.block import NO_KEY, SUREST, Array, Block, Chunk, Facts, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods import skill_prior
from crowdqa_spark.methods.expert_grid import HIGHEST_ABILITY, LOWEST_ABILITY, Grid, Inference, resolution
from crowdqa_spark.methods.posterior import against_keys, cautious

CHUNK_NODES = 200_000  # cells times nodes
SLOPE_UNIT = np.float32(1 / 32_000)  # slopes lie between −1 and 1, and wait for the next round as int16
GRADE = np.linspace(-1, 1, SUREST + 1)
GRADE_TERMS = np.stack([GRADE, GRADE**2])  # γ·confidence is a parabola in the grade

# Starting values, which also stand as priors worth about this many observations.
CONFIDENCE_EFFECTS = np.array([1.0, 0.0])
SPREAD = 1.5
CONCENTRATION = 3.0
PRIOR_WORTH = 10
O = dict(la=1, lv=1, ls=1)


@dataclass(frozen=True)
class Expert(Model):
    learns_from_keys = True
    tolerance = 5e-4

    def start(self, facts: Facts) -> Shared:
        sizes = resolution(facts.answers, facts.questions)
        return {
            **skill_prior.start(facts.groups, centre=0.0),
            "resolution": sizes,
            "open_ended": np.array(facts.classes == 0),
            "has_confidence": np.array(facts.has_confidence),
            "confidence": CONFIDENCE_EFFECTS * facts.has_confidence,
            "difficulty": np.zeros(facts.levels + 1),
            "spread": np.array(SPREAD),
            "concentration": np.array(CONCENTRATION),
            "accuracy": np.zeros(sizes[0]),
        }

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        if evidence is None:
            return ParticipantStep(self.newcomer_weights(people, shared))
        mean, variance, sums = skill_prior.update(people, evidence[:, 0], evidence[:, 1], shared)
        usual_boost = evidence[:, 2:] / people.answers[:, None]
        return ParticipantStep(np.column_stack([mean, variance, usual_boost]).astype(np.float32), sums=sums)

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        """The mean and variance of θ and, where there is confidence, what it usually adds."""
        weights = np.zeros((len(people.answers), 2 + int(shared["has_confidence"])), np.float32)
        weights[:, 0], weights[:, 1] = skill_prior.expected(people, shared), shared["variance"]
        return weights

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        sweep = _Sweep(block, weights, state, shared)
        abilities, difficulties, shares = shared["resolution"].tolist()
        cells = CHUNK_NODES / (difficulties * shares + abilities)
        for chunk in block.chunks(int(np.clip(cells * len(block.slot) / block.cells, 1000, 30_000))):
            sweep.visit(chunk)
        return sweep.result()

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        pooled = {**shared, "accuracy": sums["accuracy"] / sums["questions"].sum()}
        pooled["difficulty"] = _level_means(shared, sums)
        if "gram" not in sums:
            return pooled
        pooled |= skill_prior.pool(shared, sums)
        squares, freedom = sums["spread"]
        if O["lv"]:
            pooled["variance"] = np.array((squares + PRIOR_WORTH) / (freedom + PRIOR_WORTH))
        variance = (sums["squares"] + PRIOR_WORTH * SPREAD**2) / (sums["freedom"].sum() + PRIOR_WORTH)
        if O["ls"]:
            pooled["spread"] = np.sqrt(variance).clip(0.3, 4)
        apart, excess = sums["wrong_pairs"]
        if O["la"]:
            pooled["concentration"] = np.array(
                (apart + PRIOR_WORTH * CONCENTRATION) / (max(excess, 0) + PRIOR_WORTH)
            ).clip(0.3, 100)
        if shared["has_confidence"]:
            slope = GRADE_TERMS @ sums["grade_slope"] - PRIOR_WORTH * (shared["confidence"] - CONFIDENCE_EFFECTS)
            curvature = (GRADE_TERMS * sums["grade_information"]) @ GRADE_TERMS.T + PRIOR_WORTH * np.eye(2)
            pooled["confidence"] = shared["confidence"] + np.linalg.solve(curvature, slope).clip(-1, 1)
        return pooled

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        weights = step.weights.astype(float)
        ability, margin = weights[:, 0] + weights[:, 2:].sum(axis=1), np.sqrt(weights[:, 1])
        abilities = np.linspace(LOWEST_ABILITY, HIGHEST_ABILITY, len(shared["accuracy"]))
        low, below, above, high = (
            np.interp(ability + deviations * margin, abilities, shared["accuracy"])
            for deviations in (-1.96, -1, 1, 1.96)
        )
        weight = expit(ability - shared["difficulty"].mean())
        return {"weight": weight, "skill": (below + above) / 2, "skill_low": low, "skill_high": high}


def _level_means(shared: Shared, sums: Sums) -> Array:
    """A Newton step, under a prior that levels lie near a straight line. Level 0 is the unknown one."""
    means, variance = shared["difficulty"], shared["spread"] ** 2
    rank = np.concatenate([[0], np.linspace(-1, 1, len(means) - 1)])
    information = sums["freedom"] / variance
    prior = 4 + 4 * np.outer(rank, rank) + 0.25 * np.eye(len(means))
    target = np.linalg.solve(
        np.eye(len(means)) + prior * information, prior @ (sums["excess"] / variance + information * means)
    )
    step = target - means
    common = step @ sums["questions"] / sums["questions"].sum()
    return means + (step - common * (1 - sums["freedom"].sum() / sums["questions"].sum())).clip(-2, 2)


class _Sweep:
    """One pass over a block, chunk by chunk."""

    def __init__(self, block: Block, weights: Array, slopes: Array | None, shared: Shared) -> None:
        self.block, self.shared, self.last_slopes = block, shared, slopes
        self.skills = np.ascontiguousarray(weights[:, :2], np.float32).view(np.complex64).ravel()
        self.boost = (shared["confidence"] @ GRADE_TERMS).astype(np.float32) if shared["has_confidence"] else None
        self.scores = np.empty(block.cells, np.float32)
        self.slopes = np.empty(len(block.slot), np.int16)
        self.evidence = np.zeros(block.participants, complex)  # pull and information, added in one scatter
        self.grid: Grid | None = None
        self.sums: Sums = {}

    def visit(self, chunk: Chunk) -> None:
        block, width = self.block, chunk.width
        choices = max(width + int(self.shared["open_ended"]), 2)
        if self.grid is None or self.grid.choices != choices:
            self.grid = Grid(choices, self.shared)
        votes = block.votes[chunk.questions]
        questions, abilities = len(votes), int(self.shared["resolution"][0])
        participant = block.participant[chunk.answers].astype(np.intp)
        sureness = block.sureness[chunk.answers]

        skill = self.skills.take(participant)
        theta = skill.real
        if self.last_slopes is not None:
            theta = theta - skill.imag * (self.last_slopes[chunk.answers] * SLOPE_UNIT)
        ability = theta if self.boost is None else theta + self.boost.take(sureness)
        position = (ability - LOWEST_ABILITY) * ((abilities - 1) / (HIGHEST_ABILITY - LOWEST_ABILITY))
        position.clip(0, abilities - 1.001, out=position)
        lower = np.floor(position)
        upper_share = position - lower
        by_question = lower.astype(np.int32) * questions
        question = np.repeat(np.arange(questions, dtype=np.int32), votes)
        by_cell = (by_question * width + block.slot[chunk.answers] * np.int32(questions) + question).astype(np.intp)
        by_question = (by_question + question).astype(np.intp)

        cells = width * questions
        upper = np.bincount(by_cell, upper_share, abilities * cells).astype(np.float32)
        histogram = np.bincount(by_cell, minlength=abilities * cells).astype(np.float32)
        counts = histogram.reshape(abilities, width, questions).sum(axis=0)
        histogram -= upper
        histogram[cells:] += upper[:-cells]
        level, key = block.level[chunk.questions].astype(np.intp), block.key_slot[chunk.questions]
        level = np.where(level < len(self.shared["difficulty"]), level, 0)
        offset = against_keys(key, width) if (key != NO_KEY).any() else 0.0
        found = self.grid.infer(histogram.reshape(abilities, width, questions), level, offset)
        self.scores[chunk.cells] = cautious(found.log_scores).T.ravel()

        slope = _between(found.slope, by_cell, upper_share)
        information = _between(found.information, by_question, upper_share)
        message = np.empty(len(slope), complex)
        message.real, message.imag = slope + information * theta, information
        np.add.at(self.evidence, participant, message)
        self.slopes[chunk.answers] = slope / SLOPE_UNIT
        sums = self._question_sums(self.grid, found, level, counts)
        if self.boost is not None:
            sums["grade_slope"] = np.bincount(sureness, slope, SUREST + 1)
            sums["grade_information"] = np.bincount(sureness, information, SUREST + 1)
        self.sums = {name: self.sums.get(name, 0) + value for name, value in sums.items()}

    def _question_sums(self, grid: Grid, found: Inference, level: Array, counts: Array) -> Sums:
        means = self.shared["difficulty"]
        difficulty = grid.difficulty @ found.nodes
        doubt = grid.difficulty**2 @ found.nodes - difficulty**2
        prior = np.exp(grid.log_prior)
        centre = grid.difficulty @ prior
        width = grid.difficulty**2 @ prior - centre**2
        excess = difficulty - centre.take(level)
        wrong = counts.sum(axis=0) - counts
        alike = counts * (counts - 1)
        alike = alike.sum(axis=0) - alike
        pairs = wrong * (wrong - 1)
        weight = np.exp(found.log_scores) / (wrong + 2) ** 1.5 * (grid.choices > 2)
        return {
            "questions": np.bincount(level, minlength=len(means)),
            "excess": np.bincount(level, excess, len(means)),
            "freedom": np.bincount(level, (1 - doubt / width.take(level)), len(means)).clip(0),
            "squares": np.array(excess @ excess, float),
            "accuracy": found.nodes.sum(axis=1, dtype=float) @ grid.right,
            "wrong_pairs": np.array(
                [(weight * (pairs - alike)).sum(), (weight * (alike * (grid.choices - 1) - pairs)).sum()], float
            ),
        }

    def result(self) -> QuestionStep:
        evidence = self.evidence.view(float).reshape(-1, 2).astype(np.float32)
        if self.boost is not None:
            boosts = np.bincount(self.block.participant, self.boost.take(self.block.sureness), len(evidence))
            evidence = np.column_stack([evidence, boosts.astype(np.float32)])
        return QuestionStep(self.scores, evidence, self.slopes, self.sums)


def _between(table: Array, index: Array, upper_share: Array) -> Array:
    """Interpolate along a table's first axis."""
    flat = table.ravel()
    lower = flat.take(index)
    return lower + upper_share * (flat[table[0].size :].take(index) - lower)
