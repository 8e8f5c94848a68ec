"""Settles broken records, lists, surrounding space and blanks, before values get their types."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.expressions import is_text, quoted, with_columns
from crowdqa_spark.inputs.reading.failures import refuse_lazily
from crowdqa_spark.inputs.source import Reason

SPACE = " \t\r\n\u00a0\u200b\ufeff"
BLANK = ("", "NaN", "nan")


def clean(rows: DataFrame, origin: str, columns: dict[str, str], table: str) -> DataFrame:
    """`columns` gives the input's name for each of the product's."""
    rows = _unwrap_lists(_settle_broken(rows, table), origin, columns, table)
    # Two steps, because Spark would otherwise trim a value once for each use of it.
    return _change(_change(rows, _trimmed), _without_blanks)


def _settle_broken(rows: DataFrame, table: str) -> DataFrame:
    if "detail" not in rows.columns:
        return rows
    detail = F.col("detail")
    if table != "answers":
        refusal = refuse_lazily("A record is broken: ", detail, "\nMend or remove that record.")
        return rows.where(F.when(detail.isNull(), True).otherwise(refusal)).drop("detail")
    known = F.col("reason") if "reason" in rows.columns else F.lit(None)
    return rows.withColumn("reason", F.when(detail.isNotNull(), Reason.BROKEN_RECORD.value).otherwise(known))


def _unwrap_lists(rows: DataFrame, origin: str, columns: dict[str, str], table: str) -> DataFrame:
    if table == "answers" and isinstance(rows.schema["choice"].dataType, T.ArrayType):
        several = F.when(F.size("choice") > 1, Reason.SEVERAL_CHOICES.value)
        reason = F.coalesce("reason", several) if "reason" in rows.columns else several
        rows = rows.withColumns({"reason": reason, "choice": F.when(F.size("choice") == 1, F.get("choice", 0))})
    for field in rows.schema:
        if isinstance(field.dataType, T.ArrayType | T.MapType | T.StructType):
            raise Refusal(
                f"{origin}: column {columns.get(field.name, field.name)!r} holds nested values "
                f"({field.dataType.simpleString()[:80]}). Flatten it, or name another with "
                f"{table}.columns.{field.name}."
            )
    return rows


def _trimmed(field: T.StructField) -> Column | None:
    if not is_text(field):
        return None
    text = quoted(field.name).cast("string")
    # Trimming costs twice as much as reading a value, and looking at its ends next to nothing.
    may_have_space = reduce(or_, map(text.endswith, SPACE), ~text.between("!", "~"))
    return F.when(may_have_space, F.btrim(text, F.lit(SPACE))).otherwise(text)


def _without_blanks(field: T.StructField) -> Column | None:
    value = quoted(field.name)
    if isinstance(field.dataType, T.FloatType | T.DoubleType):
        return F.when(~F.isnan(value), value)
    return F.when(~value.isin(*BLANK), value) if is_text(field) else None


def _change(rows: DataFrame, change: Callable[[T.StructField], Column | None]) -> DataFrame:
    changed = {field.name: change(field) for field in rows.schema if field.name not in ("reason", "detail")}
    return with_columns(rows, {name: value for name, value in changed.items() if value is not None})
