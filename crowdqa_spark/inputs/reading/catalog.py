"""A table of Spark's catalog as a sheet."""

from functools import reduce
from operator import and_

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.sheet import Request, Sheet, by_position, quoted
from crowdqa_spark.inputs.reading.window import Days, is_date_key
from crowdqa_spark.redact import redact

PREFIX = "table:"


def read_table(spark: SparkSession, location: str, request: Request, days: Days) -> Sheet:
    """Partitions dated outside `days` are left out."""
    name = location.removeprefix(PREFIX)
    try:
        frame = spark.table(name)
        names = frame.columns
    except AnalysisException as error:
        cause = str(error).strip().splitlines()[0].partition(". ")[0]
        raise Refusal(redact(f"{location} cannot be read: {cause}. Check the name and Spark's catalog.")) from None
    if any(days) and any(map(is_date_key, names)):
        keys = [column.name for column in spark.catalog.listColumns(name) if column.isPartition]
        frame = _within(frame, {key.lower(): quoted(key).cast("string") for key in keys if is_date_key(key)}, days)
    rows = frame.count() if request.table == "answers" else 0
    return Sheet(by_position(frame), names, redact(location), "catalog table", rows)


def _within(frame: DataFrame, keys: dict[str, Column], days: Days) -> DataFrame:
    """Compares the leading digits of yyyymmdd, so that a year or a month is kept if any of its days is."""
    stamps = [F.regexp_extract(F.translate(key, "-", ""), r"^\d{6}(\d\d)?", 0) for key in keys.values()]
    if "year" in keys:
        parts = ["month", "day"] if "month" in keys else []
        joined = F.concat_ws("", keys["year"], *(F.lpad(keys[part], 2, "0") for part in parts if part in keys))
        stamps.append(F.regexp_extract(joined, r"^\d{4}(\d\d){0,2}$", 0))
    first, last = (F.lit(day.strftime("%Y%m%d") if day else end) for day, end in zip(days, ("0", "9"), strict=True))
    inside = (stamp.isNull() | stamp.between(F.left(first, F.length(stamp)), last) for stamp in stamps)
    return frame.where(reduce(and_, inside, F.lit(True)))
