"""Verdicts from an answer log. Takes the options of `crowdqa run`.

spark-submit --py-files dist/crowdqa_spark.zip jobs/nightly.py --answers PATH --out DIR
"""

from crowdqa_spark.cli import main

if __name__ == "__main__":
    main(["run"])
