"""How a log is cut into partitions and blocks."""

from dataclasses import dataclass
from math import ceil

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.frames import is_remote

TINY_LOG = 100_000
SMALL_LOG = 1_000_000
# Larger blocks share more participants, and up to here one task beats a job for each round.
BLOCK_ANSWERS = 13_000_000
OVERFILL = 1.5  # how far a wrong estimate may fill a part before the log is cut again
PARTITIONS_PER_BLOCK = 4


@dataclass(frozen=True)
class Size:
    parts: int  # of the shuffled log, each of whole questions. They usually become the blocks
    tasks: int  # that work on the parts
    partitions: int  # of Spark's own shuffles

    def holds(self, rows: int) -> bool:
        return rows <= OVERFILL * BLOCK_ANSWERS * self.parts

    def grown_for(self, rows: int) -> Size:
        parts = self.parts * ceil(rows / BLOCK_ANSWERS / self.parts)
        return Size(parts, parts, PARTITIONS_PER_BLOCK * parts)


def plan_settings(rows: int) -> dict[str, str]:
    """With few rows, adapting a plan costs more than it saves. With fewer still, so does compiling it."""
    limits = {"spark.sql.adaptive.enabled": SMALL_LOG, "spark.sql.codegen.wholeStage": TINY_LOG // 10}
    return {key: "false" for key, limit in limits.items() if rows <= limit}


def size_for(spark: SparkSession, rows: int, blocks: int | None) -> Size:
    """From an estimate of the log's rows, and the number of blocks if the user has set it."""
    tasks, partitions = 1, 1 if rows <= TINY_LOG else 2
    if rows > SMALL_LOG:
        useful_cores = min(_cores(spark), ceil(rows / SMALL_LOG))
        tasks = useful_cores * ceil(rows / BLOCK_ANSWERS / useful_cores)
        partitions = PARTITIONS_PER_BLOCK * tasks
    return Size(ceil(tasks / (blocks or 1)) * (blocks or 1), tasks, partitions)


def load_of(answers: int, cells: int, participants: int) -> float:
    """How many blocks' worth of time and memory a fit takes. A participant counts once for each part they are in."""
    return (answers + cells + 2 * participants) / (OVERFILL * BLOCK_ANSWERS)


def blocks_for(load: float, size: Size) -> int:
    if load <= 1:
        return 1
    return max(2, size.parts * max(1, round(load / size.parts)))


def tasks_for(blocks: int, load: float, size: Size) -> int:
    """A Python task has a fixed cost, so small blocks share one."""
    return min(blocks, max(2, size.tasks, size.tasks * round(load / size.tasks)))


def _cores(spark: SparkSession) -> int:
    if not is_remote(spark):
        return spark.sparkContext.defaultParallelism
    # A range is split by the cluster's parallelism, which Spark Connect tells in no other way.
    return spark.range(10_000).select(F.spark_partition_id()).tail(1)[0][0] + 1
