"""A log of many blocks: each round joins the participant blocks with the question blocks, as one Spark job.

Rounds end in local checkpoints, which are quick and die with their executor. After such a loss the blocks are built
again, and the rounds resume from the last copy in the scratch folder, or from the start where there is no folder.
"""

from contextlib import ExitStack
from functools import partial

from pyspark.sql import DataFrame

from crowdqa_spark.engine import block_steps, post
from crowdqa_spark.engine.exchange import Exchange, Meet, drop_checkpoint, lost_checkpoint
from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.packing import Layout
from crowdqa_spark.engine.post import only
from crowdqa_spark.filesystem import FileSystem, literal_path
from crowdqa_spark.progress import log
from crowdqa_spark.workspace import Workspace

ROUNDS_BETWEEN_SAVES = 10
MOST_LOSSES = 20


class ManyBlocks:
    def __init__(
        self, questions: DataFrame, participants: DataFrame, layout: Layout, tasks: int, workspace: Workspace
    ) -> None:
        """`questions` and `participants` are the parcels for the two kinds of block."""
        self.question_parcels, self.participant_parcels = questions, participants
        self.layout, self.workspace = layout, workspace
        self.exchange = Exchange(workspace.spark, tasks)
        self.saves = 0

    def run(self, fits: list[Fit]) -> tuple[list[Fit], DataFrame]:
        self.saved = fits, post.no_letters(self.workspace.spark)
        losses = 0
        while True:
            try:
                return self._resume()
            except Exception as error:
                losses += 1
                if not lost_checkpoint(error) or losses > MOST_LOSSES:
                    raise
                log.info("an executor was lost: resuming after round %d", max([0, *(f.rounds for f in self.saved[0])]))

    def _resume(self) -> tuple[list[Fit], DataFrame]:
        fits, mail = self.saved
        with ExitStack() as blocks_held, ExitStack() as mail_held:
            questions, participants = self._build_blocks(blocks_held)
            at_questions = self.exchange.meeting(only(questions, "question_block"))
            at_participants = self.exchange.meeting(only(participants, "participant_block"))
            while not all(fit.finished for fit in fits):
                mail = _round(at_questions, at_participants, mail, fits).localCheckpoint(eager=False)
                previous = mail_held.pop_all()
                mail_held.callback(drop_checkpoint, mail)
                with previous:
                    fits = _after_round(fits, post.read_on_driver(only(mail, "report")))
                rounds = max(fit.rounds for fit in fits)
                if self.workspace.scratch and rounds and rounds % ROUNDS_BETWEEN_SAVES == 0:
                    self.saved = fits, self._save(mail)
            return fits, self._finish(questions, participants, mail, fits, blocks_held)

    def _build_blocks(self, held: ExitStack) -> tuple[DataFrame, DataFrame]:
        def build(parcels: DataFrame, step: post.Handler) -> DataFrame:
            blocks = self.exchange.settle(post.handle(self.exchange.deliver(parcels), step))
            held.callback(drop_checkpoint, blocks)
            return blocks

        questions = build(self.question_parcels, partial(block_steps.build_question_block, self.layout))
        parcels = only(questions, "roster").drop("address").union(self.participant_parcels)
        return questions, build(parcels, partial(block_steps.build_participant_block, self.layout))

    def _finish(
        self, questions: DataFrame, participants: DataFrame, mail: DataFrame, fits: list[Fit], held: ExitStack
    ) -> DataFrame:
        blocks = only(questions, "question_block", "question_names", "given")
        scored = post.handle(
            self.exchange.meeting(blocks)(only(mail, "question_state")),
            partial(block_steps.finish_questions, self.layout, fits),
        ).localCheckpoint()
        held.callback(drop_checkpoint, scored)
        described = post.handle(
            self.exchange.meeting(participants)(only(scored, "agreement").union(only(mail, "participant_state"))),
            partial(block_steps.finish_participants, fits),
        )
        results = scored.where("kind != 'agreement'").union(described)
        if self.workspace.scratch:
            # A letter's parts may be read back by different tasks, so they are brought together again.
            return self.exchange.deliver(self._save(results)).drop("address")
        results = results.localCheckpoint()
        self.workspace.results.callback(drop_checkpoint, results)
        return results

    def _save(self, letters: DataFrame) -> DataFrame:
        path = f"{self.workspace.scratch}/letters-{self.saves}"
        # Small row groups: the defaults would buffer a hundred parts at a time.
        options = {
            "parquet.block.size": str(4 * post.PART_BYTES),
            "parquet.page.size.row.check.min": "1",
            "parquet.page.size.row.check.max": "1",
            "parquet.enable.dictionary": "false",
        }
        letters.write.options(**options).parquet(path, mode="overwrite")
        FileSystem(self.workspace.spark).delete(f"{self.workspace.scratch}/letters-{self.saves - 1}")
        self.saves += 1
        return self.workspace.spark.read.schema(post.SCHEMA).parquet(literal_path(path))


def _round(at_questions: Meet, at_participants: Meet, mail: DataFrame, fits: list[Fit]) -> DataFrame:
    evidence = at_participants(only(mail, "evidence", "participant_state"))
    weights = post.handle(evidence, partial(block_steps.weigh_participants, fits))
    return post.handle(
        at_questions(weights.union(only(mail, "question_state"))), partial(block_steps.score_questions, fits)
    )


def _after_round(fits: list[Fit], reports: list[tuple[dict, dict]]) -> list[Fit]:
    advanced = list(fits)
    for index in reports[0][0]:
        sums = [part for by_fit, _ in reports for part in by_fit[index]]
        advanced[index] = fits[index].after_round(sums, [moved[index] for _, moved in reports if moved])
        log.info(advanced[index].progress)
    return advanced
