"""From sources to verdicts and participants: the part of a run that the command and the Python API share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame

from crowdqa_spark.engine import sizing
from crowdqa_spark.engine.shuffle import letter_batches
from crowdqa_spark.errors import Refusal
from crowdqa_spark.groups.memberships import find_memberships
from crowdqa_spark.inputs.checked import check, refuse_unusable
from crowdqa_spark.inputs.reading import explain_read_failure
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.methods import registry
from crowdqa_spark.methods.fitting import Fitting, fit_methods
from crowdqa_spark.methods.method import Context
from crowdqa_spark.methods.trained import Trained
from crowdqa_spark.progress import log
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace, spark_settings


@dataclass(frozen=True)
class Analysis:
    context: Context
    methods: dict[str, dict[str, Any]]  # what the manifest says of each
    skipped: dict[str, str]
    fitting: Fitting

    @property
    def verdicts(self) -> DataFrame:
        return self.fitting.tables["verdicts"].rows

    @property
    def participants(self) -> DataFrame:
        return self.fitting.tables["participants"].rows

    @property
    def lead(self) -> str:
        """The method whose verdicts the review lists and the report speak of."""
        return next(
            (name for name in ("auto", "expert", "ds", "cm", "pm") if name in self.methods), next(iter(self.methods))
        )


@contextmanager
def sized_for(answers: Source, settings: Settings, workspace: Workspace) -> Iterator[sizing.Size]:
    """Fit the session to the log while the work lasts, and say how to cut the log."""
    size = sizing.size_for(workspace.spark, answers.estimated_rows, settings.engine.blocks)
    fitted = {
        "spark.sql.shuffle.partitions": size.partitions,
        "spark.sql.files.minPartitionNum": size.partitions,  # or the last of a few long scans would run alone
        # Rows come by method already, and need no sort to be written that way.
        "spark.sql.optimizer.plannedWrite.enabled": "false",
        "spark.sql.maxConcurrentOutputFileWriters": 4,
        # With ICU, the first call of `lower` spends three seconds building tables that it does not use.
        "spark.sql.icu.caseMappings.enabled": "false",
        "spark.sql.inMemoryColumnarStorage.compressed": "false",  # compressing triples the cost of caching the log
        # Past 128 groups, Spark would sort all rows to collect each question's few choices.
        "spark.sql.objectHashAggregate.sortBased.fallbackThreshold": 50_000,
        **letter_batches(workspace.spark),
        **sizing.plan_settings(answers.estimated_rows),
    }
    with spark_settings(workspace.spark, fitted):
        yield size


@contextmanager
def explained_failures() -> Iterator[None]:
    """Reading is lazy, so a fault in an input can surface in any later query."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        if refusal := explain_read_failure(error):
            raise refusal from None
        if "Python worker" in str(error) and (module := re.search(r"No module named '(\w+)", str(error))):
            raise Refusal(
                f"Spark's Python workers cannot import {module[1]}.\nSet PYSPARK_PYTHON to a Python that has it, or "
                "ship the files of `make dist` with --py-files and --archives."
            ) from None
        raise


def prepare(sources: dict[str, Source], settings: Settings, size: sizing.Size, workspace: Workspace) -> Context:
    checked = check(sources["answers"], sources.get("questions"), settings, size, workspace)
    refuse_unusable(checked, settings)
    return Context(checked, settings, workspace, find_memberships(sources, settings, workspace), sources)


def analyse(context: Context, choice: registry.Choice, trained: Trained | None = None) -> Analysis:
    chosen, skipped = choice
    fitting = fit_methods({name: registry.METHODS[name] for name in chosen}, context, trained)
    outcomes = {name: _outcome(name, fitting, replayed=trained is not None) for name in chosen}
    return Analysis(context, outcomes, skipped, fitting)


def _outcome(name: str, fitting: Fitting, replayed: bool) -> dict[str, Any]:
    fits = [fit for fit in fitting.fits if fit.method == name]
    if not fits:
        return {}
    main = fits[0]
    outcome: dict[str, Any] = {"explanation": main.model.explain(main.shared)}
    if replayed:
        return {**outcome, "rounds": 0}
    slowest = max(fits, key=lambda fit: (not fit.converged, fit.rounds))
    outcome |= {
        "rounds": slowest.rounds,
        "converged": slowest.converged,
        "changes": list(slowest.changes[1:]),
        "folds": len(fits) - 1,
    }
    if slowest.converged:
        log.info("%s: converged in %d rounds, last change %.2g", name, slowest.rounds, slowest.changes[-1])
    elif slowest.tolerance:
        log.warning(
            "%s did not converge in %d rounds (last change %.2g). Raise fit.max_rounds.",
            name,
            slowest.rounds,
            slowest.changes[-1],
        )
    return outcome
