import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from support import ROOT, rows_of, write_parquet

from crowdqa_spark.settings import make_settings, parse_assignment


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--answers", "nowhere.parquet"], "nowhere.parquet"),
        (["--answers", "two_columns.parquet"], "answers.columns.choice"),
        (["--answers", "empty.parquet"], "has no rows"),
        (["--answers", "cut.parquet"], "cut.parquet"),
        (["--method", "expret"], "Did you mean 'expert'?"),
        (["--method", "cw"], "has no confidence"),
        (["--set", "fit.max_round=3"], "Did you mean 'fit.max_rounds'?"),
        (["--set", "fit.max_rounds=many"], "fit.max_rounds is 'many'"),
        (["--as-of", "yesterday"], "window.as_of is 'yesterday'"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--weights-from", "unpublished"], "holds no published run"),
    ],
)
def test_bad_input_gets_status_2_and_a_short_message(crowdqa, tmp_path, arguments, message):
    good = write_parquet(tmp_path / "good.parquet", rows_of("q: a=X"))
    write_parquet(tmp_path / "two_columns.parquet", [("q", "a")], ("question_id", "participant_id"))
    pq.write_table(pq.read_table(good).slice(0, 0), tmp_path / "empty.parquet")
    (tmp_path / "cut.parquet").write_bytes(good.read_bytes()[:-20])
    option, value = arguments
    value = tmp_path / value if option in ("--answers", "--config", "--weights-from") else value
    finished = crowdqa("run", "--answers", good, "--out", tmp_path / "out", option, value)
    assert finished.status == 2
    assert message in finished.err
    assert "Traceback" not in finished.err
    assert not (tmp_path / "out").exists()


def test_keys_that_match_nothing_in_an_export_are_refused(crowdqa, tmp_path):
    (tmp_path / "wide.csv").write_text("question_id,level,a,b\nq1,1,X,X\n")
    (tmp_path / "keys.csv").write_text("question_id,gold,level\nitem-1,X,hard\n")
    inputs = ("--answers", tmp_path / "wide.csv", "--questions", tmp_path / "keys.csv")
    finished = crowdqa("check", *inputs, "--set", "answers.format=wide")
    assert (finished.status, "has 'item-1'" in finished.err) == (2, True)


def test_keys_that_may_be_misspelled_are_pointed_out(crowdqa, tmp_path):
    (tmp_path / "answers.csv").write_text("task,worker,label\n004,a,yes\n100,a,yes\n101,a,no\n")
    (tmp_path / "keys.csv").write_text("task,gold\n4,yes\n100,y\n101,no\n")
    (tmp_path / "unknown.csv").write_text("task,verified\n100,yes\n")
    said = crowdqa("check", "--answers", tmp_path / "answers.csv", "--questions", tmp_path / "keys.csv").out
    assert "no answer, which count as wrong: 1 of 3, such as '4'" in said
    assert "nobody chose on any question, which count as wrong: 1 of 3, such as 'y'" in said
    said = crowdqa("check", "--answers", tmp_path / "answers.csv", "--questions", tmp_path / "unknown.csv").out
    assert "has no keys. If they are in 'verified'" in said


def test_a_missing_day_is_noted_and_an_export_never_replaces_an_input(crowdqa, tmp_path):
    day = write_parquet(tmp_path / "log" / "date=2026-01-01" / "part.parquet", rows_of("q: a=X")).parent
    (day / "_temporary").mkdir()
    (keys := tmp_path / "keys.csv").write_text("task,gold\nq,X\n")
    inputs, out = ("--answers", day.parent, "--questions", keys), tmp_path / "out"
    said = crowdqa("run", *inputs, "--out", out, "--method", "mv", "--as-of", "2026-01-02").out
    assert "no partition for 2026-01-02" in said
    assert "has not finished" in said
    for target, cause in {keys: "--questions", day / "more.csv": "--answers", tmp_path / "v.xlsx": ".csv"}.items():
        finished = crowdqa("export", out, "--out", target)
        assert (finished.status, cause in finished.err) == (2, True)
    assert keys.read_text() == "task,gold\nq,X\n"


def test_later_settings_win_and_lists_survive_the_shell():
    assignments = map(
        parse_assignment, ["fit.max_rounds=7", "answers.confidence_order=[low,high]", "answers.columns.choice=a.b"]
    )
    settings = make_settings({"fit": {"max_rounds": 3, "tolerance": 0}}, *assignments)
    assert (settings.fit.max_rounds, settings.fit.tolerance) == (7, 0)
    assert (settings.answers.confidence_order, settings.answers.columns) == (["low", "high"], {"choice": "a.b"})


def test_check_describes_the_input_and_writes_nothing(crowdqa, tmp_path):
    (tmp_path / "log.csv").write_text("task,worker,label\nq1,a,X\nq1,a,X\nq1,b,y\n")
    finished = crowdqa("check", "--answers", tmp_path / "log.csv")
    assert finished.status == 0
    for part in (
        "from 'task'",
        "3 read, 2 used, 1 set aside",
        "choices: 'X', 'y'",
        "repeated answer: 1",
        "participant_id='a'",
    ):
        assert part in finished.out
    assert [entry.name for entry in tmp_path.iterdir()] == ["log.csv"]


def test_show_needs_neither_java_nor_pyspark():
    program = "import sys; sys.modules['pyspark'] = None; from crowdqa_spark.cli import main; main()"
    shown = subprocess.run(
        [sys.executable, "-c", program, "show", ROOT / "tests" / "published_v1"], capture_output=True, text=True
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "8 answers by 3 participants to 3 questions" in shown.stdout


@pytest.mark.parametrize(
    ("banner", "message"), [(None, "Java was not found."), ('java version "1.8.0_412"', "Java 8 is too old.")]
)
def test_missing_or_old_java_gets_one_line(tmp_path, banner, message):
    if banner:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / "java").write_text(f"#!/bin/sh\necho '{banner}' >&2\n")
        (tmp_path / "bin" / "java").chmod(0o755)
    environment = os.environ | {"JAVA_HOME": str(tmp_path)}
    finished = subprocess.run(
        [sys.executable, "-m", "crowdqa_spark", "demo"], capture_output=True, text=True, env=environment
    )
    assert finished.returncode == 1
    assert finished.stderr.splitlines()[-1].startswith(f"{message} Install Java")
