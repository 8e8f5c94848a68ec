"""Finds the right answers to multiple-choice questions from a crowd's answers, on PySpark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crowdqa_spark.errors import Refusal

if TYPE_CHECKING:
    from crowdqa_spark.api import Result, aggregate, classify, evaluate, read_run

__version__ = "0.2.1"
__all__ = ["Refusal", "Result", "aggregate", "classify", "evaluate", "read_run"]


def __getattr__(name: str) -> Any:
    # Executors lack the driver's libraries, and `crowdqa --help` should not wait for PySpark.
    if name in __all__:
        return getattr(import_module("crowdqa_spark.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
