"""A table as one CSV file that a spreadsheet opens correctly."""

from pathlib import Path
from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.publish.gates import overlapping_input
from crowdqa_spark.publish.published import Run

SPREADSHEET_ROWS = 1_048_575  # Excel and Calc drop the rest
# Text that a spreadsheet would run as a formula, or change by taking it for a number or a date.
_NOT_KEPT_AS_TEXT = r"^\s*[=+\-@＝＋－＠]|^[\t\r\n']|^\d+[eE][+-]?\d+$|^(?=.*\d)[\d\s.,:/%$€£()-]+$"
_SHOWN_AS_WRITTEN = r"^(0|[1-9]\d{0,10})(\.\d{0,3}[1-9])?\z"
_EXACT_DIGITS = 10**15
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl")


def export_csv(run: Run, name: str, method: str | None, target: Path) -> int:
    """Write UTF-8 with a byte order mark, which Excel needs to see that it is UTF-8. Gives the number of rows."""
    _refuse_target(run, target)
    table = run.table(name)
    if method:
        if "method" not in table.columns or method not in run.manifest["methods"]:
            raise Refusal(
                f"The table {name} has no rows of a method {method!r}. Leave out --method, or name one that ran."
            )
        table = table.where(F.col("method") == method)
    rows = table.count()
    if rows > SPREADSHEET_ROWS:
        raise Refusal(
            f"The table has {rows:,} rows, and a spreadsheet holds {SPREADSHEET_ROWS:,}.\n"
            "Narrow it with --method, or read the run's parquet files."
        )
    leading = [
        name for name in ("method", "rule", "group", "program_id", "level", "topic", "rank") if name in table.columns
    ]
    order = [*leading, *(name for name in table.columns[:1] if name not in leading)]
    order += [name for name in ("question_id", "participant_id") if name in table.columns and name not in order]
    cells = table.orderBy(*order).select(*(_cell(field).alias(field.name) for field in table.schema))
    target.parent.mkdir(parents=True, exist_ok=True)
    # Bounded by the row limit above.
    sheet: Any = cells.toPandas()
    sheet.to_csv(target, index=False, encoding="utf-8-sig", lineterminator="\r\n")
    return rows


def _refuse_target(run: Run, target: Path) -> None:
    if target.suffix.lower() in _OTHER_FORMATS:
        raise Refusal(f"An export is a CSV file, which would not open as {target.suffix}. End --out with .csv.")
    local = {
        table: given["location"] for table, given in run.manifest["inputs"].items() if _is_local(given["location"])
    }
    if table := overlapping_input(FileSystem(run.spark), f"file:{target.absolute()}", local):
        raise Refusal(f"{target} would replace or join the run's own --{table}. Give --out another place.")


def _is_local(location: str) -> bool:
    return location.startswith(("file:", "/"))


def _cell(field: T.StructField) -> Column:
    value = F.col(field.name)
    text = F.to_json(value) if isinstance(field.dataType, T.MapType | T.ArrayType) else value.cast("string")
    if isinstance(field.dataType, T.StringType):
        altered = text.rlike(_NOT_KEPT_AS_TEXT) & ~text.rlike(_SHOWN_AS_WRITTEN)
    elif isinstance(field.dataType, T.LongType):
        altered = ~value.between(-_EXACT_DIGITS, _EXACT_DIGITS)
    else:
        return text
    return F.when(altered, F.concat(F.lit("'"), text)).otherwise(text)
