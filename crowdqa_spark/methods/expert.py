"""`expert`: each participant knows the answer or guesses, and each question has its own tempting wrong answers.

    knows     k = sigmoid(θ_p + γ(confidence) − b_q)          b_q ~ N(the mean of its level, spread²)
    answer    P(c | truth z) = k·[c = z] + (1 − k)·π_q[c]     π_q ~ Dirichlet(α)

The truth is then the choice that abler participants prefer, even where it is a minority's. `expert_grid` integrates b
and π out, and `skill_prior` gives θ its prior. A question sees each θ as the participant's other answers put it,
θ_p − var(θ_p)·(the slope of this answer's log-likelihood), so that a verdict cannot vouch for its own voters.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from crowdqa_spark.engine.block import Array, Block, Facts, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods import skill_prior
from crowdqa_spark.methods.expert_grid import abilities, resolution
from crowdqa_spark.methods.expert_sweep import GRADE_TERMS, Sweep

# Starting values. They also stand as priors, each worth about PRIOR_WORTH observations.
CONFIDENCE_EFFECTS = np.array([1.0, 0.0])
SPREAD = 1.5
CONCENTRATION = 3.0
PRIOR_WORTH = 10
# Until a few experts are found their crowd looks alike, and a variance learned from that would keep them hidden.
SKILL_VARIANCE = 3.0
SKILL_VARIANCE_WORTH = 20
# A large log outweighs that prior, so there a heavy tail leaves room for experts. It is half grown at so many answers.
OUTLIERS, OUTLIERS_HALF_AT = 0.1, 100_000
# The share of flat questions must be free to reach nearly 1, even on a short log, where everyone is equally able.
FLAT_SHARE, FLAT_WORTH = 0.05, 3
# The prior variances of level means: of what all share, of their trend, and of each one's departure from the trend.
LEVEL_VARIANCES = 4.0, 4.0, 0.25
INERTIA, FREE_ROUNDS = 0.5, 4
LEAST_INFORMATION_SHARE = 0.3  # any less, and Newton steps overshoot


@dataclass(frozen=True)
class Expert(Model):
    """A participant's weights are the mean and variance of θ and, where there is confidence, what theirs adds."""

    learns_from_keys = True
    tolerance = 1e-3

    def start(self, facts: Facts) -> Shared:
        sizes = resolution(facts)
        return {
            **skill_prior.start(facts.groups, centre=0.0, variance=SKILL_VARIANCE),
            "round": np.array(0),
            "outliers": np.array(OUTLIERS * facts.answers / (facts.answers + OUTLIERS_HALF_AT)),
            "resolution": sizes,
            "open_ended": np.array(facts.classes == 0),
            "has_confidence": np.array(facts.has_confidence),
            "confidence": CONFIDENCE_EFFECTS,
            "difficulty": np.zeros(facts.levels + 1),
            "spread": np.array(SPREAD),
            "information_share": np.array(1.0),
            "flat": np.full(sizes[1], FLAT_SHARE / sizes[1]),
            "concentration": np.array(CONCENTRATION),
        }

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        """The state is the evidence behind the last weights, in the rounds that keep a share of it."""
        if evidence is None:
            return ParticipantStep(self.newcomer_weights(people, shared))
        if inertia := _inertia(shared["round"] - 1):
            evidence = evidence + inertia * (state - evidence)
        evidence = np.asfortranarray(evidence, np.float32)
        pull, information, variance = evidence[:, 0], evidence[:, 1], float(shared["variance"])
        prior = skill_prior.expected(people, shared).astype(np.float32)
        surprise = pull - information * prior
        sums = skill_prior.regression_sums(people, pull, information, shared)
        uncertainty = 1 / (1 / variance + information)
        move = uncertainty * surprise
        # The variance is learned from these moments, which hold whatever the prior's shape.
        sums["skill_spread"] = np.array([(move**2).sum(dtype=float), (uncertainty * information).sum(dtype=float)])
        known = np.flatnonzero(people.answers > 1)  # under the tail, a lone answer's pull cannot be taken out exactly
        move[known], uncertainty[known] = skill_prior.departures(
            surprise[known], information[known], variance, float(shared["outliers"])
        )
        boost = (evidence[:, 2:] / people.answers[:, None]).astype(np.float32)
        state = evidence if _inertia(shared["round"]) else None
        return ParticipantStep(np.column_stack([prior + move, uncertainty, boost]), state, sums)

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        weights = np.zeros((len(people.answers), 2 + int(shared["has_confidence"])), np.float32)
        weights[:, 0], weights[:, 1] = skill_prior.expected(people, shared), shared["variance"]
        return weights

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        return Sweep(block, weights, state, shared, _inertia(shared["round"])).run()

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        pooled = {
            **shared,
            "round": np.array(shared["round"] + 1),
            "difficulty": _level_means(shared, sums),
            "information_share": _ratio(sums["informations"], 1.0).clip(LEAST_INFORMATION_SHARE, 1),
            "level_shares": sums["questions"] / sums["questions"].sum(),
            "accuracy": sums["accuracy"] / sums["questions"].sum(),
        }
        if "skill_spread" not in sums:  # round 0 knows nobody's skill, and would put all differences down to questions
            return pooled
        flat = sums["nodes"][-len(shared["flat"]) :]
        pooled["flat"] = (flat + FLAT_WORTH * FLAT_SHARE / len(flat)) / (sums["nodes"].sum() + FLAT_WORTH)
        pooled["effects"] = skill_prior.fitted_effects(sums)
        pooled["variance"] = _ratio(sums["skill_spread"], SKILL_VARIANCE, SKILL_VARIANCE_WORTH).clip(0.03, 6)
        pooled["spread"] = np.sqrt(_ratio(sums["difficulty_spread"], SPREAD**2)).clip(0.3, 3)
        pooled["concentration"] = _ratio(sums["wrong_pairs"], CONCENTRATION).clip(1, 30)
        if shared["has_confidence"]:
            pooled["confidence"] = _confidence_effects(shared["confidence"], sums)
        return pooled

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        """Skill is the expected accuracy over the log's questions, and weight the chance of knowing an average one."""
        weights = step.weights.astype(float)
        ability, deviation = weights[:, 0] + weights[:, 2:].sum(axis=1), np.sqrt(weights[:, 1])
        means, shares = shared["difficulty"], shared["level_shares"]
        points = np.linspace(-12, 12, 97)
        curve = np.interp(points[:, None] - means, abilities(shared), shared["accuracy"]).clip(0, 1) @ shares
        low, below, above, high = (np.interp(ability + z * deviation, points, curve) for z in (-1.96, -1, 1, 1.96))
        skill = (below + above) / 2  # the two-point Gauss-Hermite mean
        return {"weight": expit(ability - means @ shares), "skill": skill, "skill_low": low, "skill_high": high}


