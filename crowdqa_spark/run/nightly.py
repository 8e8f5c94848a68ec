"""One run, from locations to a published folder."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

from pyspark.sql import SparkSession

from crowdqa_spark.errors import Refusal
from crowdqa_spark.evaluation.agreement import krippendorff_alpha
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading import read_source
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.methods import registry
from crowdqa_spark.methods.method import Context
from crowdqa_spark.methods.trained import Trained
from crowdqa_spark.progress import Stages, log
from crowdqa_spark.publish import gates
from crowdqa_spark.publish.claim import Claim, claimed
from crowdqa_spark.publish.layout import MODELS, REPORT, Manifest, new_run_id, run_folder
from crowdqa_spark.publish.published import Run
from crowdqa_spark.publish.store import Rows, Store
from crowdqa_spark.report.page import render_report
from crowdqa_spark.run import manifest as manifests
from crowdqa_spark.run.analysis import analyse, explained_failures, prepare, sized_for
from crowdqa_spark.run.tables import log_tables, result_tables, review_tables
from crowdqa_spark.run.writing import TableWriter
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace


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
        with sized_for(sources["answers"], settings, workspace) as size:
            with stage("check"):
                context = prepare(sources, settings, size, workspace)
                manifest |= manifests.of_log(context.checked)
                manifest["notes"] += request.notes
                gates.refuse_shrunken_log(store, run_id, manifest, settings.gates.min_size_ratio)
                choice = registry.choose(request.methods, context, trained)
            manifest["weights_from"] = source_run.manifest["run_id"] if source_run else None
            with claimed(store.files, store.out, run_id, settings.engine.checkpoint_dir) as claim:
                # A local Spark cannot lose an executor, so it has no use for copies of its rounds.
                workspace.scratch = None if str(spark.sparkContext.master).split("[")[0] == "local" else claim.scratch
                with closing(TableWriter(store, run_id)) as writer:
                    shown = _write_results(context, choice, trained, writer, manifest, stage)
                with stage("report"):
                    store.write_file(run_id, REPORT, render_report({**manifest, "seconds": stage.seconds}, shown))
                return publish(store, claim, {**manifest, "seconds": stage.seconds}, settings)


def open_inputs(request: Request, workspace: Workspace) -> tuple[Store, str, dict[str, Source], Manifest]:
    spark, settings = workspace.spark, request.settings
    files = FileSystem(spark)
    if files.is_file(request.out):
        raise Refusal(f"--out {request.out} is a file. Give a folder; `crowdqa export` makes a single file from a run.")
    gates.refuse_overlap(files, request.out, request.inputs)
    sources = {table: read_source(spark, table, location, settings) for table, location in request.inputs.items()}
    today = datetime.now(settings.window.timezone).date()
    run_id = new_run_id(min(settings.window.as_of or today, today))
    locations = {
        table: place if place.startswith("table:") else files.absolute(place) for table, place in request.inputs.items()
    }
    manifest = manifests.opening(run_id, locations, sources, settings, workspace)
    return Store(files, files.absolute(request.out)), run_id, sources, manifest


def publish(store: Store, claim: Claim, manifest: Manifest, settings: Settings) -> Manifest:
    claim.check()
    store.complete(claim.run_id, manifest)
    if (latest := store.advance_latest()) != claim.run_id:
        log.info("LATEST stays on the later run %s", latest)
    # Another job may be reading an old run, for its changes or its weights.
    if settings.retention.keep_runs and claim.is_alone():
        try:
            store.keep_newest(settings.retention.keep_runs, also=claim.run_id)
        except Exception:  # the run is published, so its exit status must say so
            log.warning("some old runs could not be removed; the next run will try again")
    return manifest


def _write_results(
    context: Context,
    choice: registry.Choice,
    trained: Trained | None,
    writer: TableWriter,
    manifest: Manifest,
    stage: Stages,
) -> dict[str, Rows]:
    """Fit the methods, write all tables, and add what they say to the manifest."""
    store, workspace = writer.store, context.workspace
    with stage("fit"):
        writer.start(log_tables(context))
        alpha = writer.pool.submit(krippendorff_alpha, context.checked.rows)
        analysis = analyse(context, choice, trained)
    with stage("tables"):
        writer.start(result_tables(analysis))
        previous = _previous_run(store, writer.run_id, workspace.spark)
        previous_verdicts = previous.table("verdicts") if previous else None
        writer.start(review_tables(analysis, writer.read_back("verdicts", analysis.verdicts), previous_verdicts))
        row_counts, shown = writer.finish()
    fitting, memberships = analysis.fitting, context.memberships
    if fitting.fits:
        store.write_file(writer.run_id, MODELS, json.dumps(fitting.trained.to_json()))
    manifest["counts"]["participants"] = row_counts["participants"] // len(analysis.methods)
    if previous and previous.manifest["inputs"]["answers"]["location"] != manifest["inputs"]["answers"]["location"]:
        manifest["notes"].append("The previous run in this folder read other answers, so sizes were not compared.")
    manifest |= {
        "previous_run": previous.manifest["run_id"] if previous else None,
        "lead_method": analysis.lead,
        "methods": analysis.methods,
        "skipped_methods": analysis.skipped,
        "blocks": fitting.blocks,
        "krippendorff_alpha": alpha.result(),
        "apps": memberships.apps.summary if memberships and memberships.apps else None,
        "accuracy": shown["accuracy"],
        "score_bands": shown["score_bands"],
        "tables": row_counts,
    }
    return shown


def _previous_run(store: Store, run_id: str, spark: SparkSession) -> Run | None:
    earlier = (Run(spark, run_folder(store.out, other), store.manifest(other)) for other in store.complete_runs(run_id))
    return next((run for run in earlier if "verdicts" in run.manifest["tables"]), None)
