"""A log that fits one block: every round of every fit runs inside one task, and no round costs a Spark job."""

import logging
import sys
import time
from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from crowdqa_spark.engine import post
from crowdqa_spark.engine.fit import Fit, fit_in_memory
from crowdqa_spark.engine.packing import Layout, pack_participants, pack_questions
from crowdqa_spark.engine.parcels import join_parcels
from crowdqa_spark.engine.results import by_method, given_results, participant_results, question_results
from crowdqa_spark.progress import PREFIX, log
from crowdqa_spark.workspace import Workspace

SECONDS_BETWEEN_LINES = 2


def run(parcels: DataFrame, layout: Layout, fits: list[Fit], workspace: Workspace) -> tuple[list[Fit], DataFrame]:
    show_rounds = log.isEnabledFor(logging.INFO)
    letters = workspace.keep(post.handle(parcels.repartition(1), partial(_fit_all, layout, fits, show_rounds)))
    (finished,) = post.read_on_driver(post.only(letters, "fits"))
    return finished, letters


def _fit_all(layout: Layout, fits: list[Fit], show_rounds: bool, _: int, inbox: post.Inbox) -> Iterator[post.Letter]:
    packed, names, roster = pack_questions(inbox, layout)
    inbox["roster"][0] = roster
    residents, ids = pack_participants(inbox, layout)
    on_round = _RoundPrinter(show_rounds)
    finished, weighed, scored = [], [], []
    for fit in fits:
        published = residents.published.get((fit.method, fit.hidden_fold))
        done, last_weights, last_scores = fit_in_memory(fit, packed.seen_by(fit), residents.people, on_round, published)
        finished.append(done)
        weighed.append(last_weights)
        scored.append((last_scores.scores, last_scores.state))
    yield post.Letter(0, "fits", 0, finished)
    given = by_method(join_parcels(inbox["tallies"]))
    tables, agreement = question_results(0, packed, names, layout, given, finished, scored)
    yield from given_results(0, given)
    yield from tables
    yield from participant_results(0, residents.people, ids, finished, weighed, agreement)


class _RoundPrinter:
    """A task cannot call the driver, but its standard error is the terminal in local mode, or the executor's log."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.last = time.monotonic()

    def __call__(self, fit: Fit) -> None:
        if self.enabled and fit.rounds and time.monotonic() - self.last > SECONDS_BETWEEN_LINES:
            self.last = time.monotonic()
            print(f"{PREFIX}{fit.progress}", file=sys.stderr, flush=True)
