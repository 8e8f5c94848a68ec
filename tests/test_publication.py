import csv
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from support import ROOT, choices_of, latest, manifest_of, published, rows_of, write_parquet

import crowdqa_spark as cq
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.publish import claim
from crowdqa_spark.publish.store import REMOVING, Store
from crowdqa_spark.redact import redact
from crowdqa_spark.run import nightly
from crowdqa_spark.settings import Settings

OLD_RUN = "2020-01-01_20200101T000000000000Z_000000"


@pytest.fixture
def answers(tmp_path):
    return write_parquet(
        tmp_path / "answers" / "first.parquet", rows_of("q1: a=B b=B c=A; q2: a=D b=D; q3: a=A b=D")
    ).parent


@pytest.fixture
def out(tmp_path):
    """An output folder that holds one published run."""
    return shutil.copytree(ROOT / "tests" / "published_v1", tmp_path / "out")


@pytest.fixture
def vote(crowdqa, answers, out):
    return lambda *more: crowdqa("run", "--answers", answers, "--out", out, "--method", "mv", *more)


def test_a_failure_at_any_step_leaves_latest_whole_and_the_next_run_succeeds(vote, out, monkeypatch):
    before = latest(out)
    write_bytes, write_table = FileSystem.write_bytes, Store.write_table
    for step in ("owner.json", "verdicts", "accuracy", "report.html", "manifest.json", "LATEST"):

        def failing(write, step=step):
            def disk_full(self, *arguments):
                if any(isinstance(name, str) and step in name.split("/") for name in arguments):
                    assert latest(out) == before
                    raise OSError("No space left on device")
                return write(self, *arguments)

            return disk_full

        with monkeypatch.context() as patch:
            patch.setattr(FileSystem, "write_bytes", failing(write_bytes))
            patch.setattr(Store, "write_table", failing(write_table))
            finished = vote()
        assert (finished.status, latest(out)) == (1, before), step
        assert "No space left" in finished.err
        assert all(
            (run / "manifest.json").exists() and (run / "report.html").exists() for run in (out / "runs").iterdir()
        )
    assert vote().status == 0
    assert sorted(entry.name for entry in out.iterdir()) == ["LATEST", "runs"]
    assert choices_of(out, "mv") == {"q1": "B", "q2": "D", "q3": None}


def test_changes_retention_and_the_size_gate(vote, answers, out):
    first = latest(out)
    (first / "notes.txt").write_text("mine")
    (out / "runs" / "archive").mkdir()
    (out / "runs" / OLD_RUN / "verdicts").mkdir(parents=True)
    (out / "runs" / OLD_RUN / REMOVING).write_text('["verdicts"]')
    assert vote("--set", "retention.keep_runs=1").status == 0
    assert not (out / "runs" / OLD_RUN).exists()
    assert [(r["question_id"], r["previous_choice"], r["choice"]) for r in published(out, "changes")] == [
        ("q2", "C", "D")
    ]
    assert [entry.name for entry in first.iterdir()] == ["notes.txt"]
    assert (out / "runs" / "archive").exists()

    second = latest(out)
    write_parquet(answers / "first.parquet", rows_of("q1: a=B"))
    refused = vote()
    assert (refused.status, latest(out)) == (2, second)
    assert "gates.min_size_ratio" in refused.err
    assert vote("--set", "gates.min_size_ratio=0").status == 0
    assert second.exists()
    assert latest(out) != second


def test_a_backfill_counts_its_own_day_and_leaves_latest_alone(spark, crowdqa, tmp_path, out):
    rows = [
        ("q", "a", "X", datetime(2020, 5, 1, 23, 59, tzinfo=UTC)),
        ("q", "a", "Y", datetime(2020, 5, 2, tzinfo=UTC)),
    ]
    log = write_parquet(tmp_path / "dated.parquet", rows, ("question_id", "participant_id", "choice", "answered_at"))
    before = latest(out)
    assert crowdqa("run", "--answers", log, "--out", out, "--method", "mv", "--as-of", "2020-05-01").status == 0
    assert latest(out) == before
    (backfill,) = (out / "runs").glob("2020-05-01*")
    assert cq.read_run(spark, backfill).verdicts.head()["choice"] == "X"


def test_two_runs_at_once_both_publish(spark, answers, tmp_path):
    request = nightly.Request({"answers": str(answers)}, str(tmp_path / "both"), Settings(), ["mv"])
    with ThreadPoolExecutor(2) as pool:
        manifests = list(pool.map(lambda _: nightly.run(spark.newSession(), request), range(2)))
    assert latest(tmp_path / "both").name == max(manifest["run_id"] for manifest in manifests)
    for manifest in manifests:
        assert cq.read_run(spark, tmp_path / "both" / "runs" / manifest["run_id"]).verdicts.count() == 3


def test_only_dead_runs_are_cleared(spark, out):
    dead = subprocess.Popen([sys.executable, "-c", ""])
    dead.wait()
    owners = {"1": (claim._machine(), dead.pid), "2": (claim._machine(), os.getpid()), "3": ("far", 1), "4": ("far", 1)}
    for digit, (machine, pid) in owners.items():
        (out / "runs" / f"{OLD_RUN[:-1]}{digit}").mkdir()
        scratch = out / f"_scratch-{OLD_RUN[:-1]}{digit}"
        scratch.mkdir()
        (scratch / "owner.json").write_text(json.dumps({"machine": machine, "pid": pid}))
    for silent in (scratch / "owner.json", scratch):
        os.utime(silent, (0, 0))
    with claim.claimed(FileSystem(spark), str(out), OLD_RUN, None):
        pass
    assert sorted(path.name[-1] for path in out.glob("_scratch-*")) == ["2", "3"]
    assert sorted(path.name[-1] for path in out.glob("runs/2020*")) == ["2", "3"]


