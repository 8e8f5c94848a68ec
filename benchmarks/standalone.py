"""A real standalone Master and Workers on loopback, whose executors have only NumPy, PyArrow and SciPy."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import make_archive

import psutil
import pyspark

ROOT = Path(__file__).resolve().parents[1]
SPARK_HOME = Path(pyspark.__file__).parent
SUBMIT = str(SPARK_HOME / "bin" / "spark-submit")
LOOPBACK = "127.0.0.1"
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name != "PYTHONPATH" and not name.startswith("PYSPARK_")},
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_LOCAL_IP": LOOPBACK,
    "SPARK_SCALA_VERSION": "2.13" if pyspark.__version__ >= "4" else "2.12",
}


@dataclass(frozen=True)
class Cluster:
    submit: list[str]  # spark-submit and its options, to which a job and its arguments are added
    workers: list[subprocess.Popen[bytes]]

    def executors(self) -> list[psutil.Process]:
        children = (child for worker in self.workers for child in psutil.Process(worker.pid).children())
        return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


def local_submit() -> list[str]:
    options = "--master", "local[*]", "--properties-file", str(ROOT / "conf/local.properties")
    return [SUBMIT, *options, *_confs({"spark.pyspark.python": sys.executable})]


@contextmanager
def standalone(folder: Path, workers: int, memory: str = "1g") -> Iterator[Cluster]:
    """Each worker has one core. Jobs get the properties that users are given, cut down to that size."""
    port = _free_port()
    url = f"spark://{LOOPBACK}:{port}"
    daemons = [_daemon("master.Master", folder / "master.log", "--port", str(port))]
    try:
        _wait_for(port)
        for number in range(workers):
            work = ("--cores", "1", "--memory", memory, "--work-dir", str(folder / f"worker-{number}"))
            daemons.append(_daemon("worker.Worker", folder / f"worker-{number}.log", *work, url))
        package = make_archive(str(folder / "crowdqa_spark"), "zip", ROOT, "crowdqa_spark")
        settings = {
            "spark.pyspark.python": _bare_python(folder / "executor-python"),
            "spark.pyspark.driver.python": sys.executable,
            "spark.executor.memory": memory,
            "spark.executor.cores": "1",
            "spark.cores.max": str(workers),
            "spark.scheduler.minRegisteredResourcesRatio": "1",
        }
        options = "--master", url, "--properties-file", str(ROOT / "conf/cluster.properties"), "--py-files", package
        yield Cluster([SUBMIT, *options, *_confs(settings)], daemons[1:])
    finally:
        for daemon in daemons:
            os.killpg(daemon.pid, signal.SIGKILL)
            daemon.wait()


def _confs(settings: dict[str, str]) -> list[str]:
    quiet = {"spark.ui.enabled": "false", "spark.driver.host": LOOPBACK}
    return [part for key, value in (settings | quiet).items() for part in ("--conf", f"{key}={value}")]


def _daemon(name: str, log: Path, *arguments: str) -> subprocess.Popen[bytes]:
    command = [str(SPARK_HOME / "bin" / "spark-class"), f"org.apache.spark.deploy.{name}", "--host", LOOPBACK]
    options = "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false"
    with log.open("wb") as file:
        return subprocess.Popen(
            [*command, "--webui-port", "0", *arguments],
            env=ENVIRONMENT | {"SPARK_DAEMON_JAVA_OPTS": options},
            stdout=file,
            stderr=file,
            cwd=log.parent,
            start_new_session=True,
        )


def _bare_python(folder: Path) -> str:
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    for name in ("numpy", "pyarrow", "scipy"):
        for installed in Path(sysconfig.get_path("purelib")).glob(f"{name}*"):
            (packages / installed.name).symlink_to(installed)
    return str(folder / "bin" / "python")


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as server:
        return int(server.getsockname()[1])


def _wait_for(port: int) -> None:
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, port)) == 0:
                return
        time.sleep(0.2)
    raise TimeoutError("The Master did not start.")
