"""Starting Spark for the command line, with its noise out of the way."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import psutil
import pyspark
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from crowdqa_spark.errors import JavaMissing
from crowdqa_spark.progress import PREFIX

OLDEST_JAVA = 17 if pyspark.__version__ >= "4" else 11
INSTALL_JAVA = f"Install Java {OLDEST_JAVA} or 21 (such as `apt install openjdk-17-jre-headless`), or set JAVA_HOME."

# For a session that the job owns, wherever it runs. They never touch master or memory, and `--conf` overrides them.
JOB_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # costs a stack walk and a JVM call for every expression
    "spark.buffer.size": str(2**20),  # most of what reaches Python is megabytes of packed arrays
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",  # Spark's lines bury ours, and repeat paths with their credentials
}
# The classes are Spark's own and the Arrow batches ours, so neither needs checking. The classes are enough to force
# full collections.
JAVA_OPTIONS = (
    "-XX:+UseParallelGC -XX:-UsePerfData -XX:MetaspaceSize=256m "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Darrow.enable_unsafe_memory_access=true "
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages"  # only Linux knows the last
)
# Left alone, Java's optimising compiler takes a third of the processor time of a run on ten million answers.
QUICK_COMPILER = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
LEAN_COMPILER = (
    "-XX:MaxInlineLevel=6 -XX:FreqInlineSize=80 -XX:InlineSmallCode=700 -XX:LoopOptsCount=5 "
    "-XX:Tier4InvocationThreshold=50000 -XX:Tier4CompileThreshold=100000"
)


def start_session(small: bool = False, extra: Mapping[str, str] | None = None) -> SparkSession:
    """Join the Spark that `spark-submit` started, or start a local one. `small` favours start-up over throughput."""
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).disabled = True  # they print a JSON stack trace for errors that we explain
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # our data crosses as Arrow
    settings = {**JOB_SETTINGS, **(extra or {})}
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        pyspark.SparkContext._ensure_initialized()
        submitted = dict(pyspark.SparkConf().getAll())
        return SparkSession.builder.config(map={**settings, **submitted}).getOrCreate()
    _check_java()
    # Workers and the launcher must use this environment, whether or not it is activated.
    os.environ.update(PYSPARK_PYTHON=sys.executable, PYSPARK_DRIVER_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    os.environ["SPARK_HOME"] = str(Path(pyspark.__file__).parent)
    with _quiet_children() as noise:
        try:
            return SparkSession.builder.config(map={**_local_settings(small), **settings}).getOrCreate()
        except Exception as error:
            raise RuntimeError(f"Spark did not start:\n{''.join(noise)}") from error


def end_session(spark: SparkSession) -> None:
    """For a process that is about to exit: `stop` would also wait a second for Python threads that die with it."""
    spark._jsc.stop()


def current_session() -> SparkSession:
    """The caller's session, or a local one if there is none."""
    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return start_session()


def _local_settings(small: bool) -> dict[str, str]:
    cores = os.process_cpu_count() or 1
    # Spark spills to disk past its heap, so most of the memory is left to the Python workers.
    heap = max(2**30, min(psutil.virtual_memory().total // 4, cores * 2**31))
    compiler = QUICK_COMPILER if small else LEAN_COMPILER
    return {
        "spark.master": f"local[{cores}]",
        "spark.app.name": "crowdqa",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": f"{heap // 2**20}m",
        "spark.driver.extraJavaOptions": f"{JAVA_OPTIONS} -Xms{heap // 2**21}m {compiler}",
        "spark.python.daemon.module": "crowdqa_spark.worker_daemon",
        # glibc would hand each large array back to the system, and pay for fresh pages at the next one.
        "spark.executorEnv.MALLOC_MMAP_MAX_": "0",
        "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(2**30),
        "spark.executorEnv.ARROW_DEFAULT_MEMORY_POOL": "system",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(cores if small else 8 * cores),
        "spark.sql.warehouse.dir": str(Path(tempfile.gettempdir()) / "crowdqa-warehouse"),
    }


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home) / "bin") if home else None)
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if not version:
        raise JavaMissing(f"Java was not found. {INSTALL_JAVA}")
    if int(version[1]) < OLDEST_JAVA:
        raise JavaMissing(f"Java {version[1]} is too old. {INSTALL_JAVA}")


@contextmanager
def _quiet_children() -> Iterator[deque[str]]:
    """Of what processes started here write to standard error, pass on only our own progress lines."""
    noise: deque[str] = deque(maxlen=10)
    reader, writer = os.pipe()
    terminal = os.fdopen(os.dup(2), "w")

    def sift(lines: TextIO) -> None:
        for line in lines:
            if line.startswith(PREFIX):
                print(line, end="", file=terminal, flush=True)
            else:
                noise.append(line)

    threading.Thread(target=sift, args=(os.fdopen(reader, errors="replace"),), daemon=True).start()
    os.dup2(writer, 2)
    try:
        yield noise
    finally:
        os.dup2(terminal.fileno(), 2)
        os.close(writer)
