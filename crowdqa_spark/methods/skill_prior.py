"""What to expect of a participant before their answers: a regression of skill on activity and groups.

    θ_p ~ N(μ_p, σ²)        μ_p = β_0 + β_1·log n_p + Σ_g memberships[p, g]·β_g        β_g ~ N(0, τ²)

A participant's answers enter as a Gaussian likelihood exp(pull·θ − information·θ²/2). The regression integrates θ_p
out, so someone with one answer counts for as little as that answer says. τ² is the value under which the data are most
likely, which is 0 where the groups say nothing.
"""

import numpy as np
from scipy import sparse

from crowdqa_spark.engine.block import Array, People
from crowdqa_spark.engine.model import Shared, Sums

BASE_PRECISION = np.array([1.0, 25.0])  # of the priors on β_0 and β_1
GROUP_VARIANCES = np.concatenate([[0], np.geomspace(1e-4, 10, 51)])  # the candidates for τ²


def start(groups: int, centre: float) -> Shared:
    return {"centre": np.array(centre), "effects": np.zeros(2 + groups), "variance": np.array(1.0)}


def expected(people: People, shared: Shared) -> Array:
    """μ for each participant."""
    effects = shared["effects"]
    return shared["centre"] + effects[0] + effects[1] * np.log(people.answers) + people.memberships @ effects[2:]


def update(people: People, pull: Array, information: Array, shared: Shared) -> tuple[Array, Array, Sums]:
    """The mean and variance of each θ given the answers, and the sums that `pool` needs."""
    prior = expected(people, shared)
    kept = 1 / (1 + shared["variance"] * information)  # the share of the prior's variance that the answers leave
    variance = shared["variance"] * kept
    move = variance * (pull - information * prior)
    weight, target = information * kept, (pull - information * shared["centre"]) * kept
    base, groups = np.stack([np.ones(len(prior)), np.log(people.answers)]), people.memberships
    cross = (base * weight) @ groups
    among = (groups.T @ (sparse.diags(weight) @ groups)).toarray()
    sums = {
        "gram": np.block([[(base * weight) @ base.T, cross], [cross.T, among]]),
        "moment": np.concatenate([base @ target, target @ groups]),
        "spread": np.array([move @ move, (1 - kept).sum()]),
    }
    return prior + move, variance, sums


def pool(shared: Shared, sums: Sums) -> Shared:
    gram, moment = sums["gram"], sums["moment"]
    base = np.linalg.inv(gram[:2, :2] + np.diag(BASE_PRECISION))
    cross = gram[2:, :2]
    by_group = _shrunk(gram[2:, 2:] - cross @ base @ cross.T, moment[2:] - cross @ base @ moment[:2])
    return {"effects": np.concatenate([base @ (moment[:2] - by_group @ cross), by_group])}


def _shrunk(gram: Array, moment: Array) -> Array:
    """Ridge regression, with the penalty that has the highest marginal likelihood."""
    sizes, directions = np.linalg.eigh(gram)
    along = moment @ directions
    growth = 1 + GROUP_VARIANCES[:, None] * sizes.clip(0)
    gains = GROUP_VARIANCES[:, None] / growth
    best = (gains * along**2 - np.log(growth)).sum(axis=1).argmax()
    return directions @ (gains[best] * along)
