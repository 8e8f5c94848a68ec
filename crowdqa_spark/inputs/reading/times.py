"""Times of any type as instants. No expression here depends on the session's time zone or on ANSI mode."""

import re
from zoneinfo import ZoneInfo

from pyspark import cloudpickle
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.inputs.reading import spellings
from crowdqa_spark.inputs.reading.expressions import NUMBER, as_number

# Executors may lack what this package imports, so the code that they run travels with the task.
cloudpickle.register_pickle_by_value(spellings)

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[+-]\d\d(:?\d\d)?)?|[T ]\d\d:\d\d)?")
_PLAUSIBLE_SECONDS = (1e8, 4.2e9)  # 1973 to 2103
_SERIAL_DAYS = (30_000, 60_000)  # 1982 to 2064, as a spreadsheet counts days
_SERIAL_EPOCH = 25_569


def from_wall_clock(as_if_utc: Column, zone: ZoneInfo) -> Column:
    return as_if_utc if zone.key == "UTC" else F.to_utc_timestamp(as_if_utc, zone.key)


def from_nanoseconds(count: Column) -> Column:
    return F.timestamp_micros(F.call_function("div", count, F.lit(1000)))


def from_iso(text: Column, zone: ZoneInfo) -> Column:
    """Spark would read a time that names no zone in the session's, so such a time is given one."""
    length = F.octet_length(text)
    names_no_zone = F.length(F.btrim(F.substring(text, 12, 30), F.lit("0123456789:."))) == 0
    completed = F.concat(text, F.when(length == 10, "T00:00:00Z").when(length == 16, ":00Z").otherwise("Z"))
    local, zoned = from_wall_clock(F.try_to_timestamp(completed), zone), F.try_to_timestamp(text)
    starts_with_date = F.substring(text, 8, 1) == "-"  # Spark would put a bare time of day on today's date
    # The two commonest forms come first, because they can be told without reading the text.
    usual = F.when(length == 19, local).when((length > 19) & text.endswith("Z"), zoned)
    return usual.when(starts_with_date, F.when(names_no_zone, local).otherwise(zoned))


def from_epoch(number: Column, must_be_date: bool) -> Column:
    """Seconds, or their thousandths, millionths or billionths, told by size. Small numbers still give an order."""
    size = F.abs(number)
    micros = F.when(size < 1e11, number * 1e6).when(size < 1e14, number * 1e3).when(size < 1e17, number)
    micros = micros.when(size < 1e19, number / 1e3)
    if must_be_date:
        micros = F.when((micros / 1e6).between(*_PLAUSIBLE_SECONDS), micros)
    return F.timestamp_micros(F.rint(micros).cast("long"))


def from_text(text: Column, sample: list[str], zone: ZoneInfo, must_be_date: bool) -> Column:
    """The sample picks the reader, so that the two spellings that large logs use never leave the JVM."""
    if all(_ISO.fullmatch(value) for value in sample):
        return from_iso(text, zone)
    if all(re.match(NUMBER, value) for value in sample):
        if all(_SERIAL_DAYS[0] < float(value) < _SERIAL_DAYS[1] for value in sample):
            seconds = F.rint((as_number(text) - _SERIAL_EPOCH) * 86_400)
            return from_wall_clock(from_epoch(seconds, must_be_date), zone)
        return from_epoch(as_number(text), must_be_date)
    day_first, as_iso = spellings.day_comes_first(sample), spellings.as_iso
    return from_iso(F.udf(lambda value: as_iso(value, day_first), "string", useArrow=False)(text), zone)


def from_typed(value: Column, stored: T.DataType, zone: ZoneInfo, must_be_date: bool) -> Column:
    if isinstance(stored, T.TimestampNTZType | T.DateType):
        since_epoch = value.cast("timestamp_ntz") - F.lit("1970-01-01").cast("timestamp_ntz")
        return from_wall_clock(F.timestamp_seconds(since_epoch.cast("decimal(18,6)")), zone)
    if isinstance(stored, T.NumericType):
        return from_epoch(value.cast("double"), must_be_date)
    return value if isinstance(stored, T.TimestampType) else F.lit(None).cast("timestamp")
