"""A show's size, and its dice. Every draw is a hash of the seed and of ids, so the partitioning changes nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pyspark.sql import Column
from pyspark.sql import functions as F
from scipy.optimize import brentq
from scipy.special import ndtr

ACTIVITY_SPREAD = 1.3  # of the logarithm of a participant's number of answers
_BITS = 2**40


@dataclass(frozen=True)
class Show:
    answers: int
    seed: int = 0
    per_question: float = 113
    per_participant: float = 5.75
    app_signal: float = 1
    phones: int = 500_000

    @property
    def questions(self) -> int:
        return max(round(self.answers / self.per_question), min(self.answers, 12))

    @property
    def participants(self) -> int:
        return sum(self.activity.values())

    @cached_property
    def activity(self) -> dict[int, int]:
        """How many participants give each number of answers: a log-normal, in bands, that adds up exactly."""
        sizes = np.unique(np.geomspace(1, min(self.questions, 400 * self.per_participant), 40).round())
        edges = np.log(np.sqrt(sizes[1:] * sizes[:-1]))

        def shares(centre: float) -> np.ndarray:
            return np.diff(ndtr((edges - centre) / ACTIVITY_SPREAD), prepend=0, append=1)

        mean = np.clip(self.per_participant, 1 + 1e-6, max(sizes[-1] / 2, 1 + 1e-6))
        centre = brentq(lambda centre: shares(centre) @ sizes - mean, -20, 20) if len(sizes) > 1 else 0
        counts = {
            int(size): int(share * self.answers / mean) for size, share in zip(sizes, shares(centre), strict=True)
        }
        counts[1] += self.answers - sum(size * count for size, count in counts.items())
        return {size: count for size, count in counts.items() if count}

    def pick(self, what: str, among: int, *ids: Column) -> Column:
        return F.pmod(F.xxhash64(F.lit(f"{self.seed} {what}"), *(part.cast("long") for part in ids)), F.lit(among))

    def uniform(self, what: str, *ids: Column) -> Column:
        return (self.pick(what, _BITS, *ids) + 0.5) / _BITS

    def bell(self, what: str, *ids: Column) -> Column:
        """A logistic draw with a standard deviation of 1."""
        return F.log(1 / self.uniform(what, *ids) - 1) * 0.5513
