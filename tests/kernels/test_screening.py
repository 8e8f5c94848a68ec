"""The checks on a part of the log, beside a plain version that looks at one row at a time."""

import random
from collections import Counter, defaultdict

import pyarrow as pa
import pytest

from crowdqa_spark.engine import parcels
from crowdqa_spark.inputs.confidence import Scale
from crowdqa_spark.inputs.screening import screen

NAMES = ("question_id", "participant_id", "choice", "answered_at")
IDS = {
    "close": lambda n: n,
    "far apart": lambda n: (n - 3) * 2**59,
    "across a narrow type's range": lambda n: n * 36 - 128,
    "text": lambda n: f"id {n}",
}


def plainly(rows, offered):
    reasons, by_pair, used = Counter(), defaultdict(list), {}
    for question, participant, choice, time in rows:
        if question is None or participant is None:
            reasons["missing id"] += 1
        elif choice is None:
            reasons["blank choice"] += 1
        elif choice.lower() not in offered.get(question, "abc"):
            reasons["choice not offered"] += 1
        else:
            by_pair[question, participant].append((choice, time))
    for pair, answers in by_pair.items():
        last = max((time for _, time in answers if time is not None), default=None)
        latest = {choice for choice, time in answers if time in (None, last)}
        if len(latest) > 1:
            reasons["conflicting answers with no time to tell"] += len(answers)
            continue
        (used[pair],) = latest
        same = sum(choice in latest for choice, _ in answers)
        reasons += Counter({"repeated answer": same - 1, "superseded by a later answer": len(answers) - same})
    return used, reasons


@pytest.mark.parametrize("name", IDS.values(), ids=IDS)
@pytest.mark.parametrize("seed", range(6))
def test_screening_matches_a_plain_version(seed, name):
    pick = random.Random(seed).choice
    ids = [*map(name, range(8)), *[None] * (seed % 2)]
    rows = [(pick(ids), pick(ids), pick([*"AABC", None]), pick([1, 2, 3, 4, None])) for _ in range(150)]
    offered = {name(0): "ab", name(1): "b"}
    labels = [{"question_id": question, "label": label} for question in offered for label in offered[question]]
    table = pa.Table.from_pylist([dict(zip(NAMES, row, strict=True)) for row in rows])
    pieces = {start: dict(parcels.split(table[start : start + 50], "question_id", 1))[0] for start in (0, 50, 100)}

    found, findings = screen(
        Scale.of(None), {"answers": parcels.join_parcels(pieces), "offered": pa.Table.from_pylist(labels)}
    )

    used, reasons = plainly(rows, offered)
    assert sorted(tuple(row.values()) for row in found["answers"].to_pylist()) == sorted(
        (*pair, choice) for pair, choice in used.items()
    )
    assert findings.reasons == reasons == Counter(found["set_aside"]["reason"].to_pylist())
    counted = {
        (ballot["question_id"], choice): count
        for ballot in found["ballots"].to_pylist()
        for choice, count in zip(ballot["choices"], ballot["counts"], strict=True)
    }
    assert counted == Counter((question, choice) for (question, _), choice in used.items())


def test_parcels_join_though_their_texts_outnumber_each_ones_codes():
    def parcel(number):
        ids = [f"{number}-{n}" for n in range(100)]
        rows = pa.table({"question_id": ids, "participant_id": ids, "choice": [None, *ids[1:]], "confidence": ids})
        return dict(parcels.split(rows, "question_id", 1))[0]

    found, _ = screen(
        Scale.of(None), {"answers": parcels.join_parcels({number: parcel(number) for number in range(3)})}
    )
    assert found["answers"].num_rows == 297
    assert found["set_aside"]["question_id"].to_pylist() == ["0-0", "1-0", "2-0"]


@pytest.mark.parametrize("column", NAMES[:3])
def test_a_part_with_a_blank_column_is_all_set_aside(column):
    rows = pa.table({name: pa.array([None if name == column else "x"] * 2, pa.string()) for name in NAMES[:3]})
    offered = pa.table({"question_id": ["x"], "label": ["x"]})
    found, findings = screen(Scale.of(None), {"answers": dict(parcels.split(rows, column, 1))[0], "offered": offered})
    assert "answers" not in found
    assert findings.reasons == {"blank choice" if column == "choice" else "missing id": 2}
