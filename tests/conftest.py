import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import pytest
from pyspark.sql import SparkSession

from crowdqa_spark import cli
from crowdqa_spark.cli import commands
from crowdqa_spark.session import start_session

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def spark():
    """A real local Spark. CI repeats the `portable` tests with these variables set."""
    settings = {"spark.sql.ansi.enabled": os.environ["TEST_ANSI"]} if "TEST_ANSI" in os.environ else {}
    if "TEST_CONNECT" in os.environ:
        os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
        loopback = {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
        small = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2"}
        session = SparkSession.builder.remote("local[2]").config(map=settings | loopback | small).getOrCreate()
    else:
        session = start_session(small=True, extra=settings)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared is absent")
    return SHARED


@pytest.fixture
def crowdqa(spark, monkeypatch, capsys):
    """Runs a command line in this process, on the tests' Spark."""
    monkeypatch.setattr(commands, "_spark", lambda small: nullcontext(spark))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["crowdqa", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            cli.main()
        return Finished(exit_.value.code, *capsys.readouterr())

    return run


class Finished(NamedTuple):
    status: int
    out: str
    err: str
