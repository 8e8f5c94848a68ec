"""Small Spark expressions that behave the same on every version, in ANSI mode or not."""

import json

import pyspark
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def quoted(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")


def with_columns(frame: DataFrame, changed: dict[str, Column]) -> DataFrame:
    """Spark Connect fails on a `withColumns` that changes nothing."""
    return frame.withColumns(changed) if changed else frame


def text_array(values: list[str | None] | list[str]) -> Column:
    """A constant array. `lit` would make one call to the JVM for each element."""
    return F.from_json(F.lit(json.dumps(values)), "array<string>")


def as_number(text: Column) -> Column:
    """Null for text that is no number."""
    if pyspark.__version__ >= "4":
        return text.try_cast("double")
    return F.when(text.rlike(NUMBER), text.cast("double"))


def as_text(value: Column, stored: T.DataType) -> Column:
    """1.0 becomes `1`, so that a column which pandas turned into floats agrees with its neighbours."""
    if isinstance(stored, T.FloatType | T.DoubleType):
        return F.when(is_whole(value), value.cast("long").cast("string")).otherwise(value.cast("string"))
    return value.cast("string")


def is_text(field: T.StructField) -> bool:
    return field.dataType.typeName() in ("string", "char", "varchar", "binary")


def is_whole(number: Column) -> Column:
    return (number % 1 == 0) & (F.abs(number) < 2**63 - 1)
