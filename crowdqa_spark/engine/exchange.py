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
            F.lit([found[index] for found in by_partition])[F.col("block") % partitions].cast("long")
            for index in (0, 1)
        )
        # Made once: while the driver builds a round's plan, every executor waits.
        self._as_blocks = [*map(F.col, COLUMNS), blocks.alias("address")]
        self._as_mail = [*(F.col(name).alias(f"mail_{name}") for name in COLUMNS), mail.alias("mail_address")]
        self._same_address = F.col("address") == F.col("mail_address")
        self._either = [F.coalesce(name, f"mail_{name}").alias(name) for name in COLUMNS]

    def deliver(self, letters: DataFrame) -> DataFrame:
        return letters.select(self._as_blocks).repartition(self.partitions, "address")

    def settle(self, blocks: DataFrame) -> DataFrame:
        return self.deliver(blocks).sortWithinPartitions("address").localCheckpoint()

    def meet(self, settled: DataFrame, mail: DataFrame) -> DataFrame:
        delivered = mail.select(self._as_mail).repartition(self.partitions, "mail_address")
        return settled.hint("merge").join(delivered, self._same_address, "full").select(self._either)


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