def _inertia(round_number: Array) -> float:
    """The share of the last round's evidence that a round keeps. Full steps start quickly, but can end in a swing."""
    return INERTIA if round_number >= FREE_ROUNDS else 0.0


def _ratio(parts: Array, prior: float, worth: float = PRIOR_WORTH) -> Array:
    numerator, denominator = parts
    return np.array((numerator + worth * prior) / (denominator.clip(0) + worth))


def _level_means(shared: Shared, sums: Sums) -> Array:
    """A Newton step, under a prior that levels lie near a straight line. Level 0 is the unknown one."""
    means, variance, questions = shared["difficulty"], shared["spread"] ** 2, sums["questions"]
    freedom = np.maximum(sums["freedom"], 0.05 * questions)
    rank = np.concatenate([[0], np.linspace(-1, 1, len(means) - 1)])
    common, trend, own = LEVEL_VARIANCES
    precision = freedom / variance + 1 / own
    # The line is solved for first, so that the cost does not grow with the square of the number of levels.
    line = np.stack([np.ones_like(rank), rank])
    pull = (sums["excess"] + freedom * means) / variance
    gram = (line * (freedom / variance / own / precision)) @ line.T + np.diag([1 / common, 1 / trend])
    step = (pull + np.linalg.solve(gram, line @ (pull / own / precision)) @ line / own) / precision - means
    # Skills move to meet the part of a common shift that questions do not take up. Both must not make the whole move.
    left_to_skills = np.average(step, weights=questions) * (1 - freedom.sum() / questions.sum())
    return means + (step - left_to_skills).clip(-2, 2)


def _confidence_effects(effects: Array, sums: Sums) -> Array:
    """A Newton step."""
    slope = GRADE_TERMS @ sums["grade_slope"] - PRIOR_WORTH * (effects - CONFIDENCE_EFFECTS)
    curvature = (GRADE_TERMS * sums["grade_information"]) @ GRADE_TERMS.T + PRIOR_WORTH * np.eye(2)
    return effects + np.linalg.solve(curvature, slope).clip(-1, 1)
