"""Whole processes timed beside their peers, on simulated logs. Run it while nothing else runs.

python benchmarks/speed.py [CASE]... [--logs FOLDER] [--scale 0.1]
"""

import shutil
import signal
import statistics
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import pandas
import typer
from measure import CROWD_KIT, CROWDQA, PEERS, Measured, count_jobs, measure
from standalone import ROOT, local_submit, standalone
from turns import pin_workers, rounds_in_turn

MILLION = 1_000_000
ROUNDS = ("--set", "engine.blocks=4", "--set", "fit.tolerance=0", "--set", "fit.max_rounds=19")
API = (sys.executable, Path(__file__).with_name("through_api.py"))


@dataclass(frozen=True)
class Bench:
    logs: Path
    outputs: Path
    scale: float

    def log(self, millions: float, shape: str = "usual") -> Path:
        count = round(millions * MILLION * self.scale)
        folder = self.logs / f"{shape}-{count}"
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            measure(sys.executable, Path(__file__).with_name("logs.py"), shape, count, folder)
            (folder / "complete").touch()
        return folder

    def fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.outputs)) / "out"

    def run(self, log: Path, *options: object, out: Path | None = None) -> Measured:
        return measure(*CROWDQA, "run", "--answers", log / "answers", "--out", out or self.fresh(), *options)


def default(bench: Bench) -> None:
    """50M answers, defaults against crowd-kit's DawidSkene with its defaults."""
    log, out, labels = bench.log(50), bench.fresh(), bench.fresh()
    ours, theirs = bench.run(log, out=out), measure(*CROWD_KIT, log / "answers", labels)
    keys = pandas.read_parquet(log / "keys").set_index("question_id")["correct_choice"]
    errors = [
        (
            pandas.read_parquet(path, columns=["question_id", "choice"])
            .set_index("question_id")["choice"]
            .reindex(keys.index)
            != keys
        ).sum()
        for path in (next(out.glob("runs/*/verdicts/method=auto")), labels)
    ]
    _compare("crowd-kit", theirs, "crowdqa", ours)
    print(f"  errors: crowd-kit {errors[1]:,}, auto {errors[0]:,}, of {len(keys):,}")


def ds(bench: Bench) -> None:
    """10M answers, 20 rounds of Dawid-Skene each."""
    log = bench.log(10)
    ours = bench.run(log, "--method", "ds", "--set", "fit.max_rounds=20", "--set", "fit.tolerance=0")
    _compare("crowd-kit", measure(*CROWD_KIT, log / "answers", bench.fresh(), "DawidSkene", 20), "crowdqa", ours)


def rounds(bench: Bench) -> None:
    """A pm round at 10M answers: four blocks against row-level joins."""
    log = bench.log(10)
    ours = _round_seconds(bench.run(log, "--method", "pm", *ROUNDS))
    theirs = float(measure(sys.executable, PEERS, "row_level_pm", log / "answers").lines[-1][1].split()[-1])
    print(f"  row-level joins {theirs:.2f} s, four blocks {ours:.2f} s: {theirs / ours:.1f} times")


def millionaire(bench: Bench) -> None:
    """The real Millionaire data, every method and the report, against a bare Spark majority vote."""
    data = ROOT.parent / "shared" / "data" / "millionaire"
    inputs = ("--answers", data / "answers.parquet", "--questions", data / "questions.parquet")
    run = (*CROWDQA, "run", *inputs, "--method", "all", "--out")
    ours = measure(*run, bench.fresh())
    _compare("crowdqa", ours, "bare vote", measure(sys.executable, PEERS, "bare_vote", inputs[1], bench.fresh()))
    print(f"  Spark jobs: {count_jobs(*run, bench.fresh())}")


def growth(bench: Bench) -> None:
    """200M answers against 20M, with no memory settings."""
    large, small = bench.run(bench.log(200)), bench.run(bench.log(20))
    _compare("200M", large, "20M", small)
    print(f"  the driver's Python process: {large.own_gigabytes:.2f} GB against {small.own_gigabytes:.2f} GB")


def skew(bench: Bench) -> None:
    """Odd shapes of 10M answers against the usual one."""
    _against_usual(bench, "hot_question", "hot_participant", "once", "sparse")


def readers(bench: Bench) -> None:
    """10M answers as one CSV file, with UUIDs, and shuffled with random ids and repeats, against plain parquet."""
    _against_usual(bench, "csv", "uuid", "untidy")


def executors(bench: Bench) -> None:
    """A round on a standalone cluster, with one executor and with two. The two jobs take turns."""
    for method, millions in (("pm", 10), ("pm", 50), ("auto", 50)):
        log, jobs = bench.log(millions), []
        with ExitStack() as running:
            for workers in (1, 2):
                cluster = running.enter_context(standalone(bench.fresh().parent, workers, "3g"))
                pin_workers(cluster)
                options = "--answers", log / "answers", "--out", bench.fresh(), "--method", method, *ROUNDS
                jobs.append(running.enter_context(closing(rounds_in_turn(cluster, ROOT / "jobs/nightly.py", *options))))
            one, two = (statistics.median(seconds[1:]) for seconds in zip(*zip(*jobs, strict=True), strict=True))
        print(f"  {method}, {millions}M: one {one:.2f} s, two {two:.2f} s: {one / two:.2f} times")


