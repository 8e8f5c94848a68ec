"""Which tables a run publishes, given what its inputs hold."""

from collections.abc import Callable
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.evaluation import accuracy, agreement, groups, review, statistics
from crowdqa_spark.frames import union_all
from crowdqa_spark.groups.memberships import Apps
from crowdqa_spark.methods import votes
from crowdqa_spark.methods.verdicts import decide
from crowdqa_spark.run.analysis import Analysis

SHOWN_ROWS = 20
SHOWN_PROGRAMS = 400
SHOWN_ADVICE = 600


@dataclass(frozen=True)
class Table:
    frame: DataFrame
    # A table that grows with the log has an excerpt of bounded size for the report, or none. The rest are shown whole.
    grows: bool = False
    excerpt: Callable[[DataFrame], DataFrame] | None = None


def run_tables(analysis: Analysis, previous_verdicts: DataFrame | None) -> dict[str, Table]:
    context = analysis.context
    checked, keep, settings = context.checked, context.workspace.keep, context.settings
    verdicts, lead = analysis.verdicts, F.col("method") == analysis.lead
    changes = (
        review.changes(verdicts, previous_verdicts)
        if previous_verdicts
        else review.changes(verdicts, verdicts).limit(0)
    )
    tables = {
        "verdicts": Table(verdicts, grows=True),
        "participants": Table(analysis.participants, grows=True),
        "questions": Table(agreement.question_entropy(checked.sheet), grows=True),
        "set_aside": Table(checked.rows.set_aside, True, _first(F.col("reason")) if checked.rows.reasons else None),
        "changes": Table(changes, True, _first(~lead, F.desc("score"), "question_id") if previous_verdicts else None),
        "least_sure": Table(review.least_sure(verdicts.where(lead), settings.review.least_sure)),
        "score_bands": Table(review.sureness_of_verdicts(verdicts)),
    }
    if analysis.fitting and analysis.fitting.fits:
        tables["weights"] = Table(analysis.fitting.trained.weights, grows=True)
        tables["taught_keys"] = Table(analysis.fitting.trained.taught, grows=True)
    keys = accuracy.keyed(checked.sheet, "level").hint("shuffle_hash")
    judged = (
        verdicts.join(keys, "question_id", "inner")
        if checked.keys
        else verdicts.limit(0).join(keys.limit(0), "question_id")
    )
    tables["accuracy"] = Table(accuracy.accuracy(judged, ["method"], "level"))
    if checked.keys:
        suspects = review.suspect_keys(judged.where(lead), settings.review.suspect_score)
        tables["calibration"] = Table(accuracy.calibration(judged))
        tables["suspect_keys"] = Table(suspects, True, _first(F.desc("score"), F.desc("votes"), "question_id"))
    marked = statistics.marked_answers(checked)
    tables |= _statistics(analysis, marked)
    advice = [groups.participants_to_ask(marked)] if checked.answered_keys else []
    if context.memberships and analysis.fitting:
        cast, names = analysis.fitting.tables["group_votes"], analysis.fitting.groups
        tables["memberships"] = Table(context.memberships.table, grows=True)
        tables["group_verdicts"] = Table(groups.group_verdicts(cast, names), grows=True)
        if checked.answered_keys:
            records = keep(groups.group_records(cast, checked.sheet, names))
            by_group = keep(groups.group_accuracy(records, checked.sheet))
            tables["group_accuracy"] = Table(by_group)
            tables["group_bands"] = Table(groups.group_bands(by_group, _majority_accuracy(analysis)))
            advice.append(groups.groups_to_ask(records))
    if context.memberships and context.memberships.apps:
        tables |= app_tables(context.memberships.apps)
    if advice:
        tables["whom_to_ask"] = Table(union_all(advice), True, _leading_advice)
    return tables


def app_tables(apps: Apps) -> dict[str, Table]:
    return {
        "categories": Table(groups.categories(apps)),
        "devices_per_app": Table(apps.devices_per_app, True, _popularity),
    }


def _statistics(analysis: Analysis, marked: DataFrame) -> dict[str, Table]:
    context = analysis.context
    checked = context.checked
    tables = {}
    if checked.levels:
        tables["levels"] = Table(statistics.levels(checked.sheet))
    if checked.programs or checked.answered_keys:
        appeared = context.workspace.keep(statistics.appearances(marked, context.settings.leaderboard))
    if checked.programs:
        tables["programs"] = Table(statistics.programs(checked.sheet, appeared), True, _last_programs)
        tables["programs_per_participant"] = Table(statistics.programs_per_participant(appeared))
    if checked.answered_keys:
        tables["leaderboard"] = Table(statistics.leaderboard(appeared), True, _overall_leaders)
        if "sureness" in marked.columns:
            tables["accuracy_by_confidence"] = Table(statistics.accuracy_by_confidence(marked))
        if "response_ms" in marked.columns:
            tables["accuracy_by_response_time"] = Table(statistics.accuracy_by_response_time(marked))
    return tables


def _majority_accuracy(analysis: Analysis) -> DataFrame:
    """The bands stand beside `mv`, whether or not the run was asked for it."""
    verdicts = decide(votes.majority(analysis.context).withColumn("method", F.lit("mv")))
    judged = verdicts.join(accuracy.keyed(analysis.context.checked.sheet, "level"), "question_id", "inner")
    return accuracy.accuracy(judged, [], "level")


def _first(*order: Column | str) -> Callable[[DataFrame], DataFrame]:
    return lambda table: table.orderBy(*order).limit(SHOWN_ROWS)


def _last_programs(programs: DataFrame) -> DataFrame:
    return programs.orderBy(F.desc("program_id")).limit(SHOWN_PROGRAMS)


def _overall_leaders(leaderboard: DataFrame) -> DataFrame:
    return leaderboard.where(F.col("program_id").isNull())


def _leading_advice(advice: DataFrame) -> DataFrame:
    return advice.where(F.col("rank") <= 3).orderBy("topic", "level", "rank").limit(SHOWN_ADVICE)


def _popularity(devices_per_app: DataFrame) -> DataFrame:
    """How many apps there are in each band of devices: fine bands, since the chart's axes are logarithmic."""
    bands = devices_per_app.groupBy(F.floor(F.log("devices") * 10).alias("band"))
    return bands.agg(F.min("devices").alias("devices"), F.count("*").alias("apps")).drop("band")
