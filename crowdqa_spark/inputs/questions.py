"""One row a question: what the questions table says of it, and how the crowd voted."""

from typing import Any, cast

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from crowdqa_spark.inputs.choices import (
    among_classes,
    among_own,
    comparable,
    key_text,
    offered_columns,
    with_matching_keys,
)

_ABSENT = {"correct_choice": "string", "level": "int", "topic": "string", "program_id": "int"}


def one_row_each(questions: DataFrame) -> DataFrame:
    """Merge repeated rows. `rival_keys` is set where they disagree on the key. `listed` rows are from --questions."""
    described = questions.where(F.col("question_id").isNotNull()).withColumns(
        {name: F.lit(None).cast(kind) for name, kind in _ABSENT.items() if name not in questions.columns}
    )
    texts = offered_columns(questions.columns)
    plain = [name for name in (*_ABSENT, "asked_at", "text") if name in described.columns]
    key = key_text(F.col("correct_choice"))
    return described.groupBy("question_id").agg(
        *(F.min(name).alias(name) for name in plain),
        F.max("listed").alias("listed"),
        *(F.min(text).alias(f"choice_{label}") for label, text in texts.items()),
        F.when(
            F.min(key) != F.max(key),
            F.array(F.min_by("correct_choice", key), F.max_by("correct_choice", key)).cast("array<string>"),
        ).alias("rival_keys"),
    )


def offered_choices(questions: DataFrame) -> DataFrame | None:
    texts = offered_columns(questions.columns)
    if not texts:
        return None
    labels = F.array_compact(F.array(*(F.when(text.isNotNull(), comparable(label)) for label, text in texts.items())))
    return questions.select("question_id", F.explode(labels).alias("label"))


def make_sheet(ballots: DataFrame, questions: DataFrame | None, classes: list[Any]) -> DataFrame:
    """Every question of either input, with its `choices` and their `counts`.

    `correct_choice` is the key as it came; `key` is the same in the answers' spelling, or null if no answer has it.
    """
    sheet = ballots.withColumn("in_answers", F.lit(True))
    if questions is None:
        sheet = sheet.withColumns({name: F.lit(None).cast(kind) for name, kind in _ABSENT.items()})
        sheet = sheet.withColumns({"rival_keys": F.lit(None).cast("array<string>"), "listed": F.lit(False)})
    else:
        sheet = sheet.join(questions, "question_id", "full")
    given, choice_type = F.col("correct_choice"), cast(ArrayType, ballots.schema["choices"].dataType).elementType
    if questions is None:
        key = F.lit(None)
    else:
        key = among_classes(given, classes) if classes else among_own(given, F.col("choices"), choice_type)
    sheet = sheet.withColumns({"votes": F.coalesce("votes", F.lit(0)), "key": key.cast(choice_type)})
    return sheet if questions is None else with_matching_keys(sheet)
