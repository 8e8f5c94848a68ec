"""From the log's confidence values to `sureness`: one scale from 0 to SUREST, whatever the number of grades."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F

from crowdqa_spark.engine.block import SUREST, Array
from crowdqa_spark.engine.codes import NULL, Coded
from crowdqa_spark.errors import Refusal

LABELS = ("no idea", "guessing", "certain")
MIDDLE = SUREST // 2
EXAMPLES = 5


@dataclass(frozen=True)
class Reading:
    """What a scale made of some rows' confidence."""

    stated: int = 0
    missing: int = 0
    strangers: tuple[str, ...] = ()  # the first few values that it does not cover


@dataclass(frozen=True)
class Scale:
    """Grades from least to most sure. Where they are numbers in order, it covers the numbers between them too."""

    grades: tuple[str | float | None, ...]
    is_default: bool

    @classmethod
    def of(cls, order: list[str] | None) -> Scale:
        grades = tuple(map(_plain, order or LABELS))
        if len(set(grades)) < len(grades):
            raise Refusal("answers.confidence_order names a value twice. List each once, from least to most sure.")
        return cls(grades, is_default=order is None)

    def read(self, confidence: Coded, usable: Any) -> tuple[Array, Reading]:
        """Each row's sureness, and a reading of the `usable` rows."""
        texts = confidence.values.cast(pa.string())
        values = list(map(_plain, texts.to_pylist()))
        sureness, blank = self._sureness(values), np.array([value is None for value in values], bool)
        codes = confidence.codes[usable]
        uses = np.bincount(codes - NULL, minlength=len(values) + 1)[1:]
        strangers = texts.filter(np.isnan(sureness) & ~blank & (uses > 0)).sort()[:EXAMPLES]
        stated = int(uses[~blank].sum())
        whole = np.nan_to_num(np.floor(sureness + 0.5), nan=MIDDLE).astype(np.int8)
        return confidence.spread(whole, MIDDLE), Reading(stated, len(codes) - stated, tuple(strangers.to_pylist()))

    def problem(self, readings: list[Reading], source: str) -> str | None:
        """Why the log has no sureness, and the mend."""
        if not any(reading.stated for reading in readings):
            return f"{source} has no confidence. Add that column, or name it in answers.columns.confidence."
        strangers = sorted({value for reading in readings for value in reading.strangers})[:EXAMPLES]
        if not strangers:
            return None
        if not self.is_default:
            raise Refusal(
                f"{source} has confidence {strangers[0]!r}, which answers.confidence_order does not cover. Add it."
            )
        return (
            f"The confidence in {source} has values like {', '.join(strangers)}, whose order is unknown. "
            "Give them from least to most sure, or the two ends of a continuous scale, as in "
            "--set 'answers.confidence_order=[LEAST,...,MOST]'."
        )

    def _sureness(self, values: list[str | float | None]) -> Array:
        """NaN for a value that the scale does not cover."""
        steps, marks = np.linspace(0, SUREST, len(self.grades)), _numbers(self.grades)
        if (np.diff(marks) > 0).all() or (np.diff(marks) < 0).all():
            rising = np.argsort(marks)
            return np.interp(_numbers(values), marks[rising], steps[rising], np.nan, np.nan)
        step_of = dict(zip(self.grades, steps, strict=True))
        return np.array([step_of.get(value, np.nan) for value in values], float)


def label_index(sureness: Column) -> Column:
    """The nearest of the three labels."""
    return F.when(sureness > SUREST * 3 // 4, 2).when(sureness < SUREST // 4, 0).otherwise(1)


def by_sureness(sureness: Column, values: Sequence[float]) -> Column:
    """Values given for the three labels, with the grades between them on straight lines."""
    line = F.when(sureness >= SUREST, float(values[-1]))
    for (x0, y0), (x1, y1) in reversed(list(pairwise(zip((0, MIDDLE, SUREST), values, strict=True)))):
        line = line.when(sureness >= x0, y0 + (sureness - x0) * ((y1 - y0) / (x1 - x0)))
    return line


def _plain(value: str) -> str | float | None:
    """A number, or text without its case and separators. None for a blank."""
    try:
        number = float(value)
    except ValueError:
        return re.sub(r"[\s_]+|(?<=[a-z])-(?=[a-z])", " ", value.lower()).strip() or None
    return None if math.isnan(number) else number


def _numbers(values: Sequence[str | float | None]) -> Array:
    return np.array([value if isinstance(value, float) else np.nan for value in values])
