"""A run that publishes memberships and app statistics, and needs no answers."""

from contextlib import closing

from pyspark.sql import SparkSession

from crowdqa_spark.errors import Refusal
from crowdqa_spark.groups.memberships import find_memberships
from crowdqa_spark.progress import Stages
from crowdqa_spark.publish.claim import claimed
from crowdqa_spark.publish.layout import Manifest
from crowdqa_spark.run.analysis import explained_failures
from crowdqa_spark.run.nightly import Request, open_inputs, publish
from crowdqa_spark.run.tables import Table, app_tables
from crowdqa_spark.run.writing import TableWriter
from crowdqa_spark.workspace import Workspace


def run(spark: SparkSession, request: Request) -> Manifest:
    stage = Stages()
    with closing(Workspace(spark)) as workspace, explained_failures():
        with stage("check"):
            store, run_id, sources, manifest = open_inputs(request, workspace)
            newest = next(store.complete_runs(), None)
            if newest and "verdicts" in store.manifest(newest)["tables"]:
                raise Refusal("--out holds runs with verdicts, and LATEST would move off them. Give another folder.")
            memberships = find_memberships(sources, request.settings, workspace)
        if not memberships or not memberships.apps:
            raise Refusal(f"{sources['installs'].name} has no install of an app with a category. Check both inputs.")
        with claimed(store.files, store.out, run_id, None) as claim:
            with stage("tables"), closing(TableWriter(store, run_id)) as writer:
                writer.start({"memberships": Table(memberships.table, grows=True), **app_tables(memberships.apps)})
                row_counts, _ = writer.finish()
            manifest |= {"apps": memberships.apps.summary, "tables": row_counts, "seconds": stage.seconds}
            return publish(store, claim, manifest, request.settings)
