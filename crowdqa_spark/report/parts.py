"""What the page is made of. Sections build these, and only the templates turn them into HTML."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup


@dataclass(frozen=True)
class Card:
    question: str
    answer: str
    details: Sequence[str]
    warns: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    legend: Sequence[tuple[str, str]] = ()  # each line's name and style
    note: str = ""


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # in small print, below
    share: float | None = None  # shades the cell


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    text_columns: int = 1  # how many columns hold words; the figures come after them
    wide: bool = False


@dataclass(frozen=True)
class Folded:
    """Parts that open on a click."""

    summary: str
    parts: Sequence[Chart | Table]


Part = Chart | Table | Folded


@dataclass(frozen=True)
class Section:
    title: str
    intro: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class LeftOut:
    title: str
    why: str


NEEDS_KEYS = "Give --questions with a correct_choice column, for questions that have answers."
