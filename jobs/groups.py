"""App-based groups alone, with no answers. Takes the options of `crowdqa classify`.

spark-submit --py-files dist/crowdqa_spark.zip jobs/groups.py --installs PATH --apps PATH --out DIR
"""

from crowdqa_spark.cli import main

if __name__ == "__main__":
    main(["classify"])
