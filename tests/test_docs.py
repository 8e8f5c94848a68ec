"""Runs the examples in the README and the docs."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import ROOT

from crowdqa_spark.methods import registry
from crowdqa_spark.settings import reference
from crowdqa_spark.simulation import Show, write_show

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)
BATCH = "task,worker,label\nq1,w1,B\nq1,w2,B\nq1,w3,A\nq2,w1,C\n"
PLACES = {"$LOGS": "show", "$RESULTS": "nightly", "$DAY": "2026-12-31"}


@pytest.fixture(scope="module")
def readers_folder(spark, tmp_path_factory):
    """What the examples take for granted."""
    folder = tmp_path_factory.mktemp("reader")
    write_show(spark, Show(2000, seed=1), str(folder / "show"))
    (folder / "batch.csv").write_text(BATCH)
    shutil.copytree(ROOT / "conf", folder / "conf")
    shutil.copytree(ROOT / "tests" / "published_v1", folder / "results")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, spark, crowdqa, readers_folder, monkeypatch, request):
    monkeypatch.chdir(readers_folder)
    monkeypatch.setattr(registry, "METHODS", dict(registry.METHODS))
    names = {"spark": spark}
    with working_folder(spark, readers_folder):
        for language, example in EXAMPLE.findall(page.read_text()):
            if language == "python":
                exec(example, names)
                continue
            if "Millionaire/" in example:
                lay_out_published_files(request.getfixturevalue("shared"), readers_folder / "Millionaire")
            for line in example.replace("\\\n", " ").splitlines():
                run_line(shlex.split(line, comments=True), crowdqa)


def run_line(words, crowdqa):
    program = Path(words[0]).name
    if program == "make":
        assert subprocess.run([*words, "--dry-run"], cwd=ROOT, capture_output=True).returncode == 0
    elif program == "python":  # a benchmark: its options must parse
        assert subprocess.run([sys.executable, *words[1:], "--help"], cwd=ROOT, capture_output=True).returncode == 0
    elif program == "pip":  # CI installs the wheel
        assert words[1] == "install"
    else:
        # A cluster's own options are Spark's business, so only the job's are run here.
        arguments = ["run", *words[words.index("jobs/nightly.py") + 1 :]] if program == "spark-submit" else words[1:]
        assert program in ("crowdqa", "spark-submit")
        finished = crowdqa(*(re.sub(r"\$\w+", lambda name: PLACES[name[0]], word) for word in arguments))
        assert finished.status == 0, finished.err


def lay_out_published_files(shared, folder):
    folder.mkdir(exist_ok=True)
    shutil.copyfile(shared / "exports" / "millionaire.csv", folder / "answer.csv")
    shutil.copyfile(shared / "data" / "millionaire" / "as_published" / "question.csv", folder / "question.csv")


@contextmanager
def working_folder(spark, folder):
    """Java's working folder does not follow Python's."""
    files = spark._jvm.org.apache.hadoop.fs.FileSystem.getLocal(spark._jsc.hadoopConfiguration())
    before = files.getWorkingDirectory()
    files.setWorkingDirectory(spark._jvm.org.apache.hadoop.fs.Path(folder.as_uri()))
    try:
        yield
    finally:
        files.setWorkingDirectory(before)


def test_the_settings_page_is_the_output_of_crowdqa_settings():
    assert reference() in (ROOT / "docs" / "settings.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
