"""From log scores to probabilities. Arrays are (choices, questions), so that sums over choices run along whole rows."""

import numpy as np

from crowdqa_spark.engine.block import NO_KEY, Array

RULED_OUT = np.float32(-1e30)
ROUNDING = 5e-5  # float32 sums that differ only in their order stay this close, and must come out as a tie
WIDEST_GAP = 60  # beyond it, exp gives subnormal numbers, which are slow to multiply


def against_keys(key: Array, choices: int) -> Array:
    """What to add to log scores, so that a question with a key has no other candidate."""
    return ((key != NO_KEY) & (key != np.arange(choices)[:, None])) * RULED_OUT


def gaps(log_scores: Array) -> Array:
    """How far each choice is behind its question's leader."""
    behind = log_scores.max(axis=0) - log_scores
    behind *= behind > ROUNDING
    return behind


def softmax(log_scores: Array) -> Array:
    scores = np.exp(-np.minimum(gaps(log_scores), WIDEST_GAP))
    scores /= scores.sum(axis=0)
    return scores


def cautious(log_scores: Array, tail: float = 0.03) -> Array:
    """A softmax with a heavy tail, for the chance that the model does not hold on a question. It keeps the order."""
    behind = gaps(log_scores)
    scores = np.exp(-np.minimum(behind, WIDEST_GAP)) + tail / (1 + behind / 4)
    scores /= scores.sum(axis=0)
    return scores
