"""A run's manifest and small tables, with the lookups that several sections share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crowdqa_spark.ordering import natural
from crowdqa_spark.publish.layout import Manifest
from crowdqa_spark.report.text import excerpt

Row = dict[str, Any]

MOST_LEVELS = 20
BASELINE = "mv"
STATUSES = ("decided", "tied", "unanswered")
TOP_BIN = 9  # scores of 0.9 or more
_GIVE_PROBABILITIES = ("auto", "ds", "expert", "targeted")


@dataclass(frozen=True)
class Results:
    manifest: Manifest
    shown: dict[str, list[Row]]

    @property
    def lead(self) -> str:
        return self.manifest["lead_method"]

    def rows(self, table: str, **equal: object) -> list[Row]:
        rows = list(self.shown.get(table) or [])
        for column, value in equal.items():
            rows = [row for row in rows if row[column] == value]
        return rows

    def verdicts(self, method: str | None = None, **equal: object) -> int:
        """How many a method gave, by default the lead method."""
        return sum(row["questions"] for row in self.rows("score_bands", method=method or self.lead, **equal))

    def total(self, table: str) -> int:
        return self.manifest["tables"].get(table, 0)

    def excerpt(self, table: str, shown: int) -> str:
        return excerpt(shown, self.total(table), table)

    @cached_property
    def ranking(self) -> list[Row]:
        """Each method's success over all keyed questions, best first, and the lead method first among equals."""
        overall = self.rows("accuracy", level=None)
        return sorted(overall, key=lambda row: (-row["correct"], row["method"] != self.lead, row["method"]))

    @cached_property
    def keys_by_level(self) -> dict[Any, int]:
        return {row["level"]: row["questions"] for row in self.rows("accuracy") if row["level"] is not None}

    @cached_property
    def levels(self) -> list[Any]:
        """The levels that the figures of success show."""
        return largest_levels(self.keys_by_level)


def largest_levels(questions: dict[Any, int]) -> list[Any]:
    largest = sorted(questions, key=lambda level: (-questions[level], natural(level)))[:MOST_LEVELS]
    return sorted(largest, key=natural)


def levels_left_out(questions: dict[Any, int]) -> str:
    if len(questions) <= MOST_LEVELS:
        return ""
    return f"Showing the {MOST_LEVELS} levels with most questions, of {len(questions):,}."


def gives_probability(method: str) -> bool:
    return method in _GIVE_PROBABILITIES


def score_name(method: str) -> str:
    return "probability" if gives_probability(method) else "vote share"
