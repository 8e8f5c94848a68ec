"""A seeded quiz show of any size, generated in Spark and shaped after the papers' data."""

from concurrent.futures import ThreadPoolExecutor

from pyspark.sql import SparkSession

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.progress import log
from crowdqa_spark.redact import redact
from crowdqa_spark.simulation import phones, quiz
from crowdqa_spark.simulation.show import Show

__all__ = ["Show", "write_show"]
MARK = "SIMULATED"


def write_show(spark: SparkSession, show: Show, out: str) -> dict[str, str]:
    """Write each table in a folder of its own, and give their locations. Only an earlier simulation is replaced."""
    tables = {
        "answers": quiz.answers(spark, show),
        "questions": quiz.questions(spark, show),
        "installs": phones.installs(spark, show),
        "apps": phones.apps(spark, show),
        "corpus": quiz.corpus(spark, show),
    }
    locations = {name: f"{out.rstrip('/')}/{name}" for name in tables}
    files = FileSystem(spark)
    if not files.exists(f"{out}/{MARK}") and (taken := next(filter(files.exists, locations.values()), None)):
        raise Refusal(f"{redact(taken)} exists, and no simulation wrote it. Give another --out.")
    log.info("simulating %s answers", f"{show.answers:,}")
    files.write_text(f"{out}/{MARK}", f"{show}\n")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: tables[name].write.parquet(locations[name], mode="overwrite"), tables))
    return locations
