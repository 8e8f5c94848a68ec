"""The errors that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class Refusal(ValueError):
    """Input or settings that the job will not work on. The message names the cause and the mend."""


class JavaMissing(RuntimeError):
    """There is no Java that Spark can run on. The message says what to install."""


def nearest(name: str, known: Iterable[str]) -> str:
    return get_close_matches(name, list(known), n=1, cutoff=0)[0]
