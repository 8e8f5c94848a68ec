"""The Python API. It uses the caller's session, and leaves its settings as it found them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, Self

import pandas
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.evaluation import accuracy, agreement, review
from crowdqa_spark.frames import union_all
from crowdqa_spark.groups import rules
from crowdqa_spark.groups.memberships import study_apps
from crowdqa_spark.inputs import choices, ids
from crowdqa_spark.inputs.census import refuse_rival_keys
from crowdqa_spark.inputs.questions import one_row_each
from crowdqa_spark.inputs.reading import adopt_frame
from crowdqa_spark.methods import registry
from crowdqa_spark.methods.trained import Trained
from crowdqa_spark.publish.published import Run
from crowdqa_spark.run.analysis import Analysis, analyse, explained_failures, prepare, sized_for
from crowdqa_spark.run.manifest import of_log
from crowdqa_spark.settings import Settings, make_settings
from crowdqa_spark.workspace import Workspace

Frame = Any  # a Spark or a pandas DataFrame
Options = Mapping[str, Any] | Settings | None


@dataclass(frozen=True)
class Result:
    """`verdicts` and `participants` are cached until `release()`, or the end of a `with` block."""

    verdicts: DataFrame
    participants: DataFrame
    set_aside: DataFrame
    methods: dict[str, dict[str, Any]]  # for each fitted one: rounds, converged, explanation
    rows: dict[str, Any]  # read, used, set_aside, reasons
    _analysis: Analysis = field(repr=False)

    @property
    def entropy(self) -> DataFrame:
        return self._analysis.context.checked.sheet.select("question_id", "votes", "entropy")

    def krippendorff_alpha(self) -> float | None:
        return agreement.krippendorff_alpha(self._analysis.context.checked.rows)

    def least_sure(self, rows: int = 100) -> DataFrame:
        return review.least_sure(self._lead_verdicts, rows)

    def suspect_keys(self) -> DataFrame:
        context = self._analysis.context
        judged = self._lead_verdicts.join(accuracy.keyed(context.checked.sheet), "question_id", "inner")
        return review.suspect_keys(judged, context.settings.review.suspect_score)

    def to_pandas(self) -> pandas.Series:
        """The verdicts as crowd-kit gives them: a Series `agg_label` by `task`. Undecided questions hold None."""
        labels: dict[Any, Any] = dict(
            self._lead_verdicts.select("question_id", "choice").orderBy("question_id").collect()
        )
        kind = object if None in labels.values() else None  # pandas would turn whole numbers into floats
        return pandas.Series(labels, name="agg_label", dtype=kind).rename_axis("task")

    def release(self) -> None:
        self._analysis.context.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @property
    def _lead_verdicts(self) -> DataFrame:
        return self.verdicts.where(F.col("method") == self._analysis.lead)


def aggregate(
    answers: Frame,
    method: str | Sequence[str] = "auto",
    questions: Frame | None = None,
    *,
    installs: Frame | None = None,
    apps: Frame | None = None,
    groups: Frame | None = None,
    hits: Frame | None = None,
    corpus: Frame | None = None,
    weights_from: str | PathLike[str] | Run | Result | None = None,
    settings: Options = None,
) -> Result:
    """Verdicts by one method or several. With `weights_from`, score by an earlier fit's weights, with no refit."""
    names = [method] if isinstance(method, str) else list(method)
    registry.check_names(names)
    chosen = _settings(settings)
    frames = {"answers": answers, "questions": questions, "installs": installs, "apps": apps, "groups": groups}
    frames |= {"hits": hits, "corpus": corpus}
    with explained_failures():
        sources = {table: adopt_frame(frame, table, chosen) for table, frame in frames.items() if frame is not None}
        workspace = Workspace(sources["answers"].rows.sparkSession)
        trained = None if weights_from is None else _trained(workspace.spark, weights_from)
        with workspace.work, workspace.results, sized_for(sources["answers"], chosen, workspace) as size:
            context = prepare(sources, chosen, size, workspace)
            analysis = analyse(context, registry.choose(names, context, trained), trained)
            outputs = [table.persist() for table in (analysis.verdicts, analysis.participants)]
            for table in outputs:
                workspace.results.callback(table.unpersist)
            union_all(table.select("method") for table in outputs).count()
            # Success: the results outlive this block.
            workspace.results = workspace.results.pop_all()
    checked = analysis.context.checked
    return Result(
        outputs[0],
        outputs[1],
        checked.rows.set_aside,
        analysis.methods,
        of_log(checked)["rows"],
        analysis,
    )


