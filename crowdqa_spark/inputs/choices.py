"""One spelling for each choice."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.frames import beside_the_log

OFFERED_PREFIX = "choice_"
MOST_CLASSES = 50
MOST_CHOICES_PER_QUESTION = 10_000
_WHOLE_NUMBER = r"^(-?[0-9]+)\.0$"


def folded(choices: pa.Array) -> pa.Array:
    """What tells one choice from another, whatever its case, and however its accents are stored."""
    return pc.utf8_lower(pc.utf8_normalize(choices.cast(pa.string()), "NFD"))


def key_text(choice: Column) -> Column:
    """What matches a choice with a key or a label from another table, where blanks may have turned 3 into 3.0."""
    text = F.lower(choice.cast("string"))
    return F.when(text.endswith(".0"), F.regexp_replace(text, _WHOLE_NUMBER, "$1")).otherwise(text)


def comparable(choice: Any) -> str:
    """`key_text`, for a value on the driver."""
    return re.sub(_WHOLE_NUMBER, r"\1", str(choice).lower())


def by_comparable(choices: list[Any]) -> dict[str, Any]:
    return {comparable(choice): choice for choice in choices}


def may_have_variants(given: list[Any], choice_type: T.DataType) -> bool:
    """`given` are the log's choices, or more than MOST_CLASSES of them."""
    is_text = isinstance(choice_type, T.StringType)
    return is_text and (len(given) > MOST_CLASSES or len(folded(pa.array(given, pa.string())).unique()) < len(given))


def variants(uses: DataFrame) -> DataFrame:
    """Each `choice` that has a more `usual` spelling, from counts of its uses. Ties go to capitals."""
    totals = uses.groupBy("folded", "choice").agg(F.sum("count").alias("count"))
    most_used = F.min(F.struct(-F.col("count"), "choice")).over(Window.partitionBy("folded"))
    return totals.select("choice", most_used["choice"].alias("usual")).where(F.col("choice") != F.col("usual"))


def respell(answers: DataFrame, variants: DataFrame, count: int) -> DataFrame:
    """`count` is the number of `variants`."""
    respelled = answers.join(beside_the_log(variants, count), "choice", "left")
    return respelled.withColumn("choice", F.coalesce("usual", "choice")).select(*answers.columns)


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
