"""A run through the Python API that writes its verdicts. It takes the options of `crowdqa run`."""

from argparse import ArgumentParser
from pathlib import Path

import crowdqa_spark as cq
from crowdqa_spark.session import start_session

TABLES = ("answers", "questions", "installs", "apps", "corpus")

if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("--method", action="append")
    for name in (*TABLES, "weights-from", "out"):
        parser.add_argument(f"--{name}")
    given = vars(parser.parse_args())
    spark = start_session()
    tables = {
        name: spark.read.csv(path, header=True) if any(Path(path).glob("*.csv")) else spark.read.parquet(path)
        for name in TABLES
        if (path := given[name])
    }
    result = cq.aggregate(method=given["method"], weights_from=given["weights_from"], **tables)
    result.verdicts.write.parquet(given["out"])
