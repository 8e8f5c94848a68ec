"""Which tables a run publishes, given what its inputs hold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.engine.posted import Posted
from crowdqa_spark.engine.verdicts import decide
from crowdqa_spark.evaluation import accuracy, groups, review, statistics
from crowdqa_spark.groups.memberships import Apps
from crowdqa_spark.methods.fitting import Fitting
from crowdqa_spark.methods.method import Context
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
    posted: Posted | None = None  # the same rows, where Python workers hold them

    @classmethod
    def of(cls, posted: Posted) -> Table:
        return cls(posted.rows, grows=True, posted=posted)


def log_tables(context: Context) -> dict[str, Table]:
    """The tables that need no verdict, and so can be written while the methods are fitted."""
    checked, memberships = context.checked, context.memberships
    wanted, keep = context.settings.statistics, context.workspace.keep
    tables = {"levels": Table(statistics.levels(checked.sheet))} if wanted.enabled and checked.levels else {}
    describe = wanted.enabled and (checked.programs or checked.answered_keys)
    advise = wanted.whom_to_ask and checked.answered_keys
    if describe or advise:
        marked = keep(statistics.marked_answers(checked))
        tables |= _statistics(context, marked) if describe else {}
        if advise:
            advice = groups.participants_to_ask(marked, keep)
            tables["participants_to_ask"] = Table(advice, grows=True, excerpt=_leading_advice)
    questions = checked.sheet.select(
        "question_id", "level", "topic", "program_id", "correct_choice", "votes", "entropy"
    )
    ballots = None if checked.is_described else checked.rows.shuffled.table("ballots", questions.schema)
    tables["questions"] = Table(questions, grows=True, posted=ballots)
    unused = Table(checked.rows.set_aside, grows=True, excerpt=_first("reason"))
    tables["set_aside"] = _empty_unless(checked.rows.reasons, unused)
    if memberships:
        tables["memberships"] = Table(memberships.table, grows=True)
    return tables | (app_tables(memberships.apps) if memberships and memberships.apps else {})


def result_tables(analysis: Analysis) -> dict[str, Table]:
    """The verdicts come first, since `review_tables` wait for them."""
    fitting = analysis.fitting
    tables = {name: Table.of(fitting.tables[name]) for name in ("verdicts", "participants")}
    if fitting.fits:
        has_folds = any(fit["fold"] is not None for fit in fitting.trained.shared)
        weights, own = fitting.trained.weights, fitting.tables["weights"]
        tables["weights"] = Table.of(own) if weights is own.rows else Table(weights, grows=True)
        tables["taught_keys"] = _empty_unless(has_folds, Table(fitting.trained.taught, grows=True))
    return tables | (_group_tables(analysis, fitting) if fitting.groups and analysis.context.memberships else {})


def review_tables(analysis: Analysis, verdicts: DataFrame, previous_verdicts: DataFrame | None) -> dict[str, Table]:
    checked, settings, lead = analysis.context.checked, analysis.context.settings, F.col("method") == analysis.lead
    changes = review.changes(verdicts, previous_verdicts or verdicts)
    judged = verdicts.join(accuracy.keyed(checked.sheet, "level").hint("shuffle_hash"), "question_id", "inner")
    tables = {
        "accuracy": _empty_unless(checked.keys, Table(accuracy.accuracy(judged, ["method"], "level"))),
        "least_sure": Table(review.least_sure(verdicts.where(lead), settings.review.least_sure)),
        "score_bands": Table(review.sureness_of_verdicts(verdicts)),
        "changes": _empty_unless(
            previous_verdicts, Table(changes, grows=True, excerpt=_first(~lead, F.desc("score"), "question_id"))
        ),
    }
    if checked.keys:
        suspects = review.suspect_keys(judged.where(lead), settings.review.suspect_score)
        tables["calibration"] = Table(accuracy.calibration(judged))
        tables["suspect_keys"] = Table(
            suspects, grows=True, excerpt=_first(F.desc("score"), F.desc("votes"), "question_id")
        )
    return tables


def app_tables(apps: Apps) -> dict[str, Table]:
    return {
        "categories": Table(groups.categories(apps)),
        "devices_per_app": Table(apps.devices_per_app, grows=True, excerpt=_popularity),
    }


def _group_tables(analysis: Analysis, fitting: Fitting) -> dict[str, Table]:
    checked, keep = analysis.context.checked, analysis.context.workspace.keep
    cast = fitting.tables["group_votes"]
    tables = {"group_verdicts": Table.of(groups.group_verdicts(cast, fitting.groups))}
    if not checked.answered_keys:
        return tables
    records = keep(groups.group_records(cast.rows, checked.sheet, fitting.groups))
    by_group = keep(groups.group_accuracy(records, checked.sheet))
    return tables | {
        "group_accuracy": Table(by_group),
        "group_bands": Table(groups.group_bands(by_group, _majority_accuracy(analysis))),
        "groups_to_ask": Table(groups.groups_to_ask(records, keep), grows=True, excerpt=_leading_advice),
    }


def _statistics(context: Context, marked: DataFrame) -> dict[str, Table]:
    checked, tables = context.checked, {}
    appeared = context.workspace.keep(statistics.appearances(marked, context.settings.leaderboard))
    if checked.programs:
        tables["programs"] = Table(statistics.programs(checked.sheet, appeared), grows=True, excerpt=_last_programs)
        tables["programs_per_participant"] = Table(statistics.programs_per_participant(appeared))
    if checked.answered_keys:
        tables["leaderboard"] = Table(statistics.leaderboard(appeared), grows=True, excerpt=_overall_leaders)
        if "sureness" in marked.columns:
            tables["accuracy_by_confidence"] = Table(statistics.accuracy_by_confidence(marked))
        if "response_ms" in marked.columns:
            tables["accuracy_by_response_time"] = Table(statistics.accuracy_by_response_time(marked))
    return tables


def _majority_accuracy(analysis: Analysis) -> DataFrame:
    """The bands stand beside `mv`, whether or not the run was asked for it."""
    checked = analysis.context.checked
    columns = analysis.verdicts.select("question_id", "choice").schema
    verdicts = checked.rows.shuffled.table("ballots", columns, partial(decide, by="counts")).rows
    judged = accuracy.keyed(checked.sheet, "level").join(verdicts, "question_id", "left")
    return accuracy.accuracy(judged, [], "level")


def _empty_unless(may_have_rows: object, table: Table) -> Table:
    """A table that is known to be empty is still published, and costs no Spark job."""
    return table if may_have_rows else Table(table.frame.limit(0))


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
