"""The first paper's six methods on dense arrays, straight from the formulas. Shares no code with the product."""

import numpy as np
from scipy.stats import chi2


def arrays(rows, choices):
    """One-hot answers (questions, participants, choices), and grades 0 to 2 (questions, participants)."""
    shape = max(row[0] for row in rows) + 1, max(row[1] for row in rows) + 1
    onehot, grade = np.zeros((*shape, choices)), np.zeros(shape, int)
    for question, participant, choice, confidence in rows:
        onehot[question, participant, "ABCDE".index(choice)] = 1
        grade[question, participant] = ["no idea", "guessing", "certain"].index(confidence)
    return onehot, grade


def votes(onehot, grade):
    certain = (onehot * (grade == 2)[..., None]).sum(1)
    weighted = (onehot * (grade + 1)[..., None]).sum(1)
    second, first = np.sort(certain)[:, -2:].T
    clear = first - second > 0.5 * np.sqrt(first + second)
    return {"mv": onehot.sum(1), "co": certain, "cw": weighted, "hybrid": np.where(clear[:, None], certain, weighted)}


def mine(onehot, sharpness, rule="catd", tolerance=1e-4):
    """Truths and weights."""
    gave = onehot.sum(2)
    vectors = (sharpness[..., None] * onehot + (1 - sharpness[..., None]) / onehot.shape[2]) * gave[..., None]
    weights, previous = np.ones(gave.shape[1]), None
    while True:
        truth = np.einsum("p,qpk->qk", weights, vectors) / (gave @ weights)[:, None]
        if previous is not None and np.abs(truth - previous).max() < tolerance:
            return truth, weights
        loss = (((vectors - truth[:, None]) ** 2).sum(2) * gave).sum(0)
        weights = chi2.ppf(0.025, gave.sum(0)) / (loss + 1) if rule == "catd" else -np.log(loss / loss.sum())
        weights, previous = weights / weights.sum(), truth
