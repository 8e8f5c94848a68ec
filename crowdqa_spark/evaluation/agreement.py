"""How far the crowd agrees."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F
from pyspark.sql import types as T

from crowdqa_spark.frames import one_row, schema_of

if TYPE_CHECKING:  # executors import this module
    from crowdqa_spark.inputs.answers import SortedRows


def krippendorff_alpha(rows: SortedRows) -> float | None:
    """Nominal alpha: 1 − observed / expected disagreement. None where no two answers could differ."""
    columns = schema_of(choice=rows.used.schema["choice"].dataType, uses=T.DoubleType(), clashes=T.DoubleType())
    partial_sums = rows.shuffled.table("ballots", columns, _by_choice).rows
    by_choice = partial_sums.groupBy("choice").agg(F.sum("uses").alias("uses"), F.sum("clashes").alias("clashes"))
    sums = one_row(by_choice, n=F.sum("uses"), alike=F.sum(F.col("uses") ** 2), clashes=F.sum("clashes"))
    if not sums["n"] or sums["n"] ** 2 == sums["alike"]:
        return None
    return float(1 - (sums["n"] - 1) * sums["clashes"] / (sums["n"] ** 2 - sums["alike"]))


def _by_choice(ballots: pa.RecordBatch) -> pa.RecordBatch:
    """Each choice's uses, and its clashes with other answers, on the questions that have two answers or more."""
    paired = ballots.filter(pc.greater(ballots["votes"], 1))
    counts = paired["counts"].flatten().to_numpy().astype(float)
    votes = paired["votes"].take(pc.list_parent_indices(paired["counts"])).to_numpy()
    choices = pc.dictionary_encode(paired["choices"].flatten())
    sums = {"uses": counts, "clashes": counts * (votes - counts) / (votes - 1)}
    by_choice = {name: np.bincount(choices.indices.to_numpy(), values) for name, values in sums.items()}
    return pa.record_batch({"choice": choices.dictionary, **by_choice})
