"""Counts of the question sheet, and the faults and doubts that they show."""

from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import one_row
from crowdqa_spark.inputs import choices, ids
from crowdqa_spark.inputs.answers import SortedRows
from crowdqa_spark.inputs.source import Source

MOST_LEVELS = 200
MOST_TOPICS = 200  # with more, no method learns by topic
KEYS_THAT_CANNOT_ALL_MISS = 20

Census = dict[str, Any]


def take(sheet: DataFrame, rows: SortedRows, is_described: bool) -> Census:
    """The shuffle has counted the answers. What a questions table adds takes one query, and is None without one."""
    answered, keyed = F.col("votes") > 0, F.col("correct_choice").isNotNull()
    strange = answered & keyed & F.col("key").isNull()
    described = {
        "questions": F.count("*"),
        "keys": F.count_if(keyed),
        "answered_keys": F.count_if(answered & keyed),
        "recognised_keys": F.count("key"),
        "listed": F.count_if("listed"),
        "matched": F.count_if(F.col("listed") & F.col("in_answers")),
        "rival_keys": F.count("rival_keys"),
        "unanswered_key": F.min(F.when(keyed & ~answered, F.col("question_id"))),
        "strange_keys": F.count_if(strange),
        "strange_key": F.min(F.when(strange, F.col("correct_choice"))),
        "a_choice": F.min(F.get("choices", 0)),
        "programs": F.approx_count_distinct("program_id"),
        "levels": F.slice(F.sort_array(F.collect_set("level")), 1, MOST_LEVELS + 1),
        "topics": F.slice(F.sort_array(F.collect_set("topic")), 1, MOST_TOPICS + 1),
    }
    absent = {"questions": rows.questions, "keys": 0, "answered_keys": 0, "levels": [], "topics": []}
    used = rows.rows_read - sum(rows.reasons.values())
    counted = {"answered": rows.answered, "used": used, "cells": rows.cells, "widest": rows.widest}
    return counted | (one_row(sheet, **described) if is_described else dict.fromkeys(described) | absent)


def refuse_faults(sheet: DataFrame, found: Census, answers: Source, questions: Source | None) -> None:
    name = (questions or answers).name
    if found["rival_keys"]:
        refuse_rival_keys(sheet, name)
    if questions and found["used"] and found["listed"] and not found["matched"]:
        raise ids.no_match("question_id", (questions.name, questions.rows), (answers.name, answers.rows))
    if found["answered_keys"] >= KEYS_THAT_CANNOT_ALL_MISS and not found["recognised_keys"]:
        raise Refusal(
            f"No key in {name} is a choice in {answers.name}: a key is {found['strange_key']!r}, and a choice "
            f"{found['a_choice']!r}.\nWrite keys and choices the same way."
        )
    if found["widest"] > choices.MOST_CHOICES_PER_QUESTION:
        (widest,) = sheet.where(F.size("choices") == found["widest"]).head(1)
        raise Refusal(
            f"{answers.name}: question {widest['question_id']!r} has {found['widest']:,} different choices, and the "
            f"limit is {choices.MOST_CHOICES_PER_QUESTION:,}.\nCheck answers.columns.choice, or merge the choices."
        )
    if len(found["levels"]) > MOST_LEVELS:
        raise Refusal(f"{name} has over {MOST_LEVELS} different levels. Round them into bands.")


def refuse_rival_keys(questions: DataFrame, name: str) -> None:
    if row := questions.dropna(subset="rival_keys").head():
        first, second = row["rival_keys"]
        raise Refusal(f"{name}: question {row['question_id']!r} has two keys, {first!r} and {second!r}. Keep one.")


def doubts(found: Census, classes: list[Any]) -> Iterator[str]:
    """Keys that lower the accuracy, and may only be spelled another way than the answers."""
    if unanswered := found["keys"] - found["answered_keys"]:
        yield (
            f"Questions with a key and no answer, which count as wrong: {unanswered:,} of {found['keys']:,}, such as "
            f"{found['unanswered_key']!r}. If they were answered, write their ids as the answers do."
        )
    if classes and found["strange_keys"]:
        yield (
            f"Keys that nobody chose on any question, which count as wrong: {found['strange_keys']:,} of "
            f"{found['keys']:,}, such as {found['strange_key']!r}. The choices are {', '.join(map(repr, classes))}."
        )
