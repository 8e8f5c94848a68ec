"""One spelling for each choice."""

import re
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.frames import beside_the_log, look_up

OFFERED_PREFIX = "choice_"
MOST_CLASSES = 50
MOST_CHOICES_PER_QUESTION = 10_000
_WHOLE_NUMBER = r"^(-?[0-9]+)\.0$"


def folded(choice: Any) -> str:
    """What tells one choice from another, whatever its case, and however its accents are stored."""
    return normalize("NFC", str(choice).lower())


def key_text(choice: Column) -> Column:
    """What matches a choice with a key or a label from another table, where blanks may have turned 3 into 3.0."""
    text = F.lower(choice.cast("string"))
    return F.when(text.endswith(".0"), F.regexp_replace(text, _WHOLE_NUMBER, "$1")).otherwise(text)


def comparable(choice: Any) -> str:
    """`key_text` in Python, which unlike Spark can also see past how accents are stored."""
    return re.sub(_WHOLE_NUMBER, r"\1", folded(choice))


def by_comparable(choices: list[Any]) -> dict[str, Any]:
    return {comparable(choice): choice for choice in choices}


def among_classes(label: Column, classes: list[Any]) -> Column:
    """The class that a label from another table names, or null. There must be some classes."""
    named = by_comparable(classes)
    return look_up(key_text(label), named | {normalize("NFD", text): choice for text, choice in named.items()})


def among_own(label: Column, choices: Column, choice_type: T.DataType) -> Column:
    """The one of a question's own `choices` that a label names, or null."""
    return F.udf(_named_by, choice_type, useArrow=False)(label, F.when(label.isNotNull(), choices))


def with_matching_keys(rows: DataFrame) -> DataFrame:
    """`key` is the choice that `correct_choice` names. Where Spark cannot see that they are one, it stands for both."""
    if not rows.schema["correct_choice"].dataType == rows.schema["key"].dataType == T.StringType():
        return rows
    given, key = F.col("correct_choice"), F.col("key")
    return rows.withColumn("correct_choice", F.when(key_text(given) != key_text(key), key).otherwise(given))


def _named_by(label: Any, choices: list[Any] | None) -> Any:
    return by_comparable(choices).get(comparable(label)) if choices else None


def may_have_variants(given: list[Any], choice_type: T.DataType) -> bool:
    """`given` are the log's choices, or more than MOST_CLASSES of them."""
    is_text = isinstance(choice_type, T.StringType)
    return is_text and (len(given) > MOST_CLASSES or len(set(map(folded, given))) < len(given))


def variants(uses: DataFrame) -> DataFrame:
    """Each `choice` that has a more `usual` spelling, from counts of its uses. Ties go to capitals."""
    totals = uses.groupBy("folded", "choice").agg(F.sum("count").alias("count"))
    most_used = F.min(F.struct(-F.col("count"), "choice")).over(Window.partitionBy("folded"))
    return totals.select("choice", most_used["choice"].alias("usual")).where(F.col("choice") != F.col("usual"))


def respell(answers: DataFrame, variants: DataFrame, count: int) -> DataFrame:
    """`count` is the number of `variants`. Each row keeps its own spelling in `as_given`."""
    respelled = answers.join(beside_the_log(variants, count), "choice", "left")
    return respelled.withColumns({"as_given": F.col("choice"), "choice": F.coalesce("usual", "choice")}).drop("usual")


def offered_columns(columns: Sequence[str]) -> dict[str, Column]:
    """The questions' `choice_<X>` columns, by X."""
    return {
        name.removeprefix(OFFERED_PREFIX): F.col("`{}`".format(name.replace("`", "``")))
        for name in columns
        if name.startswith(OFFERED_PREFIX)
    }


def classes(given: list[Any], offered: list[str], choice_type: T.DataType) -> list[Any]:
    """All the choices that are given or on offer, or none if they are too many to be shared by the questions."""
    labels = (typed(label, choice_type) for label in offered if comparable(label) not in by_comparable(given))
    known = [*given, *by_comparable([label for label in labels if label is not None]).values()]
    return sorted(known) if len(known) <= MOST_CLASSES else []


def typed(label: str, choice_type: T.DataType) -> Any:
    """A choice from another table as the answers would hold it, or None if they could not."""
    if isinstance(choice_type, T.IntegralType):
        return int(label) if label.removeprefix("-").isdecimal() else None
    if isinstance(choice_type, T.BooleanType):
        return {"true": True, "false": False}.get(label.lower())
    if isinstance(choice_type, T.FractionalType):
        return float(label) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", label) else None
    return label if isinstance(choice_type, T.StringType) else None
