"""The days that count, for rows and for date partitions."""

import calendar
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from pyspark.sql import Column
from pyspark.sql import functions as F

from crowdqa_spark.settings import Settings

TIME_COLUMNS = {"answers": "answered_at", "installs": "event_at"}
Days = tuple[date | None, date | None]  # the first and the last; None leaves that side open

_FOREVER = 1e12  # seconds
_DATE_KEY = re.compile(r"dt|ds|day|month|((answer|answered|event|log|partition|created)_?)?date|(answer|event)_?day")
_DATE_VALUE = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d)(?:[T -].*|\d\d)?)?)?")


def limits(table: str, settings: Settings) -> Days:
    """An app installed long ago is still there, so `window.days` holds for answers only."""
    window = settings.window
    if table == "answers" and window.as_of and window.days:
        return date.fromordinal(max(window.as_of.toordinal() - window.days + 1, 2)), window.as_of
    return None, window.as_of if table in TIME_COLUMNS else None


def in_window(time: Column, settings: Settings, table: str = "answers") -> Column:
    """True for a time inside the window, for no time, and for any time when there is no window."""
    start, end = _instants(limits(table, settings), settings.window.timezone)
    if not start and not end:
        return F.lit(True)
    # `time` is used once: Spark computes a repeated expression ahead of earlier filters, on the rows that they drop.
    first, beyond = F.lit(start.timestamp() if start else -_FOREVER), F.lit(end.timestamp() if end else _FOREVER)
    return F.coalesce(F.width_bucket(F.unix_seconds(time), first, beyond, F.lit(1)) == 1, F.lit(True))


def widened(days: Days, zone: tzinfo) -> Days:
    """The dates of the partitions that may hold these days' rows, whether they were cut in this zone or in UTC."""
    (first, last), (start, end) = days, _instants(days, zone)
    return (
        min(first, start.astimezone(UTC).date()) if first and start else None,
        max(last, (end - timedelta(seconds=1)).astimezone(UTC).date()) if last and end else None,
    )


def is_date_key(key: str) -> bool:
    return key.lower() == "year" or bool(_DATE_KEY.fullmatch(key.lower()))


def overlaps(partition: Mapping[str, str], days: Days) -> bool:
    """A partition that gives no date overlaps any days."""
    span = _span({key.lower(): value for key, value in partition.items()})
    return span is None or (span[1] >= (days[0] or date.min) and span[0] <= (days[1] or date.max))


def _span(partition: Mapping[str, str]) -> tuple[date, date] | None:
    dated = [
        found.groups()
        for key, value in partition.items()
        if _DATE_KEY.fullmatch(key) and (found := _DATE_VALUE.fullmatch(value)) and found[2]
    ]
    apart = (partition.get("year"), partition.get("month"), partition.get("day"))
    year, month, day = max(dated, key=lambda parts: bool(parts[2]), default=apart)
    try:
        if not year or len(year) != 4:
            return None
        if not month:
            return date(int(year), 1, 1), date(int(year), 12, 31)
        first = date(int(year), int(month), int(day or 1))
        return first, first if day else first.replace(day=calendar.monthrange(first.year, first.month)[1])
    except ValueError:
        return None


def _instants(days: Days, zone: tzinfo) -> tuple[datetime | None, datetime | None]:
    first, last = days
    return (
        datetime.combine(first, time(), zone) if first else None,
        datetime.combine(last + timedelta(days=1), time(), zone) if last and last < date.max else None,
    )
