"""The days that count, and the rows that fall in them."""

from datetime import date, datetime, time, timedelta, tzinfo

from pyspark.sql import Column
from pyspark.sql import functions as F

from crowdqa_spark.settings import Settings

TIME_COLUMNS = {"answers": "answered_at", "installs": "event_at"}
Days = tuple[date | None, date | None]  # the first and the last; None leaves that side open

_FOREVER = 1e12  # seconds


def limits(table: str, settings: Settings) -> Days:
    """An app installed long ago is still there, so `window.days` holds for answers only."""
    window = settings.window
    if table == "answers" and window.as_of and window.days:
        return date.fromordinal(max(window.as_of.toordinal() - window.days + 1, 2)), window.as_of
    return None, window.as_of if table in TIME_COLUMNS else None


def in_window(time: Column, settings: Settings, table: str = "answers", untimed: bool = True) -> Column:
    """True for a time inside the window, and for any time when there is no window. No time gives `untimed`."""
    start, end = _instants(limits(table, settings), settings.window.timezone)
    if not start and not end:
        return F.lit(True)
    # `time` is used once: Spark computes a repeated expression ahead of earlier filters, on the rows that they drop.
    first, beyond = F.lit(start.timestamp() if start else -_FOREVER), F.lit(end.timestamp() if end else _FOREVER)
    return F.coalesce(F.width_bucket(F.unix_seconds(time), first, beyond, F.lit(1)) == 1, F.lit(untimed))


def _instants(days: Days, zone: tzinfo) -> tuple[datetime | None, datetime | None]:
    first, last = days
    return (
        datetime.combine(first, time(), zone) if first else None,
        datetime.combine(last + timedelta(days=1), time(), zone) if last and last < date.max else None,
    )
