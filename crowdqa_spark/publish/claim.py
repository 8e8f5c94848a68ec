"""A running job's claim on its scratch and run folders, which tells the next job whether it may clear them."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from crowdqa_spark.filesystem import Entry, FileSystem
from crowdqa_spark.progress import log
from crowdqa_spark.publish.layout import MANIFEST, RUN_ID, run_folder

SCRATCH = "_scratch-"
OWNER, HEARTBEAT = "owner.json", "heartbeat"
HEARTBEAT_SECONDS = 60
SILENCE_SECONDS = 3600  # a job on another machine is taken for dead after this long with no heartbeat


class Claim:
    def __init__(self, files: FileSystem, out: str, run_id: str, checkpoint_dir: str | None) -> None:
        self.files, self.out, self.run_id = files, out, run_id
        self.folder = f"{out}/{SCRATCH}{run_id}"
        self.scratch = f"{files.absolute(checkpoint_dir)}/{SCRATCH}{run_id}" if checkpoint_dir else self.folder

    def check(self) -> None:
        if not self.files.exists(f"{self.folder}/{OWNER}"):
            raise RuntimeError("This run was silent for so long that another one cleared its files. Run it again.")

    def is_alone(self) -> bool:
        return sum(entry.name.startswith(SCRATCH) for entry in self.files.children(self.out)) == 1

    def clear(self) -> None:
        """Remove the scratch data, and the run's folder unless it is complete. The claim itself goes last."""
        unfinished = run_folder(self.out, self.run_id)
        self.files.delete(f"{self.folder}/{OWNER}")
        if not self.files.exists(f"{unfinished}/{MANIFEST}"):
            self.files.delete(unfinished)
        self.files.delete(self.scratch)
        self.files.delete(self.folder)


@contextmanager
def claimed(files: FileSystem, out: str, run_id: str, checkpoint_dir: str | None) -> Iterator[Claim]:
    for entry in files.children(out):
        other = entry.name.removeprefix(SCRATCH)
        if entry.name.startswith(SCRATCH) and RUN_ID.fullmatch(other) and _is_abandoned(files, entry):
            log.info("clearing what the interrupted run %s left", other)
            Claim(files, out, other, checkpoint_dir).clear()
    claim = Claim(files, out, run_id, checkpoint_dir)
    done = threading.Event()
    heart = threading.Thread(target=_beat, args=(claim, done), daemon=True)
    heart.start()
    try:
        files.write_text(f"{claim.folder}/{OWNER}", json.dumps({"machine": _machine(), "pid": os.getpid()}))
        yield claim
    finally:
        done.set()
        heart.join()
        # If this fails too, the next run clears up, and the first error is the one to report.
        with suppress(Exception):
            claim.clear()


def _beat(claim: Claim, done: threading.Event) -> None:
    while not done.wait(HEARTBEAT_SECONDS):
        with suppress(Exception):
            claim.files.write_text(f"{claim.folder}/{HEARTBEAT}", "")


def _is_abandoned(files: FileSystem, folder: Entry) -> bool:
    try:
        contents = {entry.name: entry for entry in files.children(folder.path)}
        owner: dict[str, Any] = json.loads(files.read_text(contents[OWNER].path)) if OWNER in contents else {}
    except Exception:  # it has just finished, and is removing these files
        return False
    if owner.get("machine") == _machine() and not _is_running(owner["pid"]):
        return True
    return time.time() - max(entry.modified for entry in (folder, *contents.values())) > SILENCE_SECONDS


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _machine() -> str:
    """Containers can share a host name, but their process ids mean the same only within one namespace."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.is_symlink() else ''}"
