"""Jobs on separate clusters take turns, a round each, so that a machine whose speed drifts slows them alike."""

import os
import subprocess
import time
from collections.abc import Generator
from contextlib import suppress

import psutil
from standalone import ENVIRONMENT, Cluster


def pin_workers(cluster: Cluster) -> None:
    """Holds each worker's executor to a core of its own."""
    for worker, core in zip(cluster.workers, psutil.Process().cpu_affinity(), strict=False):
        for thread in psutil.Process(worker.pid).threads():  # any of them may start the executor
            os.sched_setaffinity(thread.id, [core])


def rounds_in_turn(cluster: Cluster, *job: object) -> Generator[float]:
    """The seconds of each round, the first with the job's start. In between, driver and executors are frozen."""
    command = [*cluster.submit, "--conf", "spark.network.timeout=1h", *map(str, job)]
    started, printed = time.monotonic(), []
    driver = psutil.Popen(command, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    try:
        for line in driver.stdout:
            printed.append(line)
            if ": round " in line:
                members = _with_children(driver, *cluster.executors())
                _for_each(members, "suspend")
                yield time.monotonic() - started
                started = time.monotonic()
                _for_each(members, "resume")
        if driver.wait():
            raise RuntimeError("".join(printed[-40:]))
    finally:
        if driver.poll() is None:
            _for_each(_with_children(driver, *cluster.executors()), "kill")


def _with_children(*parents: psutil.Process) -> list[psutil.Process]:
    return [member for parent in parents for member in (parent, *parent.children(recursive=True))]


def _for_each(members: list[psutil.Process], action: str) -> None:
    for member in members:
        with suppress(psutil.NoSuchProcess):
            getattr(member, action)()
