"""Keys teach the models, and no question is judged with its own."""

import pytest
from support import by_method, frame, log, random_log, random_rows, verdicts_of

import crowdqa_spark as cq
from crowdqa_spark.inputs.choices import by_comparable

LEARNERS = ["ds", "expert", "auto"]
KEYS = "question_id long, correct_choice string"


@pytest.mark.parametrize("questions", [12, 30], ids=["a fold each", "five folds"])
def test_a_question_s_own_key_moves_nothing_of_its_verdict(spark, questions):
    answers = random_log(spark, random_rows(seed=3, questions=questions))
    teams = frame(spark, [(n, f"team {n % 3}") for n in range(25)], "participant_id long, group string")

    def run(first_key):
        keys = [(0, first_key), *((question, "ABCD"[question % 4]) for question in range(1, questions))]
        options = {"groups": teams, "settings": {"fit.max_rounds": 8}}
        return verdicts_of(answers, [*LEARNERS, "targeted"], frame(spark, keys, KEYS), **options)

    right, wrong, unknown = run("A"), run("C"), run(None)
    for method in right:
        assert right[method][0] == wrong[method][0] == unknown[method][0]
    for method in LEARNERS:
        assert any(right[method][other] != wrong[method][other] for other in range(1, questions))


def test_a_key_that_ends_like_a_float_is_still_its_choice():
    assert list(by_comparable(["Web 2.0", "3.0", 4.0, True])) == ["web 2.0", "3", "4", "true"]


def test_one_who_passed_every_key_outvotes_two_who_failed(spark):
    record = "; ".join(f"k{n}: a={'XY'[n % 2]} b={'XY'[n % 2]} c={'YX'[n % 2]}" for n in range(8))
    answers = log(spark, f"{record}; next: a=X b=X c=Y")
    keys = frame(spark, [(f"k{n}", "YX"[n % 2]) for n in range(8)], "question_id string, correct_choice string")
    with cq.aggregate(answers, LEARNERS, keys) as result:
        verdicts, people = by_method(result.verdicts), by_method(result.participants, "participant_id")
    untaught = verdicts_of(answers, LEARNERS, keys, settings={"fit.learn_from_keys": False})
    for method in LEARNERS:
        assert (verdicts[method]["next"]["choice"], untaught[method]["next"]["choice"]) == ("Y", "X")
        a, c = people[method]["a"], people[method]["c"]
        assert 0 <= a["skill_low"] <= a["skill"] < c["skill"] <= c["skill_high"] <= 1


@pytest.mark.portable
def test_earlier_weights_score_new_answers_with_no_refit(spark):
    record = "; ".join(
        f"k{n}: a={'XYZ'[n % 3]} b={'YZX'[n % 3]} c={'ZXY'[n % 3]} d={'ZXY'[n % 3]} e={'ZXY'[n % 3]}" for n in range(12)
    )
    methods = ["pm", *LEARNERS]
    with cq.aggregate(log(spark, record), methods) as earlier:
        tonight = log(spark, "n1: a=X b=X c=Y; n2: stranger=Z")
        with cq.aggregate(tonight, methods, weights_from=earlier) as live:
            verdicts, people = by_method(live.verdicts), by_method(live.participants, "participant_id")
        before = by_method(earlier.participants, "participant_id")
        with pytest.raises(cq.Refusal, match="such as 'W'"):
            cq.aggregate(log(spark, "n1: a=W"), "ds", weights_from=earlier)
    for method in methods:
        assert (verdicts[method]["n1"]["choice"], verdicts[method]["n2"]["choice"]) == ("Y", "Z"), method
        assert people[method]["c"]["weight"] == pytest.approx(before[method]["c"]["weight"], rel=1e-5)
        assert 0 < people[method]["stranger"]["weight"] < people[method]["c"]["weight"]


def test_published_weights_do_not_leak_a_key_back_to_its_question(spark):
    answers = random_log(spark, random_rows(seed=4, questions=8))

    def replayed(first_key):
        keys = frame(spark, [(0, first_key), (1, "B"), (2, "C")], KEYS)
        with cq.aggregate(answers, "expert", keys) as earlier:
            return verdicts_of(answers, "expert", weights_from=earlier)["expert"]

    right, wrong = replayed("A"), replayed("D")
    assert right[0] == wrong[0]
    assert right != wrong
