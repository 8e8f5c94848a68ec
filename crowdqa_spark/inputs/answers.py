"""Sorts the rows of a log into answers that count and rows set aside, after the log's one shuffle."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.frames import union_all
from crowdqa_spark.inputs import choices, confidence, repeats
from crowdqa_spark.inputs.source import Reason, Source
from crowdqa_spark.workspace import Workspace

MOST_PAIRS_TO_BROADCAST = 200_000
ROW_COLUMNS = ("question_id", "participant_id", "choice", "confidence", "answered_at", "response_ms", "detail")


@dataclass(frozen=True)
class SortedRows:
    used: DataFrame  # question_id, participant_id, choice, and sureness and response_ms where known
    set_aside: DataFrame
    reasons: dict[str, int]
    rows_read: int
    missing_confidence: int
    confidence_problem: str | None
    given_choices: list[Any]  # more than MOST_CLASSES of them means that there are more still


def sort_rows(
    source: Source, offered: DataFrame | None, order: list[str] | None, partitions: int, workspace: Workspace
) -> SortedRows:
    """`offered` has the folded choices of the questions that list theirs."""
    log = workspace.keep(_with_reasons(source.rows, offered, partitions))
    usable = log.where(F.col("reason").isNull())
    profile = _Profile(log, usable)
    set_aside = log.where(F.col("reason").isNotNull())
    if profile.has_variants:
        usable = choices.respell(usable, workspace.keep(choices.spellings(usable)))
    scale = confidence.read_scale(profile.confidences, order, source.name)
    if scale.sureness is not None:
        usable = usable.withColumn("sureness", scale.sureness)
    reasons = Counter(profile.reasons)
    if profile.repeated_pairs:
        counted = repeats.answers_per_pair(log.where(F.col("reason").isNull()))
        pairs = workspace.keep(counted.where(F.col("count") > 1).drop("count"))
        pairs = pairs.hint("broadcast" if profile.repeated_pairs <= MOST_PAIRS_TO_BROADCAST else "shuffle_hash")
        resolved = workspace.keep(repeats.resolve(usable.join(pairs, repeats.PAIR, "left_semi")))
        losers = resolved.where(F.col("reason").isNotNull())
        usable = union_all([usable.join(pairs, repeats.PAIR, "left_anti"), resolved.where(F.col("reason").isNull())])
        set_aside = union_all([set_aside, losers.drop("sureness")])
        reasons.update({row["reason"]: row["count"] for row in losers.groupBy("reason").count().collect()})
    kept = ("question_id", "participant_id", "choice", "sureness", "response_ms")
    return SortedRows(
        used=usable.select(*(name for name in kept if name in usable.columns)),
        set_aside=set_aside,
        reasons=dict(reasons),
        rows_read=profile.rows,
        missing_confidence=0 if scale.sureness is None else profile.missing_confidence,
        confidence_problem=scale.problem,
        given_choices=profile.choices,
    )


def _with_reasons(rows: DataFrame, offered: DataFrame | None, partitions: int) -> DataFrame:
    log = rows.repartition(partitions, "question_id")
    reason = (F.when(F.col("question_id").isNull() | F.col("participant_id").isNull(), Reason.MISSING_ID.value)).when(
        F.col("choice").isNull(), Reason.BLANK_CHOICE.value
    )
    if offered is not None:
        log = log.join(offered.repartition(partitions, "question_id").hint("shuffle_hash"), "question_id", "left")
        reason = reason.when(~F.array_contains("offered", choices.key_text(F.col("choice"))), Reason.NOT_OFFERED.value)
    if "reason" in rows.columns:
        reason = F.coalesce("reason", reason)
    return log.select(*(name for name in ROW_COLUMNS if name in rows.columns), reason.alias("reason"))


class _Profile:
    """Everything that decides how rows are treated, in one query of bounded size."""

    def __init__(self, log: DataFrame, usable: DataFrame) -> None:
        stated = F.col("confidence").cast("string") if "confidence" in log.columns else F.lit(None).cast("string")
        spelled = choices.spellings(usable).select("usual", F.size("spellings").cast("long").alias("count"))
        confidences = usable.groupBy(stated.alias("text")).count()
        parts = {
            "reason": log.where(F.col("reason").isNotNull()).groupBy(F.col("reason").alias("text")).count(),
            "choice": _top(spelled, F.desc("count"), choices.MOST_CLASSES + 1),
            "repeats": repeats.answers_per_pair(usable).agg(
                F.count_if(F.col("count") > 1).alias("pairs"), F.sum("count").alias("count")
            ),
        }
        if "confidence" in log.columns:
            # Blanks sort first, and the extremes of a continuous scale come next.
            size = F.abs(F.expr("try_cast(text AS double)"))
            parts["confidence"] = _top(confidences, size.desc_nulls_first(), confidence.MOST_GRADES + 2)
        found: dict[str, list[Any]] = {"reason": [], "choice": [], "confidence": [], "repeats": []}
        for row in union_all(part.withColumn("part", F.lit(name)) for name, part in parts.items()).collect():
            found[row["part"]].append(row)
        self.rows = sum(row["count"] or 0 for row in (*found["reason"], *found["repeats"]))
        self.reasons = {row["text"]: row["count"] for row in found["reason"]}
        self.choices = [row["usual"] for row in found["choice"]]
        self.has_variants = any(row["count"] > 1 for row in found["choice"])
        self.confidences = [row["text"] for row in found["confidence"] if row["text"] is not None]
        blanks = (row for row in found["confidence"] if (row["text"] or "").strip().lower() in ("", "nan"))
        self.missing_confidence = sum(row["count"] for row in blanks)
        self.repeated_pairs = found["repeats"][0]["pairs"]


def _top(frame: DataFrame, order: Column, rows: int) -> DataFrame:
    return frame.orderBy(order).limit(rows)
