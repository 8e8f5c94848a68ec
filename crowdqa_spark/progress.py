"""Progress lines, through the standard `logging` module, and the stage times that the manifest keeps."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

PREFIX = "crowdqa: "
log = logging.getLogger("crowdqa")


def show_progress() -> None:
    """Send progress to standard error."""
    logging.basicConfig(format=f"{PREFIX}%(message)s", level=logging.CRITICAL)
    log.setLevel(logging.INFO)


class Stages:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        log.info(name)
        started = time.monotonic()
        yield
        self.seconds[name] = round(time.monotonic() - started, 2)
