"""What to expect of a participant before their answers: a regression of skill on activity and groups.

    θ_p ~ N(μ_p, σ²)        μ_p = β_0 + β_1·log n_p + Σ_g memberships[p, g]·β_g        β_g ~ N(0, τ²)

A participant's answers enter as a Gaussian likelihood, exp(pull·θ − information·θ²/2). The regression integrates θ_p
out, so someone with one answer counts for as little as that answer says. τ² is the value under which the answers are
most likely, which is 0 where the groups say nothing.
"""

from functools import reduce

import numpy as np
from scipy import sparse

from crowdqa_spark.engine.block import Array, People
from crowdqa_spark.engine.model import Shared, Sums

BASE_PRECISION = np.array([1.0, 25.0])  # of the priors on β_0 and β_1
GROUP_VARIANCES = np.concatenate([[0], np.geomspace(1e-4, 10, 51)])  # the candidates for τ²
OUTLIER_LEAD, OUTLIER_WIDTH = 1.0, 2.5  # in standard deviations of the other participants
# Where people are in this share of the groups, as with app categories, dense products beat sparse ones.
DENSE_SHARE, CHUNK_PARTICIPANTS = 0.15, 4000


def start(groups: int, centre: float, variance: float) -> Shared:
    """`effects` are the βs, with β_0 counted from `centre`."""
    return {"centre": np.array(centre), "effects": np.zeros(2 + groups), "variance": np.array(variance)}


def expected(people: People, shared: Shared) -> Array:
    """μ for each participant."""
    effects = shared["effects"]
    mean = effects[1] * np.log(people.answers)
    mean += shared["centre"] + effects[0]
    if people.memberships.nnz:
        mean += people.memberships @ effects[2:]
    return mean


def departures(pull: Array, information: Array, variance: float, outliers: float) -> tuple[Array, Array]:
    """The posterior mean and variance of θ − μ, where `pull` too is counted from μ.

    The prior keeps its mean and variance, but a share of `outliers` comes from a wider and higher bell than the rest.
    """
    narrow = variance / (1 + outliers * (OUTLIER_WIDTH**2 - 1 + (1 - outliers) * OUTLIER_LEAD**2))
    lead = OUTLIER_LEAD * narrow**0.5

    def bell(share: float, centre: float, spread: float) -> tuple[Array, Array, Array]:
        """The posterior's mean and variance under one bell, and twice the log of its mass."""
        left, tilt = 1 / (information + 1 / spread), pull + centre / spread
        mean = left * tilt
        return mean, left, np.log(left * (share**2 / spread)) + mean * tilt - centre**2 / spread

    mean, left, fit = bell(1 - outliers, -outliers * lead, narrow)
    high_mean, high_left, high_fit = bell(outliers, (1 - outliers) * lead, narrow * OUTLIER_WIDTH**2)
    chance, gap = (1 + np.tanh((high_fit - fit) / 4)) / 2, high_mean - mean  # a quick sigmoid
    return mean + chance * gap, left + chance * (high_left - left + (1 - chance) * gap**2)


def regression_sums(people: People, pull: Array, information: Array, shared: Shared) -> Sums:
    """The normal equations of these participants."""
    dilution = 1 + float(shared["variance"]) * information
    weight = (information / dilution).astype(float)
    target = ((pull - information * float(shared["centre"])) / dilution).astype(float)
    activity, groups = np.log(people.answers), people.memberships
    weighted, size = weight * activity, 2 + groups.shape[1]
    gram, moment = np.zeros((size, size)), np.zeros(size)
    gram[:2, :2] = [[weight.sum(), weighted.sum()], [weighted.sum(), weighted @ activity]]
    moment[:2] = target.sum(), target @ activity
    if groups.nnz:
        gram[2:, 2:] = _weighted_gram(groups, weight)
        gram[:2, 2:] = weight @ groups, weighted @ groups
        gram[2:, :2], moment[2:] = gram[:2, 2:].T, target @ groups
    return {"gram": gram, "moment": moment}


def fitted_effects(sums: Sums) -> Array:
    """Groups are fitted to what activity leaves unexplained, so that only they are shrunk by τ²."""
    gram, moment = sums["gram"], sums["moment"]
    base = np.linalg.inv(gram[:2, :2] + np.diag(BASE_PRECISION))
    cross = gram[2:, :2]
    by_group = _likeliest_ridge(gram[2:, 2:] - cross @ base @ cross.T, moment[2:] - cross @ base @ moment[:2])
    return np.concatenate([base @ (moment[:2] - by_group @ cross), by_group])


def _weighted_gram(groups: sparse.csr_array, weight: Array) -> Array:
    scaled = groups.data * np.repeat(weight, np.diff(groups.indptr))
    weighted = sparse.csr_array((scaled, groups.indices, groups.indptr), groups.shape)
    if groups.nnz < DENSE_SHARE * np.prod(groups.shape):
        return (groups.T @ weighted).toarray()
    chunks = (slice(first, first + CHUNK_PARTICIPANTS) for first in range(0, len(weight), CHUNK_PARTICIPANTS))
    return reduce(np.add, (groups[some].toarray().T.astype(float) @ weighted[some].toarray() for some in chunks))


def _likeliest_ridge(gram: Array, moment: Array) -> Array:
    sizes, directions = np.linalg.eigh(gram)
    along = moment @ directions
    growth = 1 + GROUP_VARIANCES[:, None] * sizes.clip(0)
    gains = GROUP_VARIANCES[:, None] / growth
    log_likelihoods = (gains * along**2 - np.log(growth)).sum(axis=1)
    return directions @ (gains[log_likelihoods.argmax()] * along)