def test_files_that_arrive_during_a_run_are_not_read(vote, answers, out, monkeypatch):
    prepare = nightly.prepare

    def after_an_arrival(*arguments):
        write_parquet(answers / "late.parquet", rows_of("q9: a=A"))
        return prepare(*arguments)

    monkeypatch.setattr(nightly, "prepare", after_an_arrival)
    assert vote().status == 0
    assert set(choices_of(out, "mv")) == {"q1", "q2", "q3"}


@pytest.mark.portable
@pytest.mark.skipif("TEST_CONNECT" in os.environ, reason="publishing needs a classic session")
def test_a_run_through_a_mount_with_a_password_in_its_uri(spark, crowdqa, answers, tmp_path):
    spark.sparkContext._jsc.hadoopConfiguration().set(
        "fs.viewfs.mounttable.me:hunter2@lake.link./data", tmp_path.as_uri()
    )
    lake = "viewfs://me:hunter2@lake/data"
    arguments = (
        "--answers",
        f"{lake}/answers",
        "--out",
        f"{lake}/mounted[1]",
        "--set",
        "engine.blocks=2",
        "--set",
        "fit.max_rounds=2",
    )
    finished = crowdqa("run", *arguments)
    assert finished.status == 0, finished.err
    assert cq.read_run(spark, f"{lake}/mounted[1]").verdicts.count() == 6
    shown = crowdqa("show", f"{lake}/mounted[1]")
    assert "did not converge" in shown.out
    texts = [(latest(tmp_path / "mounted[1]") / name).read_text() for name in ("manifest.json", "report.html")]
    assert not any("hunter2" in text for text in (*texts, *finished[1:], *shown[1:]))
    assert manifest_of(tmp_path / "mounted[1]")["inputs"]["answers"]["location"] == "viewfs://***@lake/data/answers"


@pytest.mark.parametrize("asked", [0, 12], ids=["no questions table", "blocks of unanswered questions"])
def test_a_disk_and_any_other_file_system_get_the_same_tables(spark, crowdqa, answers, tmp_path, asked):
    lake = f"lake{asked}"  # Hadoop remembers each name's mounts
    spark.sparkContext._jsc.hadoopConfiguration().set(f"fs.viewfs.mounttable.{lake}.link./data", tmp_path.as_uri())
    groups = write_parquet(tmp_path / "g.parquet", [("a", "TR"), ("b", "TR")], ("participant_id", "group"))
    options = ["--answers", answers, "--groups", groups, "--method", "mv", "--method", "pm", "--set", "engine.blocks=5"]
    if asked:
        questions = [(f"q{number}", 1) for number in range(asked)]
        options += ["--questions", write_parquet(tmp_path / "q.parquet", questions, ("question_id", "level"))]
    for out in (tmp_path / "disk", f"viewfs://{lake}/data/other"):
        finished = crowdqa("run", *options, "--set", "fit.max_rounds=1", "--out", out)
        assert finished.status == 0, finished.err

    counts = manifest_of(tmp_path / "disk")["tables"]
    assert counts == manifest_of(tmp_path / "other")["tables"]
    assert (counts["verdicts"], counts["participants"], counts["group_verdicts"]) == (2 * (asked or 3), 6, 3)
    for name in ("verdicts", "participants", "weights", "questions", "group_verdicts"):
        by_arrow, by_spark = (spark.read.parquet(str(latest(tmp_path / out) / name)) for out in ("disk", "other"))
        assert by_arrow.schema == by_spark.schema
        rows, same_rows = (sorted(map(repr, published(tmp_path / out, name))) for out in ("disk", "other"))
        assert (rows, len(rows)) == (same_rows, counts[name])
    scores = {r["question_id"]: r["scores"] for r in published(tmp_path / "disk", "verdicts") if r["method"] == "mv"}
    assert (scores["q2"], scores["q3"], scores.get("q7")) == ([("D", 1)], [("A", 0.5), ("D", 0.5)], None)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("s3a://KEY:se/cr+et@bucket/a", "s3a://***@bucket/a"),
        ("wasbs://box@account/a?sv=1&sig=abc", "wasbs://box@account/a?sv=1&sig=***"),
        ("fs.s3a.secret.key=abc next", "fs.s3a.secret.key=*** next"),
        ("hdfs://host:8020/logs", "hdfs://host:8020/logs"),
    ],
)
def test_credentials_are_hidden(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    ("source", "target"),
    [("answers", "answers/out"), ("answers/first.parquet", "."), ("*", "new"), ("link", "answers/out")],
)
def test_overlapping_folders_are_refused(crowdqa, answers, tmp_path, source, target):
    (tmp_path / "link").symlink_to(answers)
    finished = crowdqa("run", "--answers", tmp_path / source, "--out", tmp_path / target)
    assert (finished.status, "overlap" in finished.err) == (2, True)


def test_an_export_keeps_text_as_text(crowdqa, tmp_path):
    rows = [("007", "a", "=1+1"), ("12", "a", "1/2/2020"), ("q2", "a", 'Çay, "demli"\nbardak')]
    log = write_parquet(tmp_path / "log.parquet", rows)
    assert crowdqa("run", "--answers", log, "--out", tmp_path / "out", "--method", "mv").status == 0
    assert crowdqa("export", tmp_path / "out", "verdicts", "--out", tmp_path / "v.csv").status == 0
    assert (tmp_path / "v.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "v.csv").open(encoding="utf-8-sig", newline="") as file:
        found = [(row["question_id"], row["choice"], row["votes"]) for row in csv.DictReader(file)]
    assert found == [("'007", "'=1+1", "1"), ("12", "'1/2/2020", "1"), ("q2", 'Çay, "demli"\nbardak', "1")]
