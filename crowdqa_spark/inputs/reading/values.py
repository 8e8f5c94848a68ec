"""Gives the product's columns the types that `Source` promises."""

import re

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import one_row
from crowdqa_spark.inputs.reading import spellings, times
from crowdqa_spark.inputs.reading.cleaning import BLANK, clean
from crowdqa_spark.inputs.reading.expressions import NUMBER, as_number, as_text, is_text, is_whole, quoted
from crowdqa_spark.inputs.reading.failures import refuse_lazily
from crowdqa_spark.inputs.reading.names import Kind, kind_of
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Sheet
from crowdqa_spark.inputs.reading.window import limits

SAMPLED_TIMES = 1000
_ALWAYS_TIMES = ("timestamp", "timestamp_ntz", "date", "void")
_WHOLE_NUMBER = r"^-?[0-9]{1,9}(\.0*)?$"
_FLOATED_INTEGER = r"^(-?[0-9]+)\.0$"


class Typing:
    """Types the rows that a layout made of one sheet. `columns` gives the input's name for each of the product's."""

    def __init__(self, sheet: Sheet, columns: dict[str, str], request: Request) -> None:
        self.sheet, self.columns, self.request = sheet, columns, request
        self.notes: list[str] = []

    def apply(self, rows: DataFrame) -> DataFrame:
        rows = clean(rows, self.sheet.origin, self.columns, self.request.table)
        integers = self._holding_integers(rows)
        typed = {field.name: self._typed(rows, field, field.name in integers) for field in rows.schema}
        return rows.select(*(value.alias(name) for name, value in typed.items() if value is not None))

    def _kind(self, name: str) -> Kind:
        return kind_of(self.request.table, name)

    def _holding_integers(self, rows: DataFrame) -> set[str]:
        """Columns of another type in which every value is an integer. Only floats and levels cost a job."""
        settled, tests = set(), {}
        for field in rows.schema:
            name, kind = field.name, self._kind(field.name)
            if kind is Kind.LEVEL and is_text(field):
                if name not in self.columns or not self.sheet.sample_is_all:
                    tests[name] = F.col(name).rlike(_WHOLE_NUMBER)
                elif all(re.match(_WHOLE_NUMBER, value) for value in self._sample(name)):
                    settled.add(name)
            elif kind in (Kind.ID, Kind.CHOICE, Kind.LEVEL) and isinstance(field.dataType, T.FractionalType):
                tests[name] = is_whole(F.col(name))
        if tests:
            outcome = one_row(rows, **{name: F.bool_and(test) for name, test in tests.items()})
            settled |= {name for name in tests if outcome[name] is not False}
        return settled

    def _typed(self, rows: DataFrame, field: T.StructField, holds_integers: bool) -> Column | None:
        value, stored, kind = quoted(field.name), field.dataType, self._kind(field.name)
        if kind is Kind.TIME:
            return self._time(rows, field)
        if kind is Kind.AS_GIVEN or isinstance(stored, T.NullType):
            return value
        if kind is Kind.NUMBER:
            return self._number(field)
        if holds_integers:
            return (value.cast("double") if is_text(field) else value).cast("long")
        if kind is not Kind.TEXT and isinstance(stored, T.IntegralType):
            return value
        if kind is Kind.CHOICE and isinstance(stored, T.BooleanType | T.FractionalType):
            # By way of text, a 32-bit 0.1 stays 0.1. Adding 0 turns -0 into 0, which Arrow would tell apart.
            return value if isinstance(stored, T.BooleanType) else value.cast("string").cast("double") + 0.0
        if kind in (Kind.ID, Kind.CHOICE) and self._was_floated(field.name):
            return F.regexp_replace(value, _FLOATED_INTEGER, "$1")
        return as_text(value, stored)

    def _sample(self, name: str) -> list[str]:
        return [text for text in self.sheet.sampled(self.columns.get(name)) if text not in BLANK]

    def _was_floated(self, name: str) -> bool:
        """One blank makes pandas save a column of integers as 1.0, 2.0, which would match no other file's 1, 2."""
        sample = self._sample(name)
        floated = bool(sample) and all(re.match(_FLOATED_INTEGER, text) for text in sample)
        if floated:
            self.notes.append(f"In column {self.columns[name]!r}, {sample[0]} is read as {sample[0][:-2]}, and so on.")
        return floated

    def _number(self, field: T.StructField) -> Column:
        value = F.col(field.name)
        if isinstance(field.dataType, T.NumericType):
            return value.cast("double")
        number = as_number(value.cast("string"))
        if field.name == "response_ms":  # no verdict depends on it
            if odd := next((text for text in self._sample(field.name) if not re.match(NUMBER, text)), None):
                self.notes.append(f"Response times that are not plain numbers, such as {odd[:60]!r}, are not used.")
            return number
        return self._or_refuse(number, field.name, "a number", "Write it with a decimal point and no separators.")

    def _time(self, rows: DataFrame, field: T.StructField) -> Column | None:
        name, value, zone = field.name, F.col(field.name), self.request.settings.window.timezone
        windowed = any(limits("answers" if name == "asked_at" else self.request.table, self.request.settings))
        if is_text(field):
            sample = self._sample(name)
            if not sample and not self.sheet.sample_is_all:
                sample = [row[0] for row in rows.select(name).dropna().take(SAMPLED_TIMES)]
            sample = [text for text in sample if text not in spellings.NO_TIME]
            unclear = next(filter(spellings.may_swap_day_and_month, sample), None)
            if unclear and spellings.day_comes_first(sample) is None:
                self._leave_out_unclear_dates(name, unclear, windowed)
                return None
            instant = times.from_text(value, sample, zone, windowed)
        else:
            instant = times.from_typed(value, field.dataType, zone, windowed)
        if (name == "asked_at" and not windowed) or field.dataType.typeName() in _ALWAYS_TIMES:
            return instant
        mend = f"Write times like 2024-03-31 14:05:00, or do without them: --set {self.request.table}.columns.{name}="
        return self._or_refuse(instant, name, "a time", mend)

    def _leave_out_unclear_dates(self, name: str, example: str, windowed: bool) -> None:
        problem = f"{self.sheet.origin}: {example!r} in column {self.columns[name]!r} could be day or month first."
        # Without their order, installs and uninstalls cannot be told apart from their reverse.
        if windowed or name == "event_at":
            raise Refusal(f"{problem} The result depends on it, so write dates year first, like 2024-03-31.")
        self.notes.append(f"{problem} These times are not used.")

    def _or_refuse(self, parsed: Column, name: str, expected: str, mend: str) -> Column:
        text = F.col(name).cast("string")
        where = f"' in column {self.columns.get(name, name)!r} is not {expected} that can be read. {mend}"
        refusal = refuse_lazily(f"{self.sheet.origin}: '", F.substring(text, 1, 80), where)
        return F.coalesce(parsed, F.when(~text.isin(*spellings.NO_TIME), refusal))
