"""What an alternating method gives the engine: steps that are pure functions on arrays.

Every round is `participant_step` on each participant block, `question_step` on each question block, then `pool` on the
sums of both. Round 0 opens the fit, with no state and no evidence.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from crowdqa_spark.engine.block import Array, Block, Facts, People

# Small named arrays, whose size does not follow the log's.
Sums = dict[str, Array]
Shared = dict[str, Array]


@dataclass(frozen=True)
class ParticipantStep:
    weights: Array  # (participants, any width): all that the question step needs to know of each
    state: Any = None  # handed back next round
    sums: Sums = field(default_factory=dict)


@dataclass(frozen=True)
class QuestionStep:
    scores: Array  # per cell; each question's sum to 1
    evidence: Array  # (participants, any width): added up over the blocks for the next participant step
    state: Any = None  # handed back next round
    sums: Sums = field(default_factory=dict)


class Model(ABC):
    """Models travel to the executors, so their modules import nothing beyond NumPy, SciPy and PyArrow."""

    # A round's change: the largest move of any score, or the mean over questions of each one's largest move.
    change: ClassVar[Literal["largest", "mean"]] = "mean"
    tolerance: ClassVar[float] = 1e-4
    learns_from_keys: ClassVar[bool] = False
    needs_keys: ClassVar[bool] = False  # it has nothing else to learn from, so `fit.learn_from_keys` does not apply

    def tolerance_for(self, facts: Facts) -> float:
        """The change below which a fit has converged, unless `fit.tolerance` says otherwise."""
        return self.tolerance

    def start(self, facts: Facts) -> Shared:
        """The values that all blocks share in round 0."""
        return {}

    @abstractmethod
    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        """Weigh participants by the evidence of the last question step."""

    @abstractmethod
    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        """Score every cell, given the weights of the block's participants."""

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        """The next round's shared values, from this round's sums over all blocks of both kinds."""
        return shared

    def may_stop(self, shared: Shared) -> bool:
        """False while a small change does not mean that the fit is finished."""
        return True

    @abstractmethod
    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        """Each participant's `weight`, and `skill`, `skill_low` and `skill_high` where the model has them."""

    @abstractmethod
    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        """Weights for participants that a finished fit never saw."""

    def score(self, block: Block, weights: Array, shared: Shared) -> Array:
        """Score new questions with a finished fit's weights and shared values."""
        return self.question_step(block, weights, None, shared).scores

    def explain(self, shared: Shared) -> str | None:
        """What the model decided from the data, and why, in a sentence."""
        return None

    def tabulate(self, block: Block, state: Any) -> dict[str, Array] | None:
        """Columns to publish in place of verdicts, among them `question` and `slot`, which come out as ids."""
        return None
