"""Rewrites the ways that tools and people spell a time as ISO 8601. Executors run it, so it imports no package."""

import re
from collections.abc import Iterable
from datetime import datetime

NO_TIME = ("NA", "N/A", "n/a", "NaT", "None", "null", "NULL", "\\N", "-", "0000-00-00", "0000-00-00 00:00:00")

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
# CST and CDT are taken as American, as Mechanical Turk means them. IST and BST each name several zones.
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_CLOCK = re.compile(
    r"(?:T|\bAT )?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[AP])\.?M\.?)?"
    r"\s*(?:(?:GMT|UTC)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?|(?P<zone>[A-Z]+))?"
)
_WEEKDAY = re.compile(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*")
_YEAR_LAST = re.compile(r"(\d\d?)[/-](\d\d?)[/-](?:\d{4}|\d\d)\b")


def may_swap_day_and_month(text: str) -> bool:
    return bool(_YEAR_LAST.match(text))


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """Whether dates like 01/02/2024 put the day first, if some number above 12 shows it and none contradicts it."""
    pairs = [(int(found[1]), int(found[2])) for text in texts if (found := _YEAR_LAST.match(text))]
    shown = {first > 12 for first, second in pairs if max(first, second) > 12}
    return shown.pop() if len(shown) == 1 else None


def as_iso(text: str | None, day_first: bool | None) -> str | None:
    """With an offset only if the text gives a zone. None for text that is no time, or could be two."""
    if text is None:
        return None
    text = text.upper()
    clock = _CLOCK.search(text)
    try:
        moment = _day(_CLOCK.sub(" ", text, count=1).strip(), day_first)
        return _at_time(moment, clock).isoformat() + _offset(clock) if clock else moment.isoformat()
    except ValueError, KeyError:
        return None


def _day(text: str, day_first: bool | None) -> datetime:
    first, second, third = re.findall(r"[A-Z]+|\d+", re.sub(r"(?<=\d)(ST|ND|RD|TH)\b", "", _WEEKDAY.sub("", text)))
    if first.isdigit() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isalpha() or (day_first is False and may_swap_day_and_month(text)):
        month, day, year = first, second, third
    elif second.isalpha() or day_first or "." in text:  # dates with dots put the day first everywhere
        day, month, year = first, second, third
    else:
        raise ValueError(text)
    number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
    return datetime(int(year) + 2000 * (len(year) == 2), number, int(day))


def _at_time(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "P") if clock["half"] else int(clock["hour"])
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return day.replace(
        hour=hour, minute=int(clock["minute"]), second=int(clock["second"] or 0), microsecond=microsecond
    )


def _offset(clock: re.Match[str]) -> str:
    if clock["sign"]:
        return f"{clock['sign']}{int(clock['hours']):02}:{clock['minutes'] or '00'}"
    return f"{_ZONE_HOURS[clock['zone']]:+03}:00" if clock["zone"] else ""
