"""The `expert` model's likelihood of one question, with its difficulty and its guesses integrated out.

An answer of ability x is right with probability R = k + (1 − k)·π, where k = sigmoid(x − b) and π is the share of
guesses that go to the truth z. The other guesses' shares integrate in closed form, which leaves a grid over (b, π):

    P(answers, b, π | z) = prior(b, π) · Π_{answers for z} R · Π_{other answers} (1 − R) · DirMult(other counts)

Answers enter only through a histogram over ability and choice, so the products are matrix multiplications. Both x and
b are counted from the mean difficulty of the question's level, so one grid serves every level.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax, roots_jacobi

from crowdqa_spark.engine.block import Array
from crowdqa_spark.engine.model import Shared
from crowdqa_spark.methods.posterior import WIDEST_GAP

LOWEST_ABILITY, HIGHEST_ABILITY = -6.0, 7.0
TRUTH_CONCENTRATION = 3.0  # π ~ Beta(3, 3·(K − 1))
MOST_RIVALS = 100  # more choices than this make the nodes for π overflow, and would hardly move them
NODES_AN_ANSWER = 0.8
FREE_NODES = 500_000  # nodes times questions that take no noticeable time
FEWEST_NODES, MOST_NODES = 10, 250
FEWEST_ABILITIES = 12


def resolution(answers: int, questions: int) -> Array:
    """How many abilities, difficulties and guess shares. Few answers make a smooth likelihood, which needs few."""
    nodes = np.clip(max(NODES_AN_ANSWER * answers, FREE_NODES) / questions, FEWEST_NODES, MOST_NODES)
    shares = round(np.sqrt(nodes / 1.5))
    difficulties = round(nodes / shares)
    return np.array([max(difficulties + 2, FEWEST_ABILITIES), difficulties, shares])


def abilities(shared: Shared) -> Array:
    return np.linspace(LOWEST_ABILITY, HIGHEST_ABILITY, shared["resolution"][0])


@dataclass(frozen=True)
class Inference:
    """What the histogram of some questions says."""

    truth: Array  # (choices, questions): the posterior of z
    nodes: Array  # (nodes, questions): the posterior of b and π
    slope: Array  # (abilities, choices, questions): d log-likelihood / dx of one such answer
    information: Array  # (abilities, questions): the Fisher information on x of one answer


class Grid:
    """Tables over nodes and abilities, for questions with one number of choices."""

    def __init__(self, choices: int, shared: Shared) -> None:
        _, difficulties, shares = shared["resolution"].tolist()
        deviation = np.linspace(-1, 1, difficulties) * min(2.75, 0.56 * difficulties)
        # Gauss-Jacobi nodes integrate the prior on π exactly, for up to 2·shares − 1 answers.
        rivals = min(choices - 1, MOST_RIVALS)
        roots, masses = roots_jacobi(shares, TRUTH_CONCENTRATION * rivals - 1, TRUTH_CONCENTRATION - 1)
        log_prior = log_softmax(np.log(masses) - deviation[:, None] ** 2 / 2).reshape(-1, 1)
        difficulty = np.repeat(deviation * shared["spread"], shares)
        guess = np.tile((1 + roots) / 2, difficulties)[:, None]
        knows = expit(abilities(shared) - difficulty[:, None])
        wrong = (1 - knows) * (1 - guess)
        ones = np.ones_like(guess)

        self.choices = choices
        self.concentration = float(shared["concentration"])
        self.crowd = 4 * shares**2  # the most answers of one ability whose likelihood these nodes can follow
        self.right = 1 - wrong
        self.moments = np.stack([difficulty, difficulty**2]).astype(np.float32)
        self.prior_variance = float(difficulty**2 @ np.exp(log_prior[:, 0]))
        # Last columns let the same products add a constant, or sum over the nodes.
        self._log_odds = np.hstack([_for_lines(np.log(self.right / wrong)), ones]).astype(np.float32)
        self._log_wrong = np.hstack([_for_lines(np.log(wrong)), log_prior]).astype(np.float32)
        # The slope of an answer is −k, plus k / R if it is right.
        self._gain = np.hstack([_for_lines(knows / self.right), ones]).T.astype(np.float32)
        self._knows = _for_lines(knows).T.astype(np.float32)
        self._fisher = (knows**2 * wrong / self.right).T.astype(np.float32)

    def infer(self, histogram: Array, offset: Array | float) -> Inference:
        """`histogram` is (abilities, choices, questions), and `offset` is added to each candidate's log score."""
        bins, width, questions = histogram.shape
        counts, totals = np.empty((bins + 1, width, questions), np.float32), np.ones((bins + 1, questions), np.float32)
        histogram.sum(axis=1, out=totals[:-1])
        # Thinning one ability at a time leaves the few able participants at full weight.
        kept = self.crowd / np.maximum(totals[:-1], self.crowd)
        np.multiply(histogram, kept[:, None], out=counts[:-1])
        totals[:-1] *= kept
        counts[-1] = self._other_guesses(counts[:-1].sum(axis=0)) + offset

        joint = (self._log_odds @ counts.reshape(bins + 1, -1)).reshape(-1, width, questions)
        joint += (self._log_wrong @ totals)[:, None]
        joint -= joint.max(axis=0).max(axis=0)
        np.exp(joint.clip(-WIDEST_GAP, 0, out=joint), out=joint)

        gains = (self._gain @ joint.reshape(len(joint), -1)).reshape(-1, width, questions)
        scale = 1 / gains[-1].sum(axis=0)
        gains *= scale
        nodes = joint.sum(axis=1)
        nodes *= scale
        gains[:-1] -= (self._knows @ nodes)[:, None]
        return Inference(gains[-1], nodes, gains[:-1], self._fisher @ nodes)

    def _other_guesses(self, votes: Array) -> Array:
        """log DirMult of the votes for the other choices, less what all candidates have in common."""
        alpha = self.concentration
        log_mass = -_log_gamma(votes + alpha) - _log_gamma(votes.sum(axis=0) - votes + (self.choices - 1) * alpha)
        return log_mass - log_mass.max(axis=0)


def _log_gamma(x: Array) -> Array:
    """Stirling's series without its constant: within 0.003 from x = 1 up, and ten times quicker than SciPy's."""
    return (x - 0.5) * np.log(x) - x + 1 / (12 * x)


def _for_lines(table: Array) -> Array:
    """Lower each row by its curvature / 12, so that straight lines between the abilities are right on average.

    Left in, that error reads as evidence that ability makes no difference, on every question alike.
    """
    return table - np.pad(np.diff(table, 2), ((0, 0), (1, 1))) / 12
