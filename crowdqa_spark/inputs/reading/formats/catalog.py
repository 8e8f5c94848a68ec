"""A table of Spark's catalog as a sheet."""

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.expressions import quoted
from crowdqa_spark.inputs.reading.formats.frames import spark_sheet
from crowdqa_spark.inputs.reading.partitions import is_date_key, table_overlaps, widened
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Input, Sheet
from crowdqa_spark.inputs.reading.window import limits
from crowdqa_spark.redact import redact

PREFIX = "table:"


def open_table(spark: SparkSession, location: str, request: Request) -> Input:
    name, origin = location.removeprefix(PREFIX), redact(location)
    try:
        frame = spark.table(name)
        names = frame.columns
    except AnalysisException as error:
        cause = str(error).strip().splitlines()[0].partition(". ")[0]
        raise Refusal(redact(f"{location} cannot be read: {cause}. Check the name and Spark's catalog.")) from None

    def sheets(rows: DataFrame) -> list[Sheet]:
        return [spark_sheet(rows, origin, "catalog table", request)]

    days, keys = limits(request.table, request.settings), {}
    if any(days) and any(map(is_date_key, names)):
        partitions = [column.name for column in spark.catalog.listColumns(name) if column.isPartition]
        keys = {key.lower(): quoted(key).cast("string") for key in partitions if is_date_key(key)}
    if not keys:
        return Input(origin, sheets(frame))
    inside, near = table_overlaps(keys, days), table_overlaps(keys, widened(days, request.settings.window.timezone))
    return Input(origin, sheets(frame.where(inside)), neighbours=lambda: (sheets(frame.where(near & ~inside)), []))
