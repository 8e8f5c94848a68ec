"""Real `spark-submit` processes."""

import os
import signal
import subprocess
import time

import pytest
from standalone import ENVIRONMENT, local_submit, standalone
from support import ROOT, latest, manifest_of, published, random_rows, write_parquet


def submit(command, folder, *arguments):
    job = [*command, ROOT / "jobs" / "nightly.py", *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(job, env=ENVIRONMENT, cwd=folder, start_new_session=True, **output)


def read_until(job, text):
    lines = []
    for line in job.stdout:
        if text in line:
            return
        lines.append(line)
    pytest.fail(f"The job ended before {text!r}:\n{''.join(lines)[-3000:]}")


@pytest.fixture
def answers(tmp_path):
    return write_parquet(tmp_path / "answers.parquet", [row[:3] for row in random_rows(seed=7)])


def test_a_cluster_that_loses_an_executor_gives_the_verdicts_of_local_mode(crowdqa, answers, tmp_path):
    options = (
        "--answers",
        answers,
        "--method",
        "auto",
        "--method",
        "pm",
        "--set",
        "fit.max_rounds=13",
        "--set",
        "fit.tolerance=0",
    )
    assert crowdqa("run", *options, "--out", tmp_path / "local").status == 0
    with standalone(tmp_path, workers=2) as cluster:
        job = submit(cluster.submit, tmp_path, *options, "--out", tmp_path / "out", "--set", "engine.blocks=4")
        read_until(job, "pm: round 11")
        # The first round's tasks may all have gone to one executor, so both go. Their workers start new ones.
        executors = cluster.executors()
        assert len(executors) == 2
        for executor in executors:
            executor.kill()
        rest = job.communicate(timeout=300)[0]
    assert job.returncode == 0, rest
    assert "resuming after round 10" in rest

    def scores(out):
        return {(row["method"], row["question_id"], row["choice"]): row["score"] for row in published(out, "verdicts")}

    assert scores(tmp_path / "out") == pytest.approx(scores(tmp_path / "local"), abs=1e-4)
    assert manifest_of(tmp_path / "out")["spark"]["spark.master"].startswith("spark://")
    assert sorted(entry.name for entry in (tmp_path / "out").iterdir()) == ["LATEST", "runs"]


def test_after_sigkill_latest_is_whole_and_the_next_run_clears_up(crowdqa, answers, tmp_path):
    out = tmp_path / "out"
    options = ("--answers", answers, "--out", out, "--method", "mv")
    assert crowdqa("run", *options).status == 0
    first = latest(out)
    job = submit(local_submit(), tmp_path, *options)
    read_until(job, "crowdqa: tables")
    while len(list(out.glob("runs/*/verdicts"))) < 2 and job.poll() is None:
        time.sleep(0.02)
    os.killpg(job.pid, signal.SIGKILL)
    job.communicate()
    assert latest(out) == first
    assert list(out.glob("_scratch-*"))
    assert crowdqa("run", *options).status == 0
    assert sorted((out / "runs").iterdir()) == [first, latest(out)]
    assert not list(out.glob("_scratch-*"))


def test_a_refusal_reaches_the_scheduler_as_status_2(tmp_path):
    job = submit(local_submit(), tmp_path, "--answers", "absent.parquet", "--out", "out")
    output = job.communicate(timeout=120)[0]
    assert job.returncode == 2
    assert "absent.parquet" in output
    assert "Traceback" not in output
    assert "\tat " not in output
    assert not list(tmp_path.iterdir())
