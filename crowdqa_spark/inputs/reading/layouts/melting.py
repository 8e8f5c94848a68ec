"""From one column for each answer to one row for each."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.expressions import as_text, text_array
from crowdqa_spark.inputs.reading.names import listed
from crowdqa_spark.inputs.reading.sheet import Sheet


def melt(sheet: Sheet, labels: Mapping[int, str], kept: dict[str, Column]) -> DataFrame:
    """`kept`, `label` and `choice` for each filled cell at these positions. A broken record gives one row."""
    if not labels:
        raise Refusal(f"{sheet.origin} has no column of answers. Its columns are {listed(sheet.names)}.")
    if sheet.cell_count:
        cells, names = F.col("cells"), [labels.get(position) for position in range(sheet.cell_count)]
    else:
        cells, names = _array_of(sheet, list(labels)), list(labels.values())
    # Everything else is taken out of the record first, or each row would carry a copy of all its cells.
    records = sheet.select(kept | {"cells": cells if sheet.broken is None else F.when(sheet.broken.isNull(), cells)})
    others = [name for name in records.columns if name != "cells"]
    rows = records.select(*others, F.posexplode_outer("cells").alias("position", "choice"))
    rows = rows.withColumn("label", F.get(text_array(names), "position"))
    is_answer = F.col("label").isNotNull() & (F.trim(F.col("choice").cast("string")) != "")
    return rows.where(is_answer if sheet.broken is None else is_answer | F.col("detail").isNotNull()).drop("position")


def own_columns(sheet: Sheet, taken: Mapping[str, str]) -> dict[int, str]:
    """The columns with no other role. The row numbers that pandas saves are not among them."""
    roles = {*taken.values(), *filter(None, sheet.partitions), "Unnamed: 0", "__index_level_0__"}
    return {position: name for position, name in enumerate(sheet.names) if name not in roles and (name or position)}


def _array_of(sheet: Sheet, positions: list[int]) -> Column:
    stored = {field.name: field.dataType for field in sheet.frame.schema}
    types = {f"c{position}": stored[f"c{position}"] for position in positions}
    kinds = set(types.values()) - {T.NullType()}
    if len(kinds) <= 1 or all(isinstance(kind, T.NumericType) for kind in kinds):
        return F.expr(f"array({', '.join(types)})")  # one call to the JVM, however many columns
    return F.array(*(as_text(F.col(name), kind) for name, kind in types.items()))
