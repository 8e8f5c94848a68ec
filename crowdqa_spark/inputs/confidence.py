"""From the log's confidence values to `sureness`: one scale from 0 to SUREST, whatever the number of grades."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pyspark.sql import Column
from pyspark.sql import functions as F

from crowdqa_spark.engine.block import SUREST
from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import look_up

LABELS = ("no idea", "guessing", "certain")
MIDDLE = SUREST // 2
MOST_GRADES = 200  # past this many distinct values, the scale is continuous


@dataclass(frozen=True)
class Scale:
    sureness: Column | None = None
    problem: str | None = None  # why there is no sureness, and the mend


def label_index(sureness: Column) -> Column:
    """The nearest of the three labels."""
    return F.when(sureness > SUREST * 3 // 4, 2).when(sureness < SUREST // 4, 0).otherwise(1)


def by_sureness(sureness: Column, values: Sequence[float]) -> Column:
    """Values given for the three labels, with the grades between them on straight lines."""
    return _interpolate(sureness, [0, MIDDLE, SUREST], values)


def read_scale(values: list[str], order: list[str] | None, source: str) -> Scale:
    """`values` are the log's distinct confidence values as text, or more than MOST_GRADES of them."""
    stated = [value for value in values if _plain(value)]
    if not stated:
        return Scale(problem=f"{source} has no confidence. Add that column, or name it in answers.columns.confidence.")
    grades = [_plain(grade) for grade in order or LABELS]
    if len(set(grades)) < len(grades):
        raise Refusal("answers.confidence_order names a value twice. List each once, from least to most sure.")
    steps = [SUREST * rank / (len(grades) - 1) for rank in range(len(grades))]
    confidence = F.col("confidence").cast("string")
    strangers = sorted(value for value in stated if _plain(value) not in grades)
    if not strangers and len(values) <= MOST_GRADES:
        sureness = look_up(confidence, {value: steps[grades.index(_plain(value))] for value in stated})
        return Scale(_whole(sureness))
    if order is None:
        return Scale(
            problem=f"The confidence in {source} has values like {', '.join(strangers[:5])}, whose order is unknown. "
            "Give them from least to most sure, as in --set 'answers.confidence_order=[3,2,1]', or the two ends of a "
            "continuous scale."
        )
    marks = [_number(grade) for grade in grades]
    in_order = all(a < b for a, b in pairwise(marks)) or all(a > b for a, b in pairwise(marks))
    outside = [value for value in strangers if not (in_order and min(marks) <= _number(value) <= max(marks))]
    if outside:
        raise Refusal(f"{source} has confidence {outside[0]!r}, which answers.confidence_order does not cover. Add it.")
    number = F.nanvl(F.expr("try_cast(confidence AS double)"), F.lit(None))
    points = sorted(zip(marks, steps, strict=True))
    return Scale(_whole(_interpolate(number, *zip(*points, strict=True))))


def _whole(sureness: Column) -> Column:
    return F.coalesce(F.floor(sureness + 0.5), F.lit(MIDDLE)).cast("tinyint")


def _interpolate(x: Column, xs: Sequence[float], ys: Sequence[float]) -> Column:
    line = F.when(x >= xs[-1], float(ys[-1]))
    for (x0, y0), (x1, y1) in reversed(list(pairwise(zip(xs, ys, strict=True)))):
        line = line.when(x >= x0, y0 + (x - x0) * ((y1 - y0) / (x1 - x0)))
    return line.when(x < xs[0], float(ys[0]))


def _plain(value: str) -> str:
    text = re.sub(r"[\s_]+|(?<=[a-z])-(?=[a-z])", " ", value.lower()).strip()
    number = _number(text)
    return "" if text == "nan" else text if number != number else repr(number)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")
