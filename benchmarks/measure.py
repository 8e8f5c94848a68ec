"""Times a whole process, and watches the memory of all its children."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from standalone import ENVIRONMENT

CROWDQA = [sys.executable, "-m", "crowdqa_spark"]
PEERS = str(Path(__file__).with_name("peers.py"))
# crowd-kit may live in an environment of its own.
CROWD_KIT = [os.environ.get("CROWD_KIT_PYTHON", sys.executable), PEERS, "crowd_kit"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float  # the peak, over the process and its children together
    own_gigabytes: float
    lines: list[tuple[float, str]]  # what it printed, and when

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


def measure(*command: object) -> Measured:
    started = time.monotonic()
    environment = ENVIRONMENT | {name: os.environ[name] for name in ("PYTHONPATH",) if name in os.environ}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = psutil.Popen(list(map(str, command)), env=environment, text=True, **output)
    peaks, done = [0.0, 0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(psutil.Error):
                sizes = [member.memory_info().rss / 1e9 for member in (process, *process.children(recursive=True))]
                peaks[:] = max(peaks[0], sum(sizes)), max(peaks[1], sizes[0])

    threading.Thread(target=watch, daemon=True).start()
    lines = [(time.monotonic() - started, line.rstrip()) for line in process.stdout]
    status = process.wait()
    done.set()
    if status:
        raise RuntimeError("\n".join(line for _, line in lines[-40:]))
    return Measured(time.monotonic() - started, peaks[0], peaks[1], lines)


def count_jobs(*command: object) -> int:
    """In a run of its own, since Spark's event log takes time."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"enabled": "true", "dir": folder, "compress": "false", "rolling.enabled": "false"}
        options = " ".join(f"-Dspark.eventLog.{name}={value}" for name, value in settings.items())
        measure("env", f"SPARK_SUBMIT_OPTS={options}", *command)
        return next(Path(folder).glob("local-*")).read_text().count('"Event":"SparkListenerJobStart"')
