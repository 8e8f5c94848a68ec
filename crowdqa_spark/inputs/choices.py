"""One spelling for each choice."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

OFFERED_PREFIX = "choice_"
MOST_CLASSES = 50
MOST_CHOICES_PER_QUESTION = 10_000


def folded(choice: Column) -> Column:
    """What choices and keys are compared by, whatever their case and type."""
    return F.lower(choice.cast("string"))


def spellings(answers: DataFrame) -> DataFrame:
    """One row a choice: its `usual` spelling, and all its `spellings`. Ties go to capitals."""
    uses = answers.groupBy("choice").count()
    most_used = F.min(F.struct(-F.col("count"), "choice"))["choice"]
    return uses.groupBy(folded(F.col("choice"))).agg(
        most_used.alias("usual"), F.collect_list("choice").alias("spellings")
    )


def respell(answers: DataFrame, spelled: DataFrame) -> DataFrame:
    variants = spelled.where(F.size("spellings") > 1).select(F.explode("spellings").alias("choice"), "usual")
    respelled = answers.join(variants, "choice", "left").withColumn("choice", F.coalesce("usual", "choice"))
    return respelled.select(*answers.columns)


def offered_columns(columns: Sequence[str]) -> dict[str, Column]:
    """The questions' `choice_<X>` columns, by X."""
    return {
        name.removeprefix(OFFERED_PREFIX): F.col("`{}`".format(name.replace("`", "``")))
        for name in columns
        if name.startswith(OFFERED_PREFIX)
    }


def classes(given: list[Any], offered: list[str], choice_type: T.DataType) -> list[Any]:
    """All the choices that are given or on offer, or none if they are too many to be shared by the questions."""
    known = {str(choice).lower(): choice for choice in given}
    for label in offered:
        if (choice := typed(label, choice_type)) is not None:
            known.setdefault(label.lower(), choice)
    return sorted(known.values()) if len(known) <= MOST_CLASSES else []


def typed(label: str, choice_type: T.DataType) -> Any:
    """The X of a `choice_<X>` column as the answers would hold it, or None if they could not."""
    if isinstance(choice_type, T.IntegralType):
        return int(label) if label.isdecimal() else None
    if isinstance(choice_type, T.BooleanType):
        return {"true": True, "false": False}.get(label.lower())
    return label if isinstance(choice_type, T.StringType) else None
