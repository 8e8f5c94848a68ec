"""What to expect of a participant before their answers: a regression of skill on activity and groups.

    θ_p ~ N(μ_p, σ²)        μ_p = β_0 + β_1·log n_p + Σ_g memberships[p, g]·β_g        β_g ~ N(0, τ²)

A participant's answers enter as a Gaussian likelihood, exp(pull·θ − information·θ²/2). The regression integrates θ_p
out, so someone with one answer counts for as little as that answer says. τ² is the value under which the answers are
most likely, which is 0 where the groups say nothing.
"""

import numpy as np
from scipy import sparse

from crowdqa_spark.engine.block import Array, People
from crowdqa_spark.engine.model import Shared, Sums

BASE_PRECISION = np.array([1.0, 25.0])  # of the priors on β_0 and β_1
GROUP_VARIANCES = np.concatenate([[0], np.geomspace(1e-4, 10, 51)])  # the candidates for τ²


def start(groups: int, centre: float, variance: float) -> Shared:
    """`effects` are the βs, with β_0 counted from `centre`."""
    return {"centre": np.array(centre), "effects": np.zeros(2 + groups), "variance": np.array(variance)}


def expected(people: People, shared: Shared) -> Array:
    """μ for each participant."""
    effects = shared["effects"]
    return shared["centre"] + effects[0] + effects[1] * np.log(people.answers) + people.memberships @ effects[2:]


def regression_sums(people: People, pull: Array, information: Array, shared: Shared) -> Sums:
    """The normal equations of these participants."""
    dilution = 1 + shared["variance"] * information
    weight, target = information / dilution, (pull - information * shared["centre"]) / dilution
    base, groups = np.stack([np.ones(len(weight)), np.log(people.answers)]), people.memberships
    weighted = base * weight
    cross = weighted @ groups
    among = groups.T @ sparse.csr_array(
        (groups.data * np.repeat(weight, np.diff(groups.indptr)), groups.indices, groups.indptr), groups.shape
    )
    return {
        "gram": np.block([[weighted @ base.T, cross], [cross.T, among.toarray()]]),
        "moment": np.concatenate([base @ target, target @ groups]),
    }


def fitted_effects(sums: Sums) -> Array:
    """Groups are fitted to what activity leaves unexplained, so that only they are shrunk by τ²."""
    gram, moment = sums["gram"], sums["moment"]
    base = np.linalg.inv(gram[:2, :2] + np.diag(BASE_PRECISION))
    cross = gram[2:, :2]
    by_group = _likeliest_ridge(gram[2:, 2:] - cross @ base @ cross.T, moment[2:] - cross @ base @ moment[:2])
    return np.concatenate([base @ (moment[:2] - by_group @ cross), by_group])


def _likeliest_ridge(gram: Array, moment: Array) -> Array:
    sizes, directions = np.linalg.eigh(gram)
    along = moment @ directions
    growth = 1 + GROUP_VARIANCES[:, None] * sizes.clip(0)
    gains = GROUP_VARIANCES[:, None] / growth
    log_likelihoods = (gains * along**2 - np.log(growth)).sum(axis=1)
    return directions @ (gains[log_likelihoods.argmax()] * along)
