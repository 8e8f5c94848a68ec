import os
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

from crowdqa_spark.session import start_session

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def spark():
    """A real local Spark. CI repeats the `portable` tests with these variables set."""
    settings = {"spark.sql.ansi.enabled": os.environ["TEST_ANSI"]} if "TEST_ANSI" in os.environ else {}
    if "TEST_CONNECT" in os.environ:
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
