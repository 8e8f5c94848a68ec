"""What the product is measured against, each as a process of its own: peers.py NAME ARGUMENTS..."""

import sys
import time
from typing import Any

CROWD_KIT_NAMES = {"question_id": "task", "participant_id": "worker", "choice": "label"}


def crowd_kit(answers: str, out: str, method: str = "DawidSkene", rounds: str = "") -> None:
    import pandas
    from crowdkit import aggregation

    table = pandas.read_parquet(answers, columns=list(CROWD_KIT_NAMES)).rename(columns=CROWD_KIT_NAMES)
    options = {"n_iter": int(rounds), "tol": float("-inf")} if rounds else {}
    labels = getattr(aggregation, method)(**options).fit_predict(table)
    labels.rename("choice").rename_axis("question_id").reset_index().to_parquet(out)


def bare_vote(answers: str, out: str) -> None:
    from pyspark.sql import functions as F

    tally = _plain_spark().read.parquet(answers).groupBy("question_id", "choice").count()
    tally.groupBy("question_id").agg(F.max_by("choice", "count")).write.parquet(out)


def row_level_pm(answers: str, rounds: str = "4") -> None:
    """PM by joins of single rows, under Spark's defaults. Prints the seconds of its quickest round."""
    from pyspark.sql import Window
    from pyspark.sql import functions as F

    log = _plain_spark().read.parquet(answers).persist()
    weights = log.select("participant_id").distinct().withColumn("weight", F.lit(1.0)).localCheckpoint()
    seconds = []
    for _ in range(int(rounds)):
        started = time.monotonic()
        question = Window.partitionBy("question_id")
        support = log.join(weights, "participant_id").groupBy("question_id", "choice").agg(F.sum("weight").alias("sum"))
        truth = support.withColumn("x", F.col("sum") / F.sum("sum").over(question))
        truth = truth.withColumn("loss", 1 - 2 * F.col("x") + F.sum(F.col("x") ** 2).over(question))
        losses = log.join(truth, ["question_id", "choice"]).groupBy("participant_id")
        # The count stands in for its chi-squared quantile, which only spares this peer some work.
        weights = losses.agg((F.count("*") / (F.sum("loss") + 1)).alias("weight")).localCheckpoint()
        seconds.append(time.monotonic() - started)
    print(min(seconds))


def _plain_spark() -> Any:
    from pyspark.sql import SparkSession

    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", "spark.driver.memory": "4g"}
    return SparkSession.builder.master("local[*]").config(map=dict(settings)).getOrCreate()


if __name__ == "__main__":
    {"crowd_kit": crowd_kit, "bare_vote": bare_vote, "row_level_pm": row_level_pm}[sys.argv[1]](*sys.argv[2:])
