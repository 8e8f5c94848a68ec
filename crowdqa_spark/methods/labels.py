"""A block whose questions share their classes, as sparse matrices. Tables are (classes, questions)."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from crowdqa_spark.engine.block import NO_KEY, Array, Block

LONG_SUM = 2000  # float32 is too coarse to add up more answers to one question than this


class Labels:
    def __init__(self, block: Block, classes: int) -> None:
        self.block, self.classes = block, classes
        # The usual case, where slots are classes and a table is the block's cells transposed.
        self._regular = block.cells == block.questions * classes and bool(
            (block.cell_class.reshape(-1, classes) == np.arange(classes)).all()
        )
        self.given = block.slot if self._regular else block.cell_class[block.cell]
        self._ones = np.ones(len(self.given), np.float32)
        self._precision = np.float64 if block.votes.max() > LONG_SUM else np.float32

    def votes(self, weight: Array | None = None) -> Array:
        """Each question's votes for each class, with a weight for each answer."""
        values = (self._ones if weight is None else weight).astype(self._precision, copy=False)
        return _transposed(self._matrix(self.given.astype(np.int32), self.classes, values).toarray())

    def add_up(self, tables: Array, weight: Array | None = None) -> Array:
        """Σ tables[p, c, :] over each question's answers (p, c). With one row for each p, that row serves every c."""
        rows = tables.reshape(-1, tables.shape[2]).astype(self._precision, copy=False)
        return _transposed(self._answers(tables.shape[1], weight) @ rows)

    def collect(self, table: Array, by_class: bool) -> Array:
        """For each participant, Σ table[:, q] over their questions: all together, or apart by the class they gave."""
        sums = self._answers(self.classes if by_class else 1).T @ _transposed(table.astype(np.float32, copy=False))
        return sums.reshape(self.block.participants, -1)

    def at_answers(self, table: Array) -> Array:
        """Each answer's own entry."""
        return self.to_cells(table).take(self.block.cell)

    def restrict(self, table: Array, nothing: Any) -> Array:
        """Put `nothing` where a class is not on offer, or is not the question's key."""
        return table if self._allowed is None else np.where(self._allowed, table, nothing)

    def to_cells(self, table: Array) -> Array:
        return (table.T.ravel() if self._regular else table[self._cells]).astype(np.float32, copy=False)

    @cached_property
    def _allowed(self) -> Array | None:
        block = self.block
        keyed = np.flatnonzero(block.key_slot != NO_KEY)
        if self._regular and not len(keyed):
            return None
        allowed = np.full((self.classes, block.questions), self._regular)
        if not self._regular:
            allowed[self._cells] = True
        allowed[:, keyed] = False
        allowed[block.cell_class[block.cell_starts[keyed] + block.key_slot[keyed]], keyed] = True
        return allowed

    @cached_property
    def _cells(self) -> tuple[Array, Array]:
        return self.block.cell_class, np.repeat(np.arange(self.block.questions), self.block.widths)

    @cached_property
    def _by_class(self) -> Array:
        column = self.block.participant * np.int32(self.classes)
        column += self.given
        return column

    def _answers(self, rows: int, weight: Array | None = None) -> Any:
        """From questions to `rows` columns for each participant: one, or one for each class."""
        column = self._by_class if rows > 1 else self.block.participant
        return self._matrix(column, self.block.participants * rows, self._ones if weight is None else weight)

    def _matrix(self, column: Array, columns: int, values: Array) -> Any:
        starts = self.block.answer_starts.astype(column.dtype)  # SciPy would copy both to the wider type
        return sparse.csr_array((values, column, starts), (self.block.questions, columns))


def _transposed(table: Array) -> Array:
    return np.ascontiguousarray(table.T)
