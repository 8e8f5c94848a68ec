import dense
import numpy as np
import pytest
from chispa import assert_df_equality
from support import by_method, frame, random_log, random_rows

import crowdqa_spark as cq


def assert_matches(found, tallies):
    for question, tally in enumerate(tallies):
        verdict = found[question]
        if not tally.sum():
            assert (verdict["status"], verdict["choice"]) == ("unanswered", None)
            continue
        shares = tally / tally.sum()
        assert [verdict["scores"].get(choice, 0) for choice in "ABCDE"[: len(tally)]] == pytest.approx(shares, abs=1e-9)
        assert verdict["score"] == pytest.approx(shares.max())
        tied = np.isclose(shares, shares.max()).sum() > 1
        assert verdict["status"] == ("tied" if tied else "decided")
        assert verdict["choice"] == (None if tied else "ABCDE"[shares.argmax()])


@pytest.mark.parametrize("choices", [2, pytest.param(4, marks=pytest.mark.portable), 5])
def test_six_methods_match_the_dense_formulas(spark, choices):
    rows = random_rows(seed=choices, choices=choices)
    onehot, grade = dense.arrays(rows, choices)
    mined = {
        "pm": dense.mine(onehot, np.ones(grade.shape)),
        "cm": dense.mine(onehot, np.array([1 / 9, 1 / 3, 1])[grade]),
    }
    expected = dense.votes(onehot, grade) | {name: truth for name, (truth, _) in mined.items()}
    with cq.aggregate(random_log(spark, rows), list(expected)) as result:
        verdicts, participants = by_method(result.verdicts), by_method(result.participants, "participant_id")
    for method, tallies in expected.items():
        assert_matches(verdicts[method], tallies)
    for method, (_, weights) in mined.items():
        assert [participants[method][p]["weight"] for p in range(len(weights))] == pytest.approx(weights)


def test_the_logarithmic_rule_matches_its_formula(spark):
    rows = random_rows(seed=9)
    onehot, grade = dense.arrays(rows, 4)
    with cq.aggregate(random_log(spark, rows), "pm", settings={"pm.rule": "crh"}) as result:
        assert_matches(by_method(result.verdicts)["pm"], dense.mine(onehot, np.ones(grade.shape), "crh")[0])


def test_confidence_votes_by_hand(spark):
    rows = [(1, 1, "A", "certain"), (1, 2, "B", "guessing"), (1, 3, "B", "guessing"), (1, 4, "C", "no idea")]
    with cq.aggregate(random_log(spark, rows), ["mv", "co", "cw", "hybrid"], settings={"hybrid.lead": 1}) as result:
        # One certain vote leads by one standard error and no more, so hybrid follows cw: B has 2 + 2 of 8.
        expected = [("mv", "B", 0.5, 4), ("co", "A", 1.0, 1), ("cw", "B", 0.5, 4), ("hybrid", "B", 0.5, 4)]
        assert_df_equality(
            result.verdicts.select("method", "choice", "score", "votes"),
            frame(spark, expected, "method string, choice string, score double, votes long"),
            ignore_row_order=True,
            ignore_nullable=True,
        )
