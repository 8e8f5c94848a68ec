"""How the groups do (second paper, Table I and Figures 2, 4 and 5), and whom to ask."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from crowdqa_spark.engine.posted import Posted
from crowdqa_spark.evaluation.accuracy import by_segment, is_correct, keyed, wilson, with_success
from crowdqa_spark.frames import schema_of, small_table, top_rows, union_all
from crowdqa_spark.groups.memberships import Apps, group_names
from crowdqa_spark.groups.votes import with_names

Keep = Callable[[DataFrame], DataFrame]

ADVISED = 10
_SUMS = ("answered", "correct", "decided")


def group_verdicts(votes: Posted, groups: list[tuple[str, str]]) -> Posted:
    types = {field.name: field.dataType for field in votes.schema} | dict.fromkeys(
        ("rule", "group", "status"), StringType()
    )
    names = "rule", "group", "question_id", "choice", "status", "score", "votes"
    schema = schema_of(**{name: types[name] for name in names})
    return replace(votes, schema=schema, convert=partial(with_names, pa.table(group_names(groups))))


def group_records(votes: DataFrame, sheet: DataFrame, groups: list[tuple[str, str]]) -> DataFrame:
    """Keyed questions that each group answered, decided and got right, by level and topic."""
    judged = votes.join(keyed(sheet, "level", "topic").hint("shuffle_hash"), "question_id", "inner")
    counts = judged.groupBy("group", "level", "topic").agg(
        F.count("*").alias("answered"), F.count_if(is_correct()).alias("correct"), F.count("choice").alias("decided")
    )
    names = small_table(votes.sparkSession, **group_names(groups))
    return counts.withColumnRenamed("group", "number").join(F.broadcast(names), "number", "inner").drop("number")


def group_accuracy(records: DataFrame, sheet: DataFrame) -> DataFrame:
    """By rule, group and level. Under every rule but `competent`, a question with no answer is failed."""
    sums = by_segment(records, ["rule", "group"], "level", *(F.sum(name).alias(name) for name in _SUMS))
    asked = by_segment(keyed(sheet, "level"), [], "level", F.count("*").alias("asked")).withColumnRenamed("level", "of")
    grid = records.select("rule", "group").distinct().crossJoin(F.broadcast(asked))
    found = sums.toDF("its_rule", "its_group", "level", *_SUMS)
    same = (
        (F.col("rule") == F.col("its_rule"))
        & (F.col("group") == F.col("its_group"))
        & F.col("of").eqNullSafe(F.col("level"))
    )
    filled = grid.join(found, same, "left").fillna(0, list(_SUMS))
    questions = F.when(F.col("rule") == "competent", F.col("answered")).otherwise(F.col("asked"))
    counts = filled.select(
        "rule",
        "group",
        F.col("of").alias("level"),
        questions.alias("questions"),
        "answered",
        "correct",
        (questions - F.col("decided")).alias("undecided"),
    )
    return with_success(counts.where(F.col("questions") > 0))


def group_bands(by_group: DataFrame, majority: DataFrame) -> DataFrame:
    """The best and the worst group beside `mv`. They are picked with the keys in hand, so neither is a result."""
    figure = F.struct("accuracy", "questions", "group")
    # Among equals, the one with most questions behind it.
    worst = F.min_by(figure, F.struct("accuracy", -F.col("questions"), "group"))
    ends = by_group.groupBy("rule", "level").agg(F.max(figure).alias("best"), worst.alias("worst"))
    crowd = majority.select(
        F.col("level").alias("of"), F.col("accuracy").alias("mv_accuracy"), F.col("questions").alias("mv_questions")
    )
    parts = [
        F.col(end)[name].alias(f"{end}_{name}")
        for end in ("best", "worst")
        for name in ("group", "accuracy", "questions")
    ]
    beside = ends.join(F.broadcast(crowd), F.col("level").eqNullSafe(F.col("of")), "left")
    return beside.select("rule", "level", *parts, "mv_accuracy", "mv_questions")


def categories(apps: Apps) -> DataFrame:
    listed = apps.devices_per_app.select(F.explode("categories").alias("category"))
    devices = apps.counts.groupBy(F.col("group").alias("category")).agg(F.count("*").alias("devices"))
    return listed.groupBy("category").agg(F.count("*").alias("apps")).join(devices, "category", "inner")


def groups_to_ask(records: DataFrame, keep: Keep) -> DataFrame:
    # `competent` has the members of `significant`, and here every group is judged on what it answered.
    distinct = records.where(F.col("rule") != "competent")
    return _best_by_segment(distinct, ["rule", "group"], keep)


def participants_to_ask(marked: DataFrame, keep: Keep) -> DataFrame:
    answers = marked.dropna(subset="is_right").select(
        "participant_id", "level", "topic", F.lit(1).alias("answered"), F.col("is_right").cast("int").alias("correct")
    )
    return _best_by_segment(answers, ["participant_id"], keep)


def _best_by_segment(counts: DataFrame, who: list[str], keep: Keep) -> DataFrame:
    """Ranked by the lower end of the interval, so that a short lucky record does not lead. Both null: overall."""
    sums = [F.sum(name).alias(name) for name in ("answered", "correct")]
    segments = [counts.dropna(subset=by).groupBy(*who, by).agg(*sums) for by in ("level", "topic")]
    low, _ = wilson(F.col("correct"), F.col("answered"))
    records = union_all([*segments, counts.groupBy(*who).agg(*sums)]).where(F.col("correct") > 0)
    rated = records.withColumns({"accuracy": F.col("correct") / F.col("answered"), "accuracy_low": low})
    ranked = top_rows(
        _contenders(keep(rated), who), ["level", "topic"], [F.desc("accuracy_low"), *map(F.col, who)], ADVISED
    )
    return ranked.select("level", "topic", "rank", *who, "answered", "correct", "accuracy", "accuracy_low")


def _contenders(rated: DataFrame, who: list[str]) -> DataFrame:
    """Spares the ranking a sort of everyone: the top ten all reach the lowest of ten parts' best figures."""
    parts = rated.groupBy("level", "topic", F.pmod(F.hash(*who), F.lit(ADVISED))).agg(
        F.max("accuracy_low").alias("best")
    )
    bar = F.when(F.count("*") == ADVISED, F.min("best")).otherwise(0)
    bars = parts.groupBy("level", "topic").agg(bar.alias("bar")).toDF("of_level", "of_topic", "bar")
    same = F.col("level").eqNullSafe(F.col("of_level")) & F.col("topic").eqNullSafe(F.col("of_topic"))
    return rated.join(bars, same & (F.col("accuracy_low") >= F.col("bar")), "left_semi")
