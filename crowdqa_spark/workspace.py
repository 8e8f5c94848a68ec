"""What one run borrows from a Spark session, and gives back: cached tables and changed settings."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from pyspark.sql import DataFrame, SparkSession


class Workspace:
    def __init__(self, spark: SparkSession, scratch: str | None = None) -> None:
        self.spark = spark
        self.scratch = scratch  # a folder that all executors reach, and that the owner of the run removes
        self.work = ExitStack()  # caches that only save time
        self.results = ExitStack()  # what results cannot be computed again without

    def keep(self, frame: DataFrame) -> DataFrame:
        self.work.callback(frame.unpersist)
        return frame.persist()

    def close(self) -> None:
        self.work.close()
        self.results.close()


@contextmanager
def spark_settings(spark: SparkSession, settings: Mapping[str, object]) -> Iterator[None]:
    before = {key: spark.conf.get(key, None) for key in settings}
    try:
        for key, value in settings.items():
            spark.conf.set(key, str(value))
        yield
    finally:
        for key, old in before.items():
            if old is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, old)
