"""Spark's type for each of Arrow's."""

import pyarrow as pa
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type

_WIDER = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20)}


def spark_type(stored: pa.DataType) -> T.DataType | None:
    """None for a type that Spark cannot read, such as a time of day, so that such a column stops nothing."""
    if pa.types.is_dictionary(stored):
        return spark_type(stored.value_type)
    if pa.types.is_fixed_size_binary(stored):
        return T.BinaryType()
    if pa.types.is_string_view(stored):
        return T.StringType()
    if isinstance(stored, pa.BaseExtensionType):
        return spark_type(stored.storage_type)
    if pa.types.is_time(stored) or pa.types.is_duration(stored):
        return None
    try:
        return from_arrow_type(_WIDER.get(stored, stored), prefer_timestamp_ntz=True)
    except TypeError:
        return None
