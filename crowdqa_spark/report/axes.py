"""Axes with few, round ticks, so that their labels fit a phone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crowdqa_spark.report.text import label

MOST_TICKS = 6
LONGEST_TICK = 16


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[tuple[float, str]]
    low: float
    high: float
    logarithmic: bool = False

    def place(self, value: float | None) -> float | None:
        """None for a value that has no place on the axis."""
        if value is None or not math.isfinite(value) or (self.logarithmic and value <= 0):
            return None
        return math.log10(value) if self.logarithmic else value


def shares(title: str, values: Iterable[float] = (0, 1)) -> Axis:
    """Percentages over the range of the values."""
    values = list(values)
    low, high = math.floor(100 * min(values, default=0)), math.ceil(100 * max(values, default=1))
    low = max(0, min(low, high - 1))
    ticks = _round_ticks(low, max(high, low + 1))
    return _spanning(title, [(tick / 100, f"{tick}%") for tick in ticks])


def counts(title: str, values: Iterable[float]) -> Axis:
    ticks = _round_ticks(0, math.ceil(max([1, *values])))
    return _spanning(title, [(tick, short(tick)) for tick in ticks])


def logarithmic(title: str, values: Iterable[float | None]) -> Axis:
    powers = [math.log10(value) for value in values if value and 0 < value < math.inf] or [0]
    low = math.floor(min(powers))
    high = max(math.ceil(max(powers)), low + 1)
    step = math.ceil((high - low) / MOST_TICKS)
    ticks: list[tuple[float, str]] = [(power, short(10.0**power)) for power in range(low, high + 1, step)]
    if high - low <= 2:
        between = [factor * 10.0**power for power in range(low, high) for factor in (2, 5)]
        ticks += [(math.log10(value), short(value)) for value in between]
    return Axis(f"{title} (log)", ticks, low, high, logarithmic=True)


def named(title: str, names: Sequence[object], every: int = 1) -> Axis:
    """The names stand at 0, 1, 2 ..."""
    ticks = [(place, label(name, LONGEST_TICK)) for place, name in enumerate(names) if place % every == 0]
    return Axis(title, ticks, -0.5, len(names) - 0.5)


def short(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:g}" if value == 0 or value >= 0.001 else f"{value:.0e}".replace("e-0", "e-")


def _round_ticks(low: int, high: int) -> range:
    steps = (factor * 10**power for power in range(20) for factor in (1, 2, 5))
    step = next(step for step in steps if high - low <= step * (MOST_TICKS - 1))
    return range(low // step * step, high + step, step)


def _spanning(title: str, ticks: Sequence[tuple[float, str]]) -> Axis:
    return Axis(title, ticks, ticks[0][0], ticks[-1][0])
