"""Brings letters to blocks that stay where they are, and cuts lineage between rounds."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.frames import is_remote

COLUMNS = ("block", "kind", "sender", "part", "data")


class Exchange:
    """Each partition has two addresses that Spark's hash sends to it: one for blocks, one for their mail.

    A full outer merge join on the address therefore streams a block and its mail into one task. Nothing matches, so
    nothing is buffered or multiplied, and the blocks, already partitioned and sorted, are not shuffled again.
    """

    def __init__(self, spark: SparkSession, partitions: int) -> None:
        self.partitions = partitions
        by_partition = _addresses(spark, partitions) if partitions > 1 else [[0, 1]]
        blocks, mail = (
            f"array({', '.join(f'{found[index]}L' for found in by_partition)})[block % {partitions}]"
            for index in (0, 1)
        )
        # As text, because executors wait while the driver builds a round's plan. Aliased columns cannot be kept
        # instead: Spark 3.5 takes each use for the same column, already partitioned, and drops the shuffle.
        self._as_blocks = [*COLUMNS, f"{blocks} AS address"]
        self._as_mail = [*(f"{name} AS mail_{name}" for name in COLUMNS), f"{mail} AS mail_address"]
        self._either = [f"coalesce({name}, mail_{name}) AS {name}" for name in COLUMNS]
        self._same_address = F.col("address") == F.col("mail_address")

    def deliver(self, letters: DataFrame) -> DataFrame:
        return letters.selectExpr(*self._as_blocks).repartition(self.partitions, "address")

    def settle(self, blocks: DataFrame) -> DataFrame:
        return self.deliver(blocks).sortWithinPartitions("address").localCheckpoint()

    def meet(self, settled: DataFrame, mail: DataFrame) -> DataFrame:
        delivered = mail.selectExpr(*self._as_mail).repartition(self.partitions, "mail_address")
        return settled.hint("merge").join(delivered, self._same_address, "full").selectExpr(*self._either)


def _addresses(spark: SparkSession, partitions: int) -> list[list[int]]:
    """Some numbers that Spark's hash sends to each partition. There are enough that each draws at least two."""
    found: list[list[int]] = [[] for _ in range(partitions)]
    for number, partition in (
        spark.range(0, 40 * partitions, 1, 1).selectExpr("id", f"pmod(hash(id), {partitions})").collect()
    ):
        found[partition].append(number)
    return found


def drop_checkpoint(checkpoint: DataFrame) -> None:
    """`unpersist` does not reach a local checkpoint. Over Spark Connect it goes with the last reference to it."""
    if not is_remote(checkpoint):
        checkpoint._jdf.queryExecution().logical().rdd().unpersist(False)


def lost_checkpoint(error: Exception) -> bool:
    return "Checkpoint block" in str(error)
