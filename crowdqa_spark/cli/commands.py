"""The commands. Spark is imported lazily, so that help and `show` are instant."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer
lazy from pyspark.sql import SparkSession

from crowdqa_spark import __version__
from crowdqa_spark.cli import options as o
from crowdqa_spark.errors import Refusal
from crowdqa_spark.progress import log
from crowdqa_spark.publish.layout import Manifest, open_run, run_folder
from crowdqa_spark.redact import redact
from crowdqa_spark.report.summary import print_summary
lazy from crowdqa_spark.engine.shuffle import warm_up
lazy from crowdqa_spark.methods.registry import check_names
lazy from crowdqa_spark.publish.export import export_csv
lazy from crowdqa_spark.publish.published import Run
lazy from crowdqa_spark.run import groups_only, nightly
lazy from crowdqa_spark.run.inspection import inspect
lazy from crowdqa_spark.session import end_session, start_session
lazy from crowdqa_spark.settings import Settings, reference
lazy from crowdqa_spark.simulation import Show, write_show

DEMO_ANSWERS = 25_000

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise Exit


@app.callback()
def crowdqa(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find the right answers to multiple-choice questions from a crowd's answers."""


@app.command()
def run(
    answers: o.Answers,
    out: o.Out,
    questions: o.Questions = None,
    installs: o.Installs = None,
    apps: o.Apps = None,
    groups: o.Groups = None,
    hits: o.Hits = None,
    corpus: o.Corpus = None,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="auto, mv, co, cw, hybrid, pm, cm, ds, expert, targeted, search or all. Repeatable. "
            "Default: auto and mv.",
        ),
    ] = None,
    weights_from: Annotated[
        str | None, Option(metavar="DIR", help="Score by a published run's weights, with no refit.")
    ] = None,
    as_of: o.AsOf = None,
    config: o.Config = None,
    assignments: o.Assignments = None,
) -> None:
    """Give a verdict on every question, and publish the run."""
    o.given(out=out, weights_from=weights_from)
    inputs = o.given(
        answers=answers, questions=questions, installs=installs, apps=apps, groups=groups, hits=hits, corpus=corpus
    )
    request = nightly.Request(inputs, out, o.read_settings(config, assignments, as_of), method or (), weights_from)
    check_names(request.methods)
    with _spark(o.looks_small(inputs.values())) as spark:
        warm_up(spark)
        _summarise(nightly.run(spark, request), out)


@app.command()
def check(
    answers: o.Answers,
    questions: o.Questions = None,
    installs: o.Installs = None,
    apps: o.Apps = None,
    groups: o.Groups = None,
    hits: o.Hits = None,
    corpus: o.Corpus = None,
    as_of: o.AsOf = None,
    config: o.Config = None,
    assignments: o.Assignments = None,
) -> None:
    """Say what the inputs are understood to be, and fit nothing."""
    inputs = o.given(
        answers=answers, questions=questions, installs=installs, apps=apps, groups=groups, hits=hits, corpus=corpus
    )
    chosen = o.read_settings(config, assignments, as_of)
    with _spark(o.looks_small(inputs.values())) as spark:
        for line in inspect(spark, inputs, chosen):
            print(line)


@app.command()
def classify(
    installs: o.Installs,
    apps: o.Apps,
    out: o.Out,
    as_of: o.AsOf = None,
    config: o.Config = None,
    assignments: o.Assignments = None,
) -> None:
    """Publish only the app-based groups."""
    o.given(out=out)
    request = nightly.Request(o.given(installs=installs, apps=apps), out, o.read_settings(config, assignments, as_of))
    with _spark(o.looks_small(request.inputs.values())) as spark:
        _summarise(groups_only.run(spark, request), out)


@app.command()
def show(folder: o.Published) -> None:
    """Print the latest run's summary."""
    if ":/" in folder:
        with _spark(small=True) as spark:
            published = Run.open(spark, folder)
        run_path, manifest = published.folder, published.manifest
    else:
        run_path, manifest = open_run(
            folder, lambda path: Path(path).read_text("utf-8") if Path(path).is_file() else None
        )
    print_summary(manifest, redact(run_path))


@app.command()
def export(
    folder: o.Published,
    table: Annotated[str, Argument(metavar="[TABLE]", help="The table to export.")] = "verdicts",
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="The file to write. Default: TABLE.csv.")] = None,
    method: Annotated[str | None, Option(metavar="NAME", help="Only this method's rows.")] = None,
) -> None:
    """Write one of a run's tables as a CSV file for a spreadsheet."""
    target = out or Path(f"{table}.csv")
    if target.is_dir() or (out is None and target.exists()):
        raise Refusal(f"{target} exists. Name the file to write, or to replace, with --out.")
    with _spark(small=True) as spark:
        print(f"Wrote {export_csv(Run.open(spark, folder), table, method, target):,} rows to {target}")


@app.command()
def simulate(
    answers: Annotated[int, Option(metavar="COUNT", min=1, help="How many answers.", show_default=False)],
    out: o.Out,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same show.")] = 0,
    per_question: Annotated[float, Option(min=1, help="Mean answers to a question.")] = 113,
    per_participant: Annotated[float, Option(min=1, help="Mean answers by a participant.")] = 5.75,
    app_signal: Annotated[float, Option(min=0, help="How strongly apps predict knowledge. 0: not at all.")] = 1,
    phones: Annotated[int, Option(min=0, help="The most participants with installs.")] = 500_000,
) -> None:
    """Write a simulated quiz show: answers, questions, installs, apps and corpus."""
    o.given(out=out)
    with _spark(small=answers <= 300_000) as spark:
        write_show(spark, Show(answers, seed, per_question, per_participant, app_signal, phones), out)
    print(f"Wrote {answers:,} simulated answers to {redact(out)}")


@app.command()
def demo(
    out: Annotated[str | None, Option(metavar="DIR", help="Where to publish. Default: a temporary folder.")] = None,
) -> None:
    """Simulate a quiz show, run every method on it, and show the result."""
    with _spark(small=True) as spark, tempfile.TemporaryDirectory(prefix="crowdqa-simulated-") as data:
        out = out or tempfile.mkdtemp(prefix="crowdqa-demo-")
        inputs = write_show(spark, Show(DEMO_ANSWERS, seed=1), data)
        _summarise(
            nightly.run(spark, nightly.Request(inputs, out, Settings(), ["all"], notes=("The data is simulated.",))),
            out,
        )


@app.command()
def settings() -> None:
    """List every setting, with its default."""
    print(reference())


@contextmanager
def _spark(small: bool) -> Iterator[SparkSession]:
    log.info("starting Spark")
    spark = start_session(small)
    try:
        yield spark
    finally:
        end_session(spark)


def _summarise(manifest: Manifest, out: str) -> None:
    print_summary(manifest, redact(run_folder(out, manifest["run_id"])))
