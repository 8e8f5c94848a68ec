"""Stands in for `pyspark.daemon` on a local Spark, where it saves each Python worker two seconds of imports."""

import gc
import sys
from importlib import import_module

PRELOADED = ("pandas", "pyspark.worker", "crowdqa_spark.engine.runner")

if __name__ == "__main__":
    # Spark puts its zipped sources first, which Python would compile at every start. The same are installed.
    sys.path[:] = [place for place in sys.path if not place.endswith((".jar", "pyspark.zip", "-src.zip"))]
    for name in PRELOADED:
        import_module(name)
    gc.freeze()  # a worker collects garbage after each task, and need not walk the libraries
    import_module("pyspark.daemon").manager()
