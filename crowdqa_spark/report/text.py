"""Numbers and users' text as the page words them. Escaping is left to the templates and to the charts' XML."""

import re
from collections.abc import Sequence
from typing import Any

NOTHING = "–"
LONGEST_LABEL = 48
# Controls and lone surrogates are not legal in XML or UTF-8, and direction overrides reorder the text nearby.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def label(value: object, longest: int = LONGEST_LABEL) -> str:
    """Printable and short. The cut is in the middle, since long ids tend to differ at one end."""
    text = NOTHING if value is None else str(value)
    if len(text) > longest:
        tail = longest // 3
        text = f"{text[: longest - tail - 1]}…{text[-tail:]}"
    return _UNPRINTABLE.sub(lambda found: " " if found[0] in "\t\r\n" else "\ufffd", text)


def number(value: float | None, decimals: int = 0) -> str:
    return NOTHING if value is None else f"{value:,.{decimals}f}"


def percent(share: float | None) -> str:
    """Never rounds to all or to none."""
    if share is None:
        return NOTHING
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def interval(row: dict[str, Any]) -> str:
    return f"{percent(row['accuracy_low'])} to {percent(row['accuracy_high'])}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def excerpt(shown: int, total: int, table: str) -> str:
    return f"Showing {shown:,} of {total:,} rows; the table {table} has them all." if shown < total else ""


def day_of(run_id: str) -> str:
    return run_id.partition("_")[0]