def report(bench: Bench) -> None:
    """10M answers with questions and keys: what the statistics, the leaderboard and the report add."""
    plain, bare = _with_keys(bench), _with_keys(bench, "--set", "statistics.enabled=false")
    drawing = bare.lines[-1][0] - next(at for at, line in bare.lines if line == "crowdqa: report")
    _compare("with statistics and report", plain, "without", replace(bare, seconds=bare.seconds - drawing))


def groups(bench: Bench) -> None:
    """10M answers with questions and keys, with and without installs under all four rules."""
    log = bench.log(10, "full")
    _compare(
        "groups", _with_keys(bench, "--installs", log / "installs", "--apps", log / "apps"), "none", _with_keys(bench)
    )


def interfaces(bench: Bench) -> None:
    """Every feature through the command, spark-submit and the Python API, on a small log and a large one."""
    for millions in (0.1, 10):
        log, published = bench.log(millions, "full"), bench.fresh()
        keyed = {"questions": log / "questions"}
        features: dict[str, tuple[str, dict[str, Path]]] = {
            "default": ("auto mv", {}),
            "--weights-from": ("auto mv", {"weights-from": published}),
            "CSV": ("auto mv", {"answers": bench.log(millions, "csv") / "answers"}),
            **{methods: (methods, {}) for methods in ("mv", "co cw hybrid", "pm", "cm", "ds", "expert")},
            "keys": ("auto mv", keyed),
            "search": ("search", keyed | {"corpus": log / "corpus"}),
            "groups": ("targeted", keyed | {"installs": log / "installs", "apps": log / "apps"}),
        }
        ways = {"command": (*CROWDQA, "run"), "spark-submit": (*local_submit(), ROOT / "jobs/nightly.py"), "API": API}
        for feature, (methods, inputs) in features.items():
            options = [f"--method={method}" for method in methods.split()]
            options += [f"--{name}={path}" for name, path in ({"answers": log / "answers"} | inputs).items()]
            timings = {
                way: measure(*start, *options, "--out", bench.fresh() if published.exists() else published)
                for way, start in ways.items()
            }
            _list(f"{millions}M, {feature}", timings)
        others = {
            "export": measure(*CROWDQA, "export", published, "--out", bench.fresh()),
            "show": measure(*CROWDQA, "show", published),
            "--help": measure(*CROWDQA, "--help"),
            "crowd-kit": measure(*CROWD_KIT, log / "answers", bench.fresh()),
        }
        _list(f"{millions}M", others)


CASES = {
    case.__name__: case
    for case in (
        default,
        ds,
        rounds,
        millionaire,
        growth,
        skew,
        executors,
        readers,
        report,
        groups,
        interfaces,
    )
}


def _against_usual(bench: Bench, *shapes: str) -> None:
    """Each shape's middle run, of three taken in rotation: single runs differ by more than the goals' margins."""
    logs = [bench.log(10, shape) for shape in ("usual", *shapes)]
    passes = [[bench.run(log) for log in logs] for _ in range(3)]
    usual, *others = (sorted(runs, key=lambda run: run.seconds) for runs in zip(*passes, strict=True))
    for shape, (quickest, middle, slowest) in zip(shapes, others, strict=True):
        _compare(f"{shape} ({quickest.seconds:.1f} to {slowest.seconds:.1f} s)", middle, "usual", usual[1])


@cache
def _with_keys(bench: Bench, *options: object) -> Measured:
    log = bench.log(10, "full")
    return bench.run(log, "--questions", log / "questions", *options)


def _round_seconds(run: Measured) -> float:
    ends = [at for at, line in run.lines if ": round " in line]
    return statistics.median(later - earlier for earlier, later in pairwise(ends))


def _compare(name: str, taken: Measured, other_name: str, other: Measured) -> None:
    print(f"  {name} {taken}; {other_name} {other}: {taken.seconds / other.seconds:.2f} times")


def _list(title: str, timings: dict[str, Measured]) -> None:
    print(f"  {title}: {', '.join(f'{name} {taken.seconds:.1f} s' for name, taken in timings.items())}")


def main(
    cases: Annotated[list[str] | None, typer.Argument(help=f"Any of: {', '.join(CASES)}. Default: all.")] = None,
    logs: Annotated[Path, typer.Option(help="Where the simulated logs are kept between runs.")] = ROOT / "build/logs",
    scale: Annotated[float, typer.Option(help="Multiplies every log's size.")] = 1,
) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cluster's daemons are stopped too
    for name in cases or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as outputs:
            CASES[name](Bench(logs.resolve(), Path(outputs), scale))


if __name__ == "__main__":
    typer.run(main)
