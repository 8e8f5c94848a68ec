"""The engine's door: tables and fits in, finished fits and tables out."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Thread

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.engine import block_steps, one_block, parcels, post, results
from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.many_blocks import ManyBlocks
from crowdqa_spark.engine.packing import Layout
from crowdqa_spark.frames import union_all
from crowdqa_spark.workspace import Workspace, spark_settings

_LETTER_CACHE = {"spark.sql.inMemoryColumnarStorage.batchSize": 4}
_ROW_BATCHES = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": 100_000,
    # At any lower limit Spark 4 measures the batch after each row, which triples the cost of text columns.
    "spark.sql.execution.arrow.maxBytesPerBatch": 2**31 - 1,
}
# A round has nothing to adapt, and its joins must keep the partitions that they are given.
_FIXED_PLANS = {"spark.sql.adaptive.enabled": "false"}


@dataclass(frozen=True)
class EngineInput:
    answers: DataFrame  # question_id, participant_id, choice, and sureness where known
    questions: DataFrame | None  # one row an answered question: question_id, level, topic, key, fold, offered
    verdicts: DataFrame | None  # the decided ones of the votes: method, question_id, choice
    memberships: DataFrame | None  # participant_id, group (a number), weight
    published: DataFrame | None  # the `weights` table of an earlier run
    layout: Layout
    tasks: int


def letter_batches(spark: SparkSession) -> dict[str, int]:
    """For as long as the engine's tables are read: its rows are megabytes each, and a batch holds thousands."""
    # Spark 4 reads the limit in each task, so a limit on rows would also cripple parcels made again after a loss.
    limit, value = ("maxBytesPerBatch", 2**24) if spark.version >= "4" else ("maxRecordsPerBatch", 8)
    return {f"spark.sql.execution.arrow.{limit}": value}


def warm_up(spark: SparkSession) -> None:
    """Start a Python worker on a core that would idle while the log is checked. It takes two seconds."""

    def start() -> None:
        # The fit itself reports whatever goes wrong here.
        with suppress(Exception):
            post.handle(spark.range(0, 1, 1, 1).where("id < 0"), partial(block_steps.score_questions, [])).collect()

    Thread(target=start, daemon=True).start()


def run_fits(given: EngineInput, fits: list[Fit], workspace: Workspace) -> tuple[list[Fit], dict[str, DataFrame]]:
    """The finished fits, and the tables of `results.schemas`."""
    spark, blocks = workspace.spark, given.layout.blocks
    answers, classes = given.answers, given.layout.classes
    if classes:  # a byte crosses to Python much faster than text
        answers = answers.withColumn(
            "choice", (F.call_function("array_position", F.lit(classes), F.col("choice")) - 1).cast("byte")
        )
    by_question = {"answers": answers, "questions": given.questions, "verdicts": given.verdicts}
    by_participant = {"memberships": given.memberships, "published": given.published}
    parts = [parcels.by_question(rows, kind, blocks) for kind, rows in by_question.items() if rows is not None]
    parts += [parcels.by_participant(rows, kind, blocks) for kind, rows in by_participant.items() if rows is not None]
    wrapped = union_all(parts)
    try:
        with spark_settings(spark, _LETTER_CACHE | _ROW_BATCHES):
            wrapped.persist().count()
        with spark_settings(spark, _LETTER_CACHE | letter_batches(spark) | _FIXED_PLANS):
            if blocks == 1:
                fits, letters = one_block.run(wrapped, given.layout, fits, workspace)
            else:
                for_questions = F.col("kind").isin(*by_question)
                sides = wrapped.where(for_questions), wrapped.where(~for_questions)
                fits, letters = ManyBlocks(*sides, given.layout, given.tasks, workspace).run(fits)
    finally:
        wrapped.unpersist()
    schemas = results.schemas(given.answers.schema)
    return fits, {kind: parcels.unwrap(letters, kind, schema) for kind, schema in schemas.items()}
