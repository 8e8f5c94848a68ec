"""One answer for each participant on each question."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crowdqa_spark.engine.block import Array
from crowdqa_spark.engine.codes import NULL, encode_sorted
from crowdqa_spark.inputs.source import Reason


def repeated(pairs: Array) -> Array:
    """The positions of the numbers that occur more than once."""
    ordered = np.sort(pairs)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(pc.is_in(pa.array(pairs), pa.array(twice))) if len(twice) else twice


def losers(pairs: Array, choice: Array, details: pa.Table) -> dict[Reason, Array]:
    """Of the answers of repeated pairs, which are set aside for each reason.

    `details` has their `answered_at`, if the log does, and then whatever else may tell equal answers apart.
    """
    _, pair = np.unique(pairs, return_inverse=True)
    ranks = [encode_sorted(column).codes for column in details.columns]
    may_be_latest = np.ones(len(pair), bool)
    if "answered_at" in details.column_names:  # a row with no time may be the latest
        time = ranks[0]
        may_be_latest = (time == _highest(time, pair)) | (time == NULL)
    latest_choice = _highest(np.where(may_be_latest, choice, -1), pair)
    conflicting = _highest(may_be_latest & (choice != latest_choice), pair)
    order = np.lexsort([*reversed(ranks), may_be_latest, pair])
    beaten = ~conflicting
    beaten[order[np.cumsum(np.bincount(pair)) - 1]] = False
    return {
        Reason.CONFLICTING: conflicting,
        Reason.REPEATED: beaten & (choice == latest_choice),
        Reason.SUPERSEDED: beaten & (choice != latest_choice),
    }


def _highest(values: Array, group: Array) -> Array:
    """For each row, the highest value in its group."""
    highest = np.full(group.max() + 1, values.min())
    np.maximum.at(highest, group, values)
    return highest[group]
