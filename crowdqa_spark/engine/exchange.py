"""Brings letters to blocks that stay where they are, and cuts lineage between rounds."""

from collections.abc import Callable

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.frames import is_remote

COLUMNS = ("block", "kind", "sender", "part", "data")

# From mail to the same mail beside the blocks that it is for.
Meet = Callable[[DataFrame], DataFrame]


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
        # An aliased column cannot be kept in place of this text: Spark 3.5 takes each use for the same column, already
        # partitioned, and drops the shuffle.
        self._as_blocks = [*COLUMNS, f"{blocks} AS address"]
        self._mail_address = F.expr(mail)

    def deliver(self, letters: DataFrame) -> DataFrame:
        return letters.selectExpr(*self._as_blocks).repartition(self.partitions, "address")

    def settle(self, blocks: DataFrame) -> DataFrame:
        return self.deliver(blocks).sortWithinPartitions("address").localCheckpoint()

    def meeting(self, settled: DataFrame) -> Meet:
        """All that can be is built once, because executors wait while the driver plans a round."""
        blocks = settled.selectExpr("address", *(f"{name} AS settled_{name}" for name in COLUMNS)).hint("merge")
        same_address = F.col("address") == self._mail_address
        either = [f"coalesce(settled_{name}, {name}) AS {name}" for name in COLUMNS]

        def meet(mail: DataFrame) -> DataFrame:
            delivered = mail.repartition(self.partitions, self._mail_address)
            return blocks.join(delivered, same_address, "full").selectExpr(*either)

        return meet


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
