"""DataFrame operations that PySpark lacks."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from crowdqa_spark.spark35 import mend_pickling

MOST_ROWS_TO_BROADCAST = 300_000

mend_pickling()  # here, since every way into the product imports this module before it builds a plan


def is_remote(thing: DataFrame | SparkSession) -> bool:
    """Whether it is Spark Connect's."""
    return type(thing).__module__.startswith("pyspark.sql.connect")


def schema_of(**types: T.DataType) -> T.StructType:
    return T.StructType([T.StructField(name, kind) for name, kind in types.items()])


def arrow_schema(schema: T.StructType) -> pa.Schema:
    # PySpark's versions differ in how they are told the zone.
    instant = pa.timestamp("us", "UTC")
    return pa.schema(
        {f.name: instant if f.dataType == T.TimestampType() else to_arrow_type(f.dataType) for f in schema}
    )


def union_all(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), frames)


def with_same_types(frames: list[DataFrame]) -> list[DataFrame]:
    """Turn into text each column whose type differs between the frames."""
    columns = {column for frame in frames for column in frame.dtypes}
    mixed = {name for name, count in Counter(name for name, _ in columns).items() if count > 1}
    return [
        frame.withColumns({name: frame[name].cast("string") for name in mixed & {*frame.columns}}) if mixed else frame
        for frame in frames
    ]


def beside_the_log(frame: DataFrame, rows: int) -> DataFrame:
    """A table to join the log with. If it is short, the log stays where it is."""
    return frame.hint("broadcast" if rows <= MOST_ROWS_TO_BROADCAST else "shuffle_hash")


def look_up(column: Column, table: Mapping[Any, Any]) -> Column:
    """The value that a small table holds for each row, or null. The table must not be empty."""
    return F.try_element_at(F.map_from_arrays(F.lit(list(table)), F.lit(list(table.values()))), column)


def one_row(frame: DataFrame, **aggregates: Column) -> dict[str, Any]:
    return frame.agg(*(column.alias(name) for name, column in aggregates.items())).collect()[0].asDict(recursive=True)


def small_table(spark: SparkSession, **columns: list[Any]) -> DataFrame:
    """A table of a few literal rows. `createDataFrame` would start a Python worker each time that it is read."""
    zipped = F.arrays_zip(*(F.lit(values).alias(name) for name, values in columns.items()))
    return spark.range(0, 1, 1, 1).select(F.inline(zipped))


def top_rows(frame: DataFrame, within: list[str], order: list[Column], rows: int) -> DataFrame:
    """The first rows of each group, with their `rank`."""
    rank = F.row_number().over(Window.partitionBy(*within).orderBy(*order))
    return frame.withColumn("rank", rank).where(F.col("rank") <= rows)
