"""How far participants lean toward labels of their own, which tells labelling from a quiz.

With s_q the vote shares of question q, an answer's residual is r = onehot(c) − s_q. The lean is the correlation between
two residuals of one participant. It is near 0 on a quiz, where choice B means something new on every question.

    lean = Σ_p w_p·(‖Σ r‖² − Σ ‖r‖²) / Σ_p w_p·(n_p − 1)·Σ ‖r‖²

With w_p = 1 / (n_p + 10), participants count by their answers and not by their pairs, so that no one of them decides.
"""

import numpy as np

from crowdqa_spark.engine.block import Array
from crowdqa_spark.methods.labels import Labels


def residuals(labels: Labels) -> Array:
    """For each participant, Σ r over their answers, then the Σ ‖r‖² that is expected on their questions."""
    block = labels.block
    shares = labels.votes() / block.votes
    sums = labels.collect(np.vstack([-shares, 1 - (shares**2).sum(axis=0)]), by_class=False)
    np.add.at(sums.ravel(), block.participant * np.intp(labels.classes + 1) + labels.given, np.float32(1))
    return sums


def partial_sums(answers: Array, residuals: Array) -> Array:
    """The lean's numerator and denominator, and the numerator's variance where nobody leans."""
    total, squares = residuals[:, :-1], residuals[:, -1].astype(float)
    weight = (answers > 1) / (answers + 10)
    products = np.einsum("pc,pc->p", total, total) - squares
    variance = 2 * squares**2 / (total.shape[1] - 1)
    return np.array([weight @ products, weight @ ((answers - 1) * squares), weight**2 @ variance])


def estimate(sums: Array) -> Array:
    """The lean, and its standard error."""
    products, squares, variance = sums
    return np.array([products, np.sqrt(variance)]) / max(squares, 1e-3)
