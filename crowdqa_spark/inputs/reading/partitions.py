"""Which date partitions, of a folder or of a catalog table, may hold the rows of some days."""

import calendar
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta, tzinfo
from functools import reduce
from operator import and_

from pyspark.sql import Column
from pyspark.sql import functions as F

from crowdqa_spark.inputs.reading.window import Days

ANYWHERE = timedelta(hours=-12), timedelta(hours=14)  # the zones' offsets from UTC
IN_UTC = timedelta(), timedelta()
_DATE_KEY = re.compile(r"dt|ds|day|month|((answer|answered|event|log|partition|created)_?)?date|(answer|event)_?day")
_DATE_VALUE = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d)(?:[T -].*|\d\d)?)?)?")


def widened(days: Days, zone: tzinfo, offsets: tuple[timedelta, timedelta] = ANYWHERE) -> Days:
    """The dates that these days of `zone` touch between two offsets. Nothing says where partitions were cut."""
    first, last = days
    return (
        _date_at(offsets[0], datetime.combine(first, time.min, zone)) if first else None,
        _date_at(offsets[1], datetime.combine(last, time.max, zone)) if last else None,
    )


def _date_at(offset: timedelta, moment: datetime) -> date | None:
    try:
        return (moment + (offset - (moment.utcoffset() or timedelta()))).date()
    except OverflowError:  # beyond the calendar, so that side is open
        return None


def is_date_key(key: str) -> bool:
    return key.lower() == "year" or bool(_DATE_KEY.fullmatch(key.lower()))


def folder_overlaps(partition: Mapping[str, str], days: Days) -> bool:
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


def table_overlaps(keys: Mapping[str, Column], days: Days) -> Column:
    """`folder_overlaps` for Spark to prune by. Leading digits of yyyymmdd are compared, so a month can overlap."""
    stamps = [F.regexp_extract(F.translate(key, "-", ""), r"^\d{6}(\d\d)?", 0) for key in keys.values()]
    if "year" in keys:
        parts = ["month", "day"] if "month" in keys else []
        joined = F.concat_ws("", keys["year"], *(F.lpad(keys[part], 2, "0") for part in parts if part in keys))
        stamps.append(F.regexp_extract(joined, r"^\d{4}(\d\d){0,2}$", 0))
    first, last = (F.lit(day.strftime("%Y%m%d") if day else end) for day, end in zip(days, ("0", "9"), strict=True))
    inside = (stamp.isNull() | stamp.between(F.left(first, F.length(stamp)), last) for stamp in stamps)
    return reduce(and_, inside, F.lit(True))
