"""A caller's Spark or pandas DataFrame as a sheet."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyspark
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.formats.arrow_types import spark_type
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Sheet, by_position, refuse_if_too_wide
from crowdqa_spark.inputs.reading.times import from_wall_clock
from crowdqa_spark.session import current_session


def sheet_of(frame: Any, request: Request) -> Sheet:
    origin = f"the {request.table} DataFrame"
    if isinstance(frame, pd.Series) and request.table == "questions":
        frame = pd.DataFrame({"question_id": frame.index, "correct_choice": frame.array})
    # Classic and Connect frames share no class in PySpark 3.5.
    if not (isinstance(frame, pd.DataFrame) or hasattr(frame, "sparkSession")):
        raise Refusal(f"{request.table} must be a Spark or pandas DataFrame, not {type(frame).__name__}.")
    refuse_if_too_wide(origin, len(frame.columns))
    if isinstance(frame, pd.DataFrame):
        return _from_pandas(frame, origin, request)
    return spark_sheet(frame, origin, "DataFrame", request)


def spark_sheet(frame: DataFrame, origin: str, file_format: str, request: Request) -> Sheet:
    rows = frame.count() if request.table == "answers" else 0  # only the answers size the work
    return Sheet(by_position(frame), frame.columns, origin, file_format, rows)


def _from_pandas(frame: pd.DataFrame, origin: str, request: Request) -> Sheet:
    named_index = any(name is not None and name not in frame.columns for name in frame.index.names)
    if named_index or (request.layout == "wide" and not isinstance(frame.index, pd.RangeIndex)):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.empty:
        raise Refusal(f"{origin} has no columns.")
    arrays = {f"c{position}": _to_arrow(values) for position, (_, values) in enumerate(frame.items())}
    # Times travel as integers: PySpark would read those with no zone in the session's or the machine's.
    times = {name: array.type for name, array in arrays.items() if pa.types.is_timestamp(array.type)}
    for name, stored in times.items():
        arrays[name] = arrays[name].cast(pa.timestamp("us", stored.tz), safe=False).cast(pa.int64())
    table = pa.table(arrays)
    schema = T.StructType(
        [T.StructField(name, spark_type(array.type) or T.NullType()) for name, array in arrays.items()]
    )
    data = table if pyspark.__version__ >= "4" else list(zip(*table.to_pydict().values(), strict=True))
    rows = current_session().createDataFrame(data, schema)
    for name, stored in times.items():
        instant = F.timestamp_micros(name)
        rows = rows.withColumn(
            name, instant if stored.tz else from_wall_clock(instant, request.settings.window.timezone)
        )
    return Sheet(rows, [str(name) for name in frame.columns], origin, "DataFrame", len(frame))


def _to_arrow(values: pd.Series) -> pa.Array:
    """Mixed or unusual values become text."""
    try:
        array = pa.array(values, from_pandas=True)
        if pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        if pa.types.is_unsigned_integer(array.type):
            array = array.cast(pa.int64())
        if spark_type(array.type) not in (None, T.NullType()):
            return array
    except pa.ArrowException, OverflowError:
        pass
    return pa.array(values.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
