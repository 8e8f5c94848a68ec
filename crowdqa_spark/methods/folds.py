"""The no-peeking rule: each question is scored by a fit that never saw the keys of its fold.

A question's fold does not depend on whether it has a key, so adding or removing that key does not move it either.
"""

from dataclasses import dataclass

from pyspark.sql import Column, Window
from pyspark.sql import functions as F

from crowdqa_spark.inputs.checked import Checked

ONE_FOLD_EACH_UP_TO = 20
FOLDS = 5
# Each fold costs a fit, and half the keys of a log this large teach about as much as all.
LARGE_LOG, FOLDS_OF_LARGE_LOG = 2_000_000, 2
PROGRAMS_PER_FOLD = 4


@dataclass(frozen=True)
class Folds:
    count: int
    fold: Column  # over the answered rows of the sheet


def make_folds(checked: Checked, asked: int | None) -> Folds:
    name = F.col("question_id").cast("string")
    if asked is None and checked.answered <= ONE_FOLD_EACH_UP_TO:
        # A constant partition, because Spark warns of a window with none.
        return Folds(checked.answered, F.row_number().over(Window.partitionBy(name.isNull()).orderBy(name)) - 1)
    count = asked or (FOLDS if checked.used <= LARGE_LOG else FOLDS_OF_LARGE_LOG)
    if checked.programs >= PROGRAMS_PER_FOLD * count:
        name = F.coalesce(F.col("program_id").cast("string"), name)
    return Folds(count, F.pmod(F.xxhash64(name), F.lit(count)).cast("int"))
