"""Finds the right answers to multiple-choice questions from a crowd's answers, on PySpark."""

from crowdqa_spark.errors import Refusal

# Executors lack the driver's libraries, and `crowdqa --help` should not wait for PySpark.
lazy from crowdqa_spark.api import Result, aggregate, classify, evaluate, read_run

__version__ = "0.3.0"
__all__ = ["Refusal", "Result", "aggregate", "classify", "evaluate", "read_run"]
