"""What crowdsourcing platforms share: a record is one worker's work on one task, with a column for each field."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.layouts.melting import melt
from crowdqa_spark.inputs.reading.names import find_columns, listed, plain
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Sheet
from crowdqa_spark.inputs.source import Reason

_NOT_COUNTED = ("rejected", "expired", "skipped", "cancelled")


def named(sheet: Sheet, *names: str) -> str | None:
    """The first of these columns that the sheet has, in any letter case."""
    return next((name for wanted in names for name in sheet.names if plain(name) == plain(wanted)), None)


def prefixed(sheet: Sheet, prefix: str) -> dict[str, str]:
    """What follows the prefix, to the whole name."""
    return {name[len(prefix) :]: name for name in sheet.names if name.lower().startswith(prefix.lower())}


@dataclass(frozen=True)
class Assignments:
    sheet: Sheet
    columns: dict[str, str]
    fields: dict[str, str]  # each is a question of the task

    @classmethod
    def of(cls, sheet: Sheet, request: Request, usual: dict[str, str | None], prefix: str) -> Assignments:
        """The user's mapping outranks the platform's usual columns, and `choice` picks one field out of several."""
        mapping, fields = request.options.columns, prefixed(sheet, prefix)
        usual = usual | {"confidence": named(sheet, f"{prefix}confidence")}
        columns = {column: name for column, name in usual.items() if name and column not in mapping}
        columns |= find_columns(sheet.names, sheet.origin, request, only=mapping)
        if choice := columns.get("choice"):
            fields = {choice[len(prefix) :]: choice}
        else:
            fields = {field: name for field, name in fields.items() if name not in columns.values()}
        if not fields or "participant_id" not in columns:
            raise Refusal(
                f"{sheet.origin} lacks the worker's id or a column that starts with {prefix!r}. Its columns are "
                f"{listed(sheet.names)}. Check answers.format, or name them with answers.columns.participant_id "
                "and answers.columns.choice."
            )
        return cls(sheet, columns | {"choice": ", ".join(fields.values())}, fields)

    def question(self, task: Column, field: Column) -> Column:
        return task if len(self.fields) == 1 else F.when(F.trim(task) != "", F.concat_ws("/", F.trim(task), field))

    def answers(self, task: Column, status: str | None, several: str, extra: dict[str, Column]) -> DataFrame:
        """`several` is a pattern that a choice matches if more than one box was ticked."""
        sheet = self.sheet
        kept = extra | {column: sheet[name] for column, name in self.columns.items() if column != "choice"}
        rejected = F.lower(F.trim(sheet[status])).isin(*_NOT_COUNTED) if status else F.lit(False)
        kept |= {"question_id": task, "reason": F.when(rejected, Reason.REJECTED.value)}
        if len(self.fields) == 1:
            rows = sheet.select(kept | {"choice": sheet[self.columns["choice"]]})
        else:
            rows = melt(sheet, {sheet.names.index(name): field for field, name in self.fields.items()}, kept)
            rows = rows.withColumn("question_id", self.question(F.col("question_id"), F.col("label"))).drop("label")
        ticks = F.when(F.col("choice").cast("string").rlike(several), Reason.SEVERAL_CHOICES.value)
        return rows.withColumn("reason", F.coalesce("reason", ticks))

    def notes(self) -> list[str]:
        fields = listed(list(self.fields.values()))
        note = f"Each of {fields} is taken for a question. To use one alone, name it with answers.columns.choice."
        return [note] if len(self.fields) > 1 else []
