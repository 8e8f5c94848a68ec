"""The `expert` model's likelihood of one question, with its difficulty and its guesses integrated out.

An answer of ability x is right with probability R = k + (1 − k)·π, where k = sigmoid(x − b) and π is the share of
guesses that go to the truth z. The other guesses' shares integrate in closed form, which leaves a grid over (b, π):

    P(answers, b, π | z) = prior(b, π) · Π_{answers for z} R · Π_{other answers} (1 − R) · DirMult(other counts)

Answers enter only through a histogram over ability and choice, so the products are matrix multiplications. Both x and
b are counted from the mean difficulty of the question's level, so one grid serves every level.

A few more nodes stand for a *flat* question, where R is the same at every ability. Without them, a crowd of equals
would be read as one in which nobody knows, and whose favourite is therefore wrong.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, roots_jacobi, softmax

from crowdqa_spark.engine.block import Array, Facts
from crowdqa_spark.engine.model import Shared
from crowdqa_spark.methods.posterior import WIDEST_GAP

LOWEST_ABILITY, HIGHEST_ABILITY = -6.0, 7.0
# π ~ Beta(3.5, 3·(K − 1)). Guesses favour the truth a little, so the plurality wins where ability tells nothing.
TRUTH_COUNT, RIVAL_COUNT = 3.5, 3.0
MOST_RIVALS = 100  # more choices than this make the nodes for π overflow, and would hardly move them
# A round's work is nodes times cells. It may be this much for each answer, or as much as takes no noticeable time.
WORK_AN_ANSWER, FREE_WORK = 3.2, 2_000_000
OPEN_ENDED_NODES = 40  # where any answer may be a cell of its own
FEWEST_NODES, MOST_NODES = 10, 250
FEWEST_ABILITIES = 12
# A trap draws guesses from the truth as well, which the Dirichlet misses, so scores divide α by this. The fit's own
# sums must not: they would then find more bunching every round.
TRAP_ALLOWANCE = 2
CROWD = 50  # the most answers of one ability that count on a question


def resolution(facts: Facts) -> Array:
    """How many abilities, difficulties and guess shares. Few answers make a smooth likelihood, which needs few."""
    if facts.classes:
        nodes = max(WORK_AN_ANSWER * facts.answers, FREE_WORK) / (facts.questions * facts.classes)
    else:
        nodes = max(min(facts.answers / facts.questions, OPEN_ENDED_NODES), FREE_WORK / facts.answers)
    nodes = min(max(nodes, FEWEST_NODES), MOST_NODES)
    shares = round(np.sqrt(nodes / 1.5))
    difficulties = round(nodes / shares)
    return np.array([max(difficulties + 2, FEWEST_ABILITIES), difficulties, shares])


def abilities(shared: Shared) -> Array:
    return np.linspace(LOWEST_ABILITY, HIGHEST_ABILITY, shared["resolution"][0])


@dataclass(frozen=True)
class Inference:
    """What the histogram of some questions says."""

    truth: Array  # (choices, questions): the posterior of z
    log_scores: Array  # (choices, questions): the same, allowing for traps
    nodes: Array  # (nodes, questions): the posterior of b and π
    slope: Array  # (abilities, choices, questions): d log-likelihood / dx of one such answer
    information: Array  # (abilities, questions): the Fisher information on x of one answer


class Grid:
    """Tables over nodes and abilities, for questions with one number of choices."""

    def __init__(self, choices: int, shared: Shared) -> None:
        bins, difficulties, shares = shared["resolution"].tolist()
        deviation = np.linspace(-1, 1, difficulties) * min(2.75, 0.56 * difficulties)
        # Gauss-Jacobi nodes integrate the prior on π exactly, for up to 2·shares − 1 answers.
        roots, masses = roots_jacobi(shares, RIVAL_COUNT * min(choices - 1, MOST_RIVALS) - 1, TRUTH_COUNT - 1)
        prior = softmax(np.log(masses) - deviation[:, None] ** 2 / 2).ravel()
        difficulty = np.repeat(deviation * shared["spread"], shares)
        knows = expit(abilities(shared) - difficulty[:, None])
        wrong = (1 - knows) * np.tile((1 - roots) / 2, difficulties)[:, None]
        self.prior_variance = float(difficulty**2 @ prior)

        # The last nodes are for a flat question. They say nothing of ability or of b, whose moments stay the prior's.
        flat_wrong = (np.arange(difficulties) + 0.5) / difficulties * (1 - 1 / choices)
        self.right = 1 - (wrong := np.vstack([wrong, np.tile(flat_wrong[:, None], bins)]))
        knows = np.pad(knows, ((0, difficulties), (0, 0)))
        flat = np.arange(len(knows)) >= len(prior)
        difficulty = np.pad(difficulty, (0, difficulties))
        self.moments = np.stack([difficulty, difficulty**2 + flat * self.prior_variance]).astype(np.float32)
        log_prior = np.log(np.append(prior * (1 - shared["flat"].sum()), shared["flat"]))[:, None]
        ones = np.ones_like(log_prior)

        self.choices = choices
        self.concentration = float(shared["concentration"])
        self._crowd = min(CROWD, 4 * shares**2)  # the nodes cannot follow a sharper likelihood
        # Last columns let the same products add a constant, or sum over the nodes.
        self._log_odds = np.hstack([_for_lines(np.log(self.right / wrong)), ones]).astype(np.float32)
        self._log_wrong = np.hstack([_for_lines(np.log(wrong)), log_prior]).astype(np.float32)
        # The slope of an answer is −k, plus k / R if it is right.
        self._gain = np.hstack([_for_lines(knows / self.right), ones]).T.astype(np.float32)
        self._knows = _for_lines(knows).T.astype(np.float32)
        self._fisher = (knows**2 * wrong / self.right).T.astype(np.float32)

    def infer(self, histogram: Array, lowest: int, offset: Array | float) -> Inference:
        """`histogram` is (abilities from the `lowest` on, choices, questions). `offset` is added to the log scores."""
        bins, width, questions = histogram.shape
        used = np.append(np.arange(lowest, lowest + bins), -1)
        counts, totals = np.empty((bins + 1, width, questions), np.float32), np.ones((bins + 1, questions), np.float32)
        histogram.sum(axis=1, out=totals[:-1])
        # Thousands of answers would magnify any error of the grid or the model into certainty. Thinning them one
        # ability at a time leaves the few able participants at full weight.
        kept = self._crowd / np.maximum(totals[:-1], self._crowd)
        np.multiply(histogram, kept[:, None], out=counts[:-1])
        totals[:-1] *= kept
        votes = counts[:-1].sum(axis=0)
        others = self._other_guesses(votes, self.concentration)
        counts[-1] = others + offset

        joint = (self._log_odds[:, used] @ counts.reshape(bins + 1, -1)).reshape(-1, width, questions)
        joint += (self._log_wrong[:, used] @ totals)[:, None]
        joint -= joint.max(axis=0).max(axis=0)
        np.exp(joint.clip(-WIDEST_GAP, 0, out=joint), out=joint)

        gains = (self._gain[used] @ joint.reshape(len(joint), -1)).reshape(-1, width, questions)
        scale = 1 / gains[-1].sum(axis=0)
        gains *= scale
        nodes = joint.sum(axis=1)
        nodes *= scale
        slope, information = gains[:-1], self._fisher[used[:-1]] @ nodes
        slope -= (self._knows[used[:-1]] @ nodes)[:, None]
        if kept.min() < 1:
            # Had the answers that were thinned away counted, b would have moved until their slopes cancelled.
            surplus = ((histogram - counts[:-1]) * slope).sum(axis=0).sum(axis=0)
            slope -= (information * (surplus / ((information * totals[:-1] / kept).sum(axis=0) + 1)))[:, None]
        trapped = self._other_guesses(votes, max(self.concentration / TRAP_ALLOWANCE, 1))
        return Inference(gains[-1], np.log(gains[-1]) + trapped - others + offset, nodes, slope, information)

    def _other_guesses(self, votes: Array, alpha: float) -> Array:
        """log DirMult of the votes for the other choices, less what all candidates have in common."""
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
