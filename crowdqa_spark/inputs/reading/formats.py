"""Tells the format of each file, and hands it to that format's reader."""

from pyspark.sql import SparkSession

from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.inputs.reading.listing import File
from crowdqa_spark.inputs.reading.parquet import read_parquet
from crowdqa_spark.inputs.reading.sheet import Request, Sheet


def read_files(spark: SparkSession, system: FileSystem, files: list[File], request: Request) -> list[Sheet]:
    return read_parquet(spark, system, files, request)
