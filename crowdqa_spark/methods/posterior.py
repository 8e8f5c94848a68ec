"""From log scores to probabilities. Tables are (choices, questions), so that sums over choices run along whole rows."""

import numpy as np

from crowdqa_spark.engine.block import Array

RULED_OUT = np.float32(-1e30)
ROUNDING = 5e-5  # float32 sums that differ only in their order stay this close, and must come out as a tie
WIDEST_GAP = 60  # beyond it, exp gives numbers so small that their products are subnormal, and slow
SURPRISE = 0.06  # about how often a clear leader is wrong for reasons that no model here sees
SURPRISE_HALVES_AT = 10  # the gap, in log odds


def softmax(log_scores: Array) -> Array:
    scores = np.exp(-np.minimum(_gaps(log_scores), WIDEST_GAP))
    scores /= scores.sum(axis=0)
    return scores


def cautious_softmax(log_scores: Array) -> Array:
    """A softmax whose tail falls as 1/gap. Close calls and the order of the choices stay as they are."""
    gaps = _gaps(log_scores)
    tail = SURPRISE / max(len(gaps) - 1, 1) / (1 + gaps / SURPRISE_HALVES_AT)
    scores = np.maximum(np.exp(-np.minimum(gaps, WIDEST_GAP)), tail)
    scores /= scores.sum(axis=0)
    return scores


def _gaps(log_scores: Array) -> Array:
    """How far each choice is behind its question's leader."""
    gaps = log_scores.max(axis=0) - log_scores
    gaps *= gaps > ROUNDING
    return gaps
