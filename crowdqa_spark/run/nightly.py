"""One run, from locations to a published folder."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from pyspark.sql import DataFrame, SparkSession

from crowdqa_spark.evaluation.agreement import krippendorff_alpha
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading import read_source
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.methods import registry
from crowdqa_spark.progress import Stages, log
from crowdqa_spark.publish import gates
from crowdqa_spark.publish.claim import Claim, claimed
from crowdqa_spark.publish.layout import MODELS, REPORT, Manifest, new_run_id, run_folder
from crowdqa_spark.publish.published import Run, literal_path
from crowdqa_spark.publish.store import Rows, Store
from crowdqa_spark.report.page import render_report
from crowdqa_spark.run import manifest as manifests
from crowdqa_spark.run.analysis import Analysis, analyse, explained_failures, prepare, sized_for
from crowdqa_spark.run.tables import Table, run_tables
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace

# While one table's query is planned on the driver, the executors work on another's.
TABLES_AT_ONCE = 3


@dataclass(frozen=True)
class Request:
    inputs: dict[str, str]  # locations, by table
    out: str
    settings: Settings
    methods: Sequence[str] = ()
    weights_from: str | None = None
    notes: tuple[str, ...] = ()  # for the manifest and the report


def run(spark: SparkSession, request: Request) -> Manifest:
    registry.check_names(request.methods)
    settings, stage = request.settings, Stages()
    with closing(Workspace(spark)) as workspace, explained_failures():
        with stage("read"):
            store, run_id, sources, manifest = open_inputs(request, workspace)
            source_run = Run.open(spark, request.weights_from) if request.weights_from else None
            trained = source_run.trained() if source_run else None
        with sized_for(sources["answers"], settings, workspace) as partitions:
            with stage("check"):
                context = prepare(sources, settings, partitions, workspace)
                manifest |= manifests.of_log(context.checked)
                manifest["notes"] += request.notes
                gates.refuse_shrunken_log(store, run_id, manifest, settings.gates.min_size_ratio)
                registry.choose(request.methods, context, trained.methods if trained else None)
            with claimed(store.files, store.out, run_id, settings.engine.checkpoint_dir) as claim:
                workspace.scratch = claim.scratch
                with stage("fit"):
                    analysis = analyse(context, request.methods, trained)
                    workspace.work.callback(analysis.verdicts.unpersist)
                    analysis.verdicts.count()
                manifest["weights_from"] = source_run.manifest["run_id"] if source_run else None
                shown = _write_results(analysis, store, run_id, manifest, stage)
                with stage("report"):
                    store.write_file(run_id, REPORT, render_report({**manifest, "seconds": stage.seconds}, shown))
                return publish(store, claim, {**manifest, "seconds": stage.seconds}, settings)


def open_inputs(request: Request, workspace: Workspace) -> tuple[Store, str, dict[str, Source], Manifest]:
    spark, settings = workspace.spark, request.settings
    files = FileSystem(spark)
    gates.refuse_overlap(files, request.out, request.inputs)
    sources = {table: read_source(spark, table, location, settings) for table, location in request.inputs.items()}
    today = datetime.now(settings.window.timezone).date()
    run_id = new_run_id(min(settings.window.as_of or today, today))
    locations = {
        table: place if place.startswith("table:") else files.absolute(place) for table, place in request.inputs.items()
    }
    manifest = manifests.opening(run_id, locations, sources, settings, workspace)
    return Store(files, files.absolute(request.out)), run_id, sources, manifest


def write_tables(store: Store, run_id: str, tables: dict[str, Table]) -> tuple[dict[str, int], dict[str, Rows]]:
    """Each table's number of rows, and the rows of those that the report shows."""
    with _threads() as pool:
        written = dict(
            zip(tables, pool.map(partial(_write_table, store, run_id), tables, tables.values()), strict=True)
        )
    shown = {name: rows for name, (_, rows) in written.items() if rows is not None}
    return {name: count for name, (count, _) in written.items()}, shown


def publish(store: Store, claim: Claim, manifest: Manifest, settings: Settings) -> Manifest:
    claim.check()
    store.complete(claim.run_id, manifest)
    if (latest := store.advance_latest()) != claim.run_id:
        log.info("LATEST stays on the later run %s", latest)
    if settings.retention.keep_runs:
        try:
            store.keep_newest(settings.retention.keep_runs, also=claim.run_id)
        except Exception:  # the run is published, so its exit status must say so
            log.warning("some old runs could not be removed; the next run will try again")
    return manifest


def _write_results(analysis: Analysis, store: Store, run_id: str, manifest: Manifest, stage: Stages) -> dict[str, Rows]:
    """Write all tables, and add what they say to the manifest."""
    context, fitting = analysis.context, analysis.fitting
    earlier = (store.manifest(other) for other in store.complete_runs(before=run_id))
    previous = next((other for other in earlier if "verdicts" in other["tables"]), None)
    previous_run = previous and Run(context.workspace.spark, run_folder(store.out, previous["run_id"]), previous)
    with stage("tables"):
        tables = run_tables(analysis, previous_run.table("verdicts") if previous_run else None)
        row_counts, shown = write_tables(store, run_id, tables)
        alpha = krippendorff_alpha(context.checked.sheet)
    if "weights" in tables and fitting:
        store.write_file(run_id, MODELS, json.dumps(fitting.trained.to_json()))
    manifest["counts"]["participants"] = row_counts["participants"] // len(analysis.methods)
    manifest |= {
        "previous_run": previous["run_id"] if previous else None,
        "lead_method": analysis.lead,
        "methods": analysis.methods,
        "skipped_methods": analysis.skipped,
        "blocks": fitting.blocks if fitting else 0,
        "krippendorff_alpha": alpha,
        "apps": context.memberships.apps.summary if context.memberships and context.memberships.apps else None,
        "accuracy": shown["accuracy"],
        "score_bands": shown["score_bands"],
        "tables": row_counts,
    }
    return shown


def _write_table(store: Store, run_id: str, name: str, table: Table) -> tuple[int, Rows | None]:
    if not table.grows:
        rows = store.write_small_table(run_id, name, table.frame)
        return len(rows), rows
    count = store.write_table(run_id, name, table.frame)
    if not table.excerpt:
        return count, None
    path = literal_path(f"{run_folder(store.out, run_id)}/{name}")
    written: DataFrame = table.frame.sparkSession.read.schema(table.frame.schema).parquet(path)
    return count, [row.asDict() for row in table.excerpt(written).collect()] if count else []


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(TABLES_AT_ONCE)
    try:
        yield pool
    finally:
        # After a failure nothing new starts, and what runs ends before the run's folder is removed.
        pool.shutdown(cancel_futures=True)