def evaluate(verdicts: DataFrame, questions: Frame, by: str | None = "level") -> DataFrame:
    """Success for each value of the column `by`, and over all keyed questions, where it is null."""
    columns = list(getattr(questions, "columns", ()))  # a Series of keys has none
    has_own_column = by in columns and by not in ("level", "topic", "program_id")
    source = adopt_frame(
        questions, "questions", make_settings({"questions.columns.topic": by} if has_own_column else {})
    )
    segment = "topic" if has_own_column else by
    if "correct_choice" not in source.rows.columns:
        raise Refusal("The questions DataFrame has no keys to evaluate by. Add a correct_choice column.")
    if segment not in (None, "level", *source.rows.columns):
        raise Refusal(f"The questions DataFrame has no column {by!r}. It has: {', '.join(columns)}.")
    as_text = F.col("question_id").cast("string")
    described = one_row_each(source.rows.withColumn("listed", F.lit(True)))
    refuse_rival_keys(described, source.name)
    keys = accuracy.keyed(described, *filter(None, [segment])).withColumn("question_id", as_text)
    within = [name for name in ("method",) if name in verdicts.columns]
    given = verdicts.select(*within, as_text.alias("question_id"), "choice")
    if not keys.isEmpty() and keys.join(given, "question_id", "left_semi").isEmpty():
        raise ids.no_match("question_id", (source.name, source.rows), ("the verdicts", verdicts))
    asked = keys.crossJoin(given.select(*within).distinct()) if within else keys
    key = choices.among_own(F.col("correct_choice"), F.array("choice"), given.schema["choice"].dataType)
    judged = asked.join(given, [*within, "question_id"], "left").withColumn("key", key)
    table = accuracy.accuracy(choices.with_matching_keys(judged), within, segment)
    return table.withColumnRenamed("topic", by) if by and has_own_column else table


def classify(
    installs: Frame, apps: Frame, rule: str | Sequence[str] = "significant", *, settings: Options = None
) -> DataFrame:
    """Memberships by one rule or several: `rule`, `participant_id`, `group` and `weight`. Nothing stays cached."""
    chosen = _settings(settings)
    install_log, catalogue = adopt_frame(installs, "installs", chosen), adopt_frame(apps, "apps", chosen)
    workspace = Workspace(install_log.rows.sparkSession)
    with workspace.work, explained_failures():
        counts = study_apps(install_log, catalogue, workspace).counts
    return rules.apply_rules(counts, [rule] if isinstance(rule, str) else list(rule), chosen.groups.significant_above)


def read_run(spark: SparkSession, location: str | PathLike[str]) -> Run:
    """The latest run published in a folder, or the run whose own folder is given."""
    return Run.open(spark, fspath(location))


def _settings(settings: Options) -> Settings:
    return settings if isinstance(settings, Settings) else make_settings(settings)


def _trained(spark: SparkSession, source: str | PathLike[str] | Run | Result) -> Trained:
    if not isinstance(source, Result):
        return (source if isinstance(source, Run) else read_run(spark, source)).trained()
    fitting = source._analysis.fitting
    if not fitting.fits:
        raise Refusal("weights_from has no fitted method to take weights from. Aggregate it by auto or pm.")
    # They were let go with the rest of that call's work, so the first use computes them again.
    for table in (fitting.trained.weights, fitting.trained.taught):
        source._analysis.context.workspace.keep(table)
    return fitting.trained
