"""The arrays that a model's steps work on.

A question block holds whole questions. A *cell* is one choice of one question, and an answer's *slot* says which of its
question's cells it went to. For `q0: a=X b=Y c=X` and `q1: a=Z`, where q0 offers X and Y, and q1 offers X, Y and Z:

    answer_starts  [0        3  4]        cell_starts  [0     2        5]
    participant    [0  1  2  0]           cell_class   [0  1  0  1  2]
    slot           [0  1  0  2]
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Confidence is a whole number from 0 to SUREST, which 2 to 7 evenly spaced grades divide exactly.
SUREST = 120
NO_KEY = -1


@dataclass(frozen=True)
class Chunk:
    """Neighbouring questions with the same number of choices, so that their cells reshape to (questions, width)."""

    questions: slice
    answers: slice
    cells: slice
    width: int


@dataclass(frozen=True)
class Block:
    """Questions in order of their number of choices, each with at least one answer."""

    answer_starts: Array
    cell_starts: Array
    participant: Array  # per answer: a row of the weights that the question step is given
    slot: Array  # per answer
    sureness: Array  # per answer: 0 to SUREST
    cell_class: Array  # per cell: which of the log's classes it is, if `Facts.classes` is not 0
    level: Array  # per question: 1 to `Facts.levels` in rising order, 0 where unknown
    key_slot: Array  # per question: NO_KEY where the key is unknown, or hidden from this fit
    participants: int
    topic: Array | None = None  # per question: 1 to `Facts.topics`, 0 where unknown

    @property
    def questions(self) -> int:
        return len(self.answer_starts) - 1

    @property
    def cells(self) -> int:
        return int(self.cell_starts[-1])

    @cached_property
    def votes(self) -> Array:
        return np.diff(self.answer_starts)

    @cached_property
    def widths(self) -> Array:
        return np.diff(self.cell_starts)

    @cached_property
    def cell(self) -> Array:
        """The cell of each answer."""
        return np.repeat(self.cell_starts[:-1], self.votes) + self.slot

    def chunks(self, answers: int) -> Iterator[Chunk]:
        """Cut the block into chunks of about this many answers, so that a step's temporaries fit the cache."""
        by_size = np.searchsorted(self.answer_starts, np.arange(0, self.answer_starts[-1], answers))
        by_width = np.flatnonzero(np.diff(self.widths)) + 1
        for first, last in pairwise(np.unique(np.concatenate([by_size, by_width, [self.questions]])).tolist()):
            yield Chunk(
                questions=slice(first, last),
                answers=slice(int(self.answer_starts[first]), int(self.answer_starts[last])),
                cells=slice(int(self.cell_starts[first]), int(self.cell_starts[last])),
                width=int(self.widths[first]),
            )


@dataclass(frozen=True)
class People:
    """A participant block: what is known of some participants before any fit."""

    answers: Array  # how many each gave, in the whole log
    memberships: Any  # a SciPy CSR matrix of weights, (participants, `Facts.groups`)


@dataclass(frozen=True)
class Facts:
    """What is true of the whole log, and so the same in every block."""

    answers: int
    questions: int
    classes: int  # the number of choices that the questions share, or 0 where each has its own
    levels: int
    groups: int
    has_confidence: bool
    topics: int = 0
