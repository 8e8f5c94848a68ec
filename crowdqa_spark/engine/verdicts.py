"""From tallies to verdicts: the tie rule of every method, and of every group's vote.

A table of tallies has `method`, `question_id`, `choices`, their `weights`, and `votes`. The last three may be null.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as T

from crowdqa_spark.engine.block import Array
from crowdqa_spark.engine.codes import starts
from crowdqa_spark.frames import schema_of

# Top scores this close, relative to the higher one, are a tie.
TIE_TOLERANCE = 1e-6
UNDECIDED = -1


def verdict_schema(question: T.DataType, choice: T.DataType) -> T.StructType:
    text, number = T.StringType(), T.DoubleType()
    names = {"method": text, "question_id": question, "choice": choice, "status": text}
    return schema_of(**names, score=number, votes=T.LongType(), scores=T.MapType(choice, number))


def winners(scores: Array) -> Array:
    """The position of the top score along axis 1, or UNDECIDED where it is shared."""
    leaders = _leads(scores, scores.max(axis=1, keepdims=True)).sum(axis=1)
    return np.where(leaders == 1, scores.argmax(axis=1), UNDECIDED)


def decide(tallies: pa.RecordBatch, by: str = "weights") -> pa.RecordBatch:
    """Adds each tally's `choice`, `status` and `score`, and the `scores` of all its choices."""
    rows, lengths = tallies.num_rows, pc.list_value_length(tallies[by]).fill_null(0).to_numpy()
    weights = tallies[by].flatten().cast(pa.float64()).fill_null(0).to_numpy()
    choices, row = tallies["choices"].flatten(), np.repeat(np.arange(rows), lengths)
    top, total = np.zeros(rows), np.bincount(row, weights, rows)
    np.maximum.at(top, row, weights)
    answered = total > 0
    leaders = np.flatnonzero(_leads(weights, top[row]))
    decided = answered & (np.bincount(row[leaders], minlength=rows) == 1)
    winner = np.zeros(rows, np.intp)
    winner[row[leaders]] = leaders

    counted = slice(None) if answered.all() else answered[row]
    shares = weights[counted] / total[row[counted]]
    ends = pa.array(starts(lengths * answered), pa.int32(), mask=np.append(~answered, False))
    verdicts = {
        "choice": choices.take(pa.array(winner, mask=~decided)),
        "status": pa.array(["unanswered", "tied", "decided"]).take(answered.astype(np.int8) + decided),
        "score": pa.array(top / np.where(answered, total, 1), mask=~answered),
        "votes": tallies["votes"].fill_null(0),
        "scores": pa.MapArray.from_arrays(ends, choices if answered.all() else choices.filter(counted), shares),
    }
    return pa.record_batch(dict(zip(tallies.column_names, tallies.columns, strict=True)) | verdicts)


def _leads(scores: Array, top: Array) -> Array:
    return scores >= top.astype(np.float64, copy=False) * (1 - TIE_TOLERANCE)
