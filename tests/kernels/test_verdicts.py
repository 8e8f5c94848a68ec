import pyarrow as pa
import pytest

from crowdqa_spark.engine.verdicts import decide

TALLIES = [
    (["A", "B", "C"], [1.0, 6.0, 1.0], "B", "decided", {"A": 0.125, "B": 0.75, "C": 0.125}),
    (None, None, None, "unanswered", None),
    (["A", "B"], [0.0, 0.0], None, "unanswered", None),
    (["C"], [2.0], "C", "decided", {"C": 1}),
    ([], [], None, "unanswered", None),
    (["A", "B"], [1.0, 1.0 + 1e-7], None, "tied", {"A": 0.5, "B": 0.5}),
    (["A", "B"], [1.0, 1.0 + 1e-5], "B", "decided", {"A": 0.5, "B": 0.5}),
]


@pytest.mark.parametrize(("first", "last"), [(0, 7), (1, 3), (3, 4), (4, 5), (2, 7)])
def test_any_slice_of_tallies_by_hand(first, last):
    choices, weights, *_ = map(list, zip(*TALLIES, strict=True))
    tallies = pa.record_batch({"choices": choices, "weights": weights, "votes": pa.nulls(7, pa.int64())})
    found = decide(tallies[first:last]).to_pylist()
    for row, (_, _, choice, status, scores) in zip(found, TALLIES[first:last], strict=True):
        assert (row["choice"], row["status"], row["votes"]) == (choice, status, 0)
        if scores is None:
            assert (row["score"], row["scores"]) == (None, None)
        else:
            assert dict(row["scores"]) == pytest.approx(scores, abs=1e-5)
            assert row["score"] == pytest.approx(max(scores.values()), abs=1e-5)
