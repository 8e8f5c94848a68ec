"""The engine's door: tables and fits in, finished fits and tables out."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from crowdqa_spark.engine import one_block, parcels, post, results
from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.many_blocks import ManyBlocks
from crowdqa_spark.engine.packing import Layout
from crowdqa_spark.engine.posted import Posted
from crowdqa_spark.engine.shuffle import Shuffled, posting
from crowdqa_spark.workspace import Workspace


@dataclass(frozen=True)
class EngineInput:
    log: Shuffled  # with a table of `answers`
    schema: StructType  # of those: question_id, participant_id, choice, and sureness where known
    questions: DataFrame | None  # one row an answered question: question_id, level, topic, key, fold, offered
    tallies: DataFrame | None  # those that the blocks do not make: see `verdicts`
    memberships: DataFrame | None  # participant_id, group (a number), weight
    published: DataFrame | None  # the `weights` table of an earlier run
    layout: Layout
    tasks: int


def run_fits(given: EngineInput, fits: list[Fit], workspace: Workspace) -> tuple[list[Fit], dict[str, Posted]]:
    """The finished fits, and the tables of `results.tables`."""
    blocks = given.layout.blocks
    by_question = {"questions": given.questions, "tallies": given.tallies}
    by_participant = {"memberships": given.memberships, "published": given.published}
    parts = [
        parcels.wrap(rows, kind, by, blocks)
        for by, tables in {"question_id": by_question, "participant_id": by_participant}.items()
        for kind, rows in tables.items()
        if rows is not None
    ]
    with posting(workspace.spark, parts) as (others, _):
        answers = given.log.letters_to(blocks, "answers")
        if blocks == 1:
            fits, letters = one_block.run(answers.union(others), given.layout, fits, workspace)
        else:
            sides = answers.union(post.only(others, *by_question)), post.only(others, *by_participant)
            fits, letters = ManyBlocks(*sides, given.layout, given.tasks, workspace).run(fits)
    return fits, results.tables(letters, given.schema)
