"""How a log is cut into partitions and blocks."""

from math import ceil

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.frames import one_row

TINY_LOG = 100_000
SMALL_LOG = 1_000_000
BLOCK_ANSWERS = 6_500_000
PARTITIONS_PER_BLOCK = 4
# Up to this many answers or cells, rounds inside one task beat rounds that each cost a job.
ONE_BLOCK_SIZE = 12_000_000


def plan_settings(rows: int) -> dict[str, str]:
    """With few rows, adapting a plan costs more than it saves. With fewer still, so does compiling it."""
    limits = {"spark.sql.adaptive.enabled": SMALL_LOG, "spark.sql.codegen.wholeStage": TINY_LOG // 10}
    return {key: "false" for key, limit in limits.items() if rows <= limit}


def partitions_for(spark: SparkSession, rows: int, blocks: int | None) -> int:
    if rows <= SMALL_LOG:
        return 1 if rows <= TINY_LOG else 2
    # A range is split by the cluster's parallelism, which Spark Connect tells in no other way.
    cores = one_row(spark.range(10_000).select(F.spark_partition_id().alias("task")), last=F.max("task"))["last"] + 1
    useful_cores = min(cores, ceil(rows / SMALL_LOG))
    partitions = PARTITIONS_PER_BLOCK * useful_cores * ceil(rows / BLOCK_ANSWERS / useful_cores)
    return ceil(partitions / (blocks or 1)) * (blocks or 1)


def tasks_for(blocks: int, size: int, partitions: int) -> int:
    """A Python task has a fixed cost, so small blocks share one."""
    return min(blocks, max(2, partitions // PARTITIONS_PER_BLOCK, ceil(size / BLOCK_ANSWERS)))


def blocks_for(size: int, partitions: int) -> int:
    """`size` is the number of answers or of cells, whichever is larger."""
    if size <= ONE_BLOCK_SIZE:
        return 1
    return max(2, partitions // PARTITIONS_PER_BLOCK, ceil(size / ONE_BLOCK_SIZE))
