"""The `expert` model's likelihood of one question, with its difficulty and its guesses integrated out.

An answer of ability x is right with probability R = k + (1 − k)·π, where k = sigmoid(x − b) and π is the share of
guesses that go to the truth z. The other guesses' shares integrate in closed form, which leaves a grid over (b, π):

    P(answers, b, π | z) = prior(b, π) · Π_{answers for z} R · Π_{other answers} (1 − R) · DirMult(other counts)

Answers enter only through a histogram over choice and ability, so all of this is two matrix products.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammaln, log_softmax, roots_jacobi

from crowdqa_spark.engine.block import Array
from crowdqa_spark.engine.model import Shared
from crowdqa_spark.methods.posterior import WIDEST_GAP

LOWEST_ABILITY, HIGHEST_ABILITY = -5.0, 8.0
TRUTH_CONCENTRATION = 3.0  # α of the prior on π
DIFFICULTY_REACH = 2.5  # standard deviations that the grid covers on each side
NODES_AN_ANSWER = 2.5
NODES_FOR_ANY_LOG = 1_000_000  # nodes times questions that take no noticeable time
CAP = 4.0


def resolution(answers: int, questions: int) -> Array:
    """Numbers of abilities, difficulties and guess shares. Few answers make a smooth likelihood, which needs few."""
    nodes = np.clip(max(NODES_AN_ANSWER * answers, NODES_FOR_ANY_LOG) / questions, 8, 300)
    shares = round(np.sqrt(nodes / 2))
    difficulties = round(nodes / shares)
    return np.array([np.clip(difficulties, 7, 18), difficulties, shares])


@dataclass(frozen=True)
class Inference:
    """What a chunk's histogram says."""

    log_scores: Array  # (choices, questions)
    nodes: Array  # (nodes, questions): the posterior of b and π
    slope: Array  # (abilities, choices, questions): d log-likelihood / dx of one such answer
    information: Array  # (abilities, questions): the Fisher information on x of one answer


class Grid:
    """Tables over (nodes, abilities) for questions with one number of choices."""

    def __init__(self, choices: int, shared: Shared) -> None:
        abilities, difficulties, shares = shared["resolution"].tolist()
        means, spread = shared["difficulty"], shared["spread"]
        reach = spread * min(DIFFICULTY_REACH, difficulties * 0.4)
        difficulty = np.linspace(means.min() - reach, means.max() + reach, difficulties)
        # Gauss-Jacobi nodes are exact for the Beta prior on π, up to 2·shares − 1 answers.
        roots, masses = roots_jacobi(shares, TRUTH_CONCENTRATION * (min(choices, 100) - 1) - 1, TRUTH_CONCENTRATION - 1)
        guess = np.tile((1 + roots) / 2, difficulties)[:, None]
        by_level = log_softmax(-0.5 * ((difficulty[:, None] - means) / spread) ** 2, axis=0)
        self.choices = choices
        self.concentration = float(shared["concentration"])
        self.crowding = CAP * shares**2
        self.difficulty = np.repeat(difficulty, shares).astype(np.float32)
        log_prior = by_level[:, None] + np.log(masses / masses.sum())[:, None]
        self.log_prior = log_prior.reshape(-1, len(means)).astype(np.float32)

        ability = np.linspace(LOWEST_ABILITY, HIGHEST_ABILITY, abilities)
        knows = expit(ability - self.difficulty[:, None])
        wrong = expit(self.difficulty[:, None] - ability) * (1 - guess)
        self.right = (1 - wrong).astype(np.float32)
        ones = np.ones_like(guess)
        # The extra columns let the same products add each candidate's constant, and sum its posterior.
        self.log_odds = np.hstack([np.log((1 - wrong) / wrong), ones]).astype(np.float32)
        self.log_wrong = np.log(wrong).astype(np.float32)
        self.slope_gain = np.hstack([knows / (1 - wrong), ones]).T.astype(np.float32)
        self.knows = knows.T.astype(np.float32)
        self.fisher = (knows**2 * wrong / (1 - wrong)).T.astype(np.float32)

    def infer(self, histogram: Array, level: Array, offset: Array | float) -> Inference:
        """`histogram` is (abilities, choices, questions), and `offset` is added to each candidate's log score."""
        abilities, width, questions = histogram.shape
        counts = np.empty((abilities + 1, width, questions), np.float32)
        totals = histogram.sum(axis=1)
        # Past a point, more answers of one ability would only magnify the grid's error and the model's.
        kept = self.crowding / np.maximum(totals, self.crowding)
        np.multiply(histogram, kept[:, None], out=counts[:-1])
        counts[-1] = self._other_guesses(counts[:-1].sum(axis=0)) + offset

        joint = (self.log_odds @ counts.reshape(abilities + 1, -1)).reshape(-1, width, questions)
        joint += (self.log_wrong @ (totals * kept) + self.log_prior.take(level, axis=1))[:, None]
        joint -= joint.max(axis=0).max(axis=0)
        np.exp(np.maximum(joint, -WIDEST_GAP, out=joint), out=joint)

        gains = (self.slope_gain @ joint.reshape(len(joint), -1)).reshape(-1, width, questions)
        scale = 1 / gains[-1].sum(axis=0)
        gains *= scale
        nodes = joint.sum(axis=1)
        nodes *= scale
        slope = gains[:-1]
        slope -= (self.knows @ nodes)[:, None]
        return Inference(np.log(gains[-1]), nodes, slope, self.fisher @ nodes)

    def _other_guesses(self, votes: Array) -> Array:
        """log DirMult of the votes for the other choices, less what all candidates have in common."""
        alpha = self.concentration
        votes = votes.astype(float)
        return (
            -gammaln(votes + alpha)
            - gammaln(votes.sum(axis=0) - votes + (self.choices - 1) * alpha)
            + gammaln(votes.sum(axis=0) + self.choices * alpha)
        )
