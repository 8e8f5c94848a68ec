"""Each kind of untidy input, for every method. Kinds that do not touch each other share one log, to save time."""

import math
from datetime import datetime

import pytest
from pyspark.sql import functions as F
from support import ANSWERS, CROWD_METHODS, by_method, frame, log, published, rows_of, verdicts_of

import crowdqa_spark as cq

every_method = pytest.mark.parametrize("method", CROWD_METHODS)
EARLY, LATE = datetime(2026, 1, 1), datetime(2026, 1, 2)


def certain(answers):
    return answers.withColumn("confidence", F.lit("certain"))


@pytest.fixture(scope="module")
def untidy(spark):
    plain = rows_of(
        "tie: t1=X t2=Y; 007: a=X; 7: b=Y; none: a=None b=None c=NA; null: a=null; thrice: a=X a=X a=X;"
        "clash: a=X a=Y b=Y; spelled: a=x b=X c=X; offers: a=X b=Z; lost: a=X a=Y"
    )
    rows = [(*row, None) for row in plain] + [
        ("spelled", "d", " X ", None),
        ("blank", "a", None, None),
        ("blank", "b", " ", None),
        (None, "a", "X", None),
        ("changed", "a", "X", EARLY),
        ("changed", "a", "Y", LATE),
        *(("crowded", f"p{n}", "X" if n % 3 else "Y", None) for n in range(3000)),
    ]
    questions = [("spelled", " x", None, None), ("offers", None, "ex", "why"), ("unasked", "X", None, None)]
    with cq.aggregate(
        certain(frame(spark, rows, f"{ANSWERS}, answered_at timestamp")),
        CROWD_METHODS,
        frame(spark, questions, "question_id string, correct_choice string, choice_X string, choice_Y string"),
        settings={"fit.folds": 2},
    ) as result:
        yield result, by_method(result.verdicts), len(rows)


@every_method
@pytest.mark.parametrize(
    ("question", "status", "choice", "votes"),
    [
        ("007", "decided", "X", 1),
        ("7", "decided", "Y", 1),
        ("none", "decided", "None", 3),
        ("null", "decided", "null", 1),
        ("thrice", "decided", "X", 1),
        ("clash", "decided", "Y", 1),
        ("changed", "decided", "Y", 1),
        ("spelled", "decided", "X", 4),
        ("offers", "decided", "X", 1),
        ("crowded", "decided", "X", 3000),
        ("blank", "unanswered", None, 0),
        ("lost", "unanswered", None, 0),
        ("unasked", "unanswered", None, 0),
    ],
)
def test_verdict(untidy, method, question, status, choice, votes):
    verdict = untidy[1][method][question]
    assert (verdict["status"], verdict["choice"], verdict["votes"]) == (status, choice, votes)
    assert not votes or sum(verdict["scores"].values()) == pytest.approx(1, abs=1e-5)


def test_no_row_vanishes(untidy):
    result, _, rows = untidy
    expected = {
        "blank choice": 2,
        "missing id": 1,
        "choice not offered": 1,
        "repeated answer": 2,
        "superseded by a later answer": 1,
        "conflicting answers with no time to tell": 4,
    }
    assert dict(result.set_aside.groupBy("reason").count().collect()) == expected == result.rows["reasons"]
    assert (result.rows["read"], result.rows["used"]) == (rows, rows - 11)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("q1: b=Y a=X", {"q1": None}),
        ("q1: a=X; q2: a=Y", {"q1": "X", "q2": "Y"}),
        ("q1: a=X b=X; q2: a=X", {"q1": "X", "q2": "X"}),
    ],
    ids=["a tie", "one participant", "one choice"],
)
def test_smallest_logs(spark, text, expected):
    with cq.aggregate(certain(log(spark, text)).repartition(2), CROWD_METHODS) as result:
        verdicts = by_method(result.verdicts)
        assert all(math.isfinite(row["weight"]) for row in result.participants.collect())
    for method in CROWD_METHODS:
        assert {question: row["choice"] for question, row in verdicts[method].items()} == expected, method
        assert {row["status"] for row in verdicts[method].values()} == {"decided" if expected["q1"] else "tied"}


def test_types_are_kept_and_change_no_score(spark):
    pattern = [(10, 3, 0), (10, 8, 0), (10, 50, 1), (70, 3, 1), (70, 8, 1), (70, 50, 1), (90, 3, 0), (90, 50, 0)]

    def run(spelling, schema, name=int):
        rows = [(name(question), name(participant), spelling[choice]) for question, participant, choice in pattern]
        return verdicts_of(certain(frame(spark, rows, schema)), CROWD_METHODS)

    text = run("ny", ANSWERS, str)
    for spelling, kind in [((0, 5), "int"), ((False, True), "boolean")]:
        typed = run(spelling, f"question_id long, participant_id int, choice {kind}")
        for method in CROWD_METHODS:
            for question, index in [(10, 0), (70, 1), (90, 0)]:
                assert typed[method][question]["choice"] is spelling[index]
                assert typed[method][question]["score"] == pytest.approx(text[method][str(question)]["score"], abs=1e-6)


def test_spellings_of_a_choice_merge_across_blocks_before_repeats_are_judged(spark):
    answers = log(spark, "q1: a=caf\u00e9 b=cafe\u0301 c=tea; q2: a=Caf\u00e9 a=caf\u00e9; q3: a=caf\u00e9 b=cafe")
    with cq.aggregate(answers, "mv", settings={"engine.blocks": 3}) as result:
        verdicts = by_method(result.verdicts)["mv"]
        assert result.rows["reasons"] == {"repeated answer": 1}
    assert verdicts["q1"]["scores"] == pytest.approx({"caf\u00e9": 2 / 3, "tea": 1 / 3})
    assert [verdicts[question]["choice"] for question in ("q2", "q3")] == ["caf\u00e9", None]


def test_free_text_choices_work_and_ds_refuses_them(spark):
    rows = [(f"q{n}", who, f"text {n} {who == 'c'}") for n in range(40) for who in "abc"]
    answers = certain(frame(spark, rows, ANSWERS))
    verdicts = verdicts_of(answers, "all")
    assert set(verdicts) == set(CROWD_METHODS) - {"ds"}
    for by_question in verdicts.values():
        assert all(row["choice"] == f"text {q[1:]} False" and len(row["scores"]) == 2 for q, row in by_question.items())
    with pytest.raises(cq.Refusal, match="ds takes at most 50 different choices"):
        cq.aggregate(answers, "ds")


@pytest.mark.parametrize(
    ("values", "order", "shares"),
    [
        (["Certain", "NO_IDEA", None], None, [3, 1, 2]),
        ([1.0, 3.0, 2.0], [3, 2, 1], [3, 1, 2]),
        (["e", "b", "a"], list("abcde"), [3, 1.5, 1]),
        ([100.0, 25.0, math.nan], [0, 100], [3, 1.5, 2]),
    ],
    ids=["labels", "numbers", "five grades", "continuous"],
)
def test_confidence_scales(spark, values, order, shares):
    rows = [("q", choice, choice, value) for choice, value in zip("ABC", values, strict=True)]
    answers = frame(spark, rows, f"{ANSWERS}, confidence {'string' if isinstance(values[0], str) else 'double'}")
    with cq.aggregate(answers, "cw", settings={"answers.confidence_order": order}) as result:
        scores = result.verdicts.head()["scores"]
        assert result.rows["missing_confidence"] == sum(value is None or value != value for value in values)
    assert [scores[choice] * sum(shares) for choice in "ABC"] == pytest.approx(shares)


def test_numbers_as_confidence_are_refused_only_where_needed(spark):
    answers = log(spark, "q: a=X").withColumn("confidence", F.lit(1))
    assert verdicts_of(answers, "auto")["auto"]["q"]["choice"] == "X"
    with pytest.raises(cq.Refusal, match=r"answers\.confidence_order"):
        cq.aggregate(answers, "cm")
    with pytest.raises(cq.Refusal, match="confidence '1', which"):
        cq.aggregate(answers, "cm", settings={"answers.confidence_order": [2, 3]})


def test_ids_match_where_only_the_type_differs(spark):
    answers = frame(spark, [(7, 1, 3)], "question_id long, participant_id long, choice long")
    questions = frame(spark, [("7", "3.0"), ("8", "1")], "question_id string, correct_choice string")
    with cq.aggregate(answers, "mv", questions) as result:
        assert {row["question_id"]: row["choice"] for row in result.verdicts.collect()} == {7: 3, 8: None}
        assert cq.evaluate(result.verdicts, questions, by=None).head()["correct"] == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ([("q1", "X"), ("q1", "Y")], "question 'q1' has two keys, 'X' and 'Y'"),
        ([("item-1", "X")], "has 'item-1', and .* has 'q1'"),
    ],
)
def test_keys_that_cannot_be_right_are_refused(spark, keys, message):
    with pytest.raises(cq.Refusal, match=message):
        cq.aggregate(log(spark, "q1: a=X"), "mv", frame(spark, keys, "question_id string, correct_choice string"))


def test_only_malformed_rows_count_toward_the_gate(spark):
    ordinary = [("q", "a", "X")] * 10 + [("q", "b", None)] * 7
    answers = frame(spark, [*ordinary, ("q", None, "X")], ANSWERS)
    with pytest.raises(cq.Refusal, match=r"(?s)1 of its 18 rows are malformed.*gates\.max_malformed_share"):
        cq.aggregate(answers, "mv")
    assert verdicts_of(answers, "mv", settings={"gates.max_malformed_share": 0.06})["mv"]["q"]["votes"] == 1


def test_a_log_with_no_usable_row_is_refused(spark):
    with pytest.raises(cq.Refusal, match="none of its 1 rows is usable"):
        cq.aggregate(frame(spark, [("q", "a", " ")], ANSWERS), "mv")


def test_too_many_choices_on_one_question_are_refused(spark):
    answers = spark.range(10_001).selectExpr("1 AS question_id", "id AS participant_id", "id AS choice")
    with pytest.raises(cq.Refusal, match="10,001 different choices"):
        cq.aggregate(answers, "mv")


@pytest.mark.parametrize("others", [0, 60], ids=["shared choices", "choices of their own"])
def test_keys_match_choices_however_accents_are_stored(spark, crowdqa, tmp_path, others):
    rows = rows_of("q1: a=\u00e9 b=\u00e9 c=x; q2: a=e\u0301 b=e\u0301 c=e\u0301; q3: a=\u00f1; q4: a=x")
    answers = frame(spark, [*rows, *((f"o{n}", "a", f"c{n}") for n in range(others))], ANSWERS)
    keys = [("q1", "\u00e9"), ("q2", "\u00c9"), ("q3", "n\u0303"), ("q4", "\u00e9")]
    questions = frame(spark, keys, "question_id string, correct_choice string")
    with cq.aggregate(answers, "mv", questions=questions) as result:
        overall = cq.evaluate(result.verdicts, questions, by=None).head()
    assert (overall["questions"], overall["correct"]) == (4, 3)
    for name, table in {"answers": answers, "questions": questions}.items():
        table.write.parquet(str(tmp_path / name))
    inputs = ("--answers", tmp_path / "answers", "--questions", tmp_path / "questions")
    crowdqa("run", *inputs, "--method", "mv", "--out", tmp_path / "out")
    assert [(row["questions"], row["correct"]) for row in published(tmp_path / "out", "accuracy")] == [(4, 3)]


def test_a_greek_choice_is_one_in_any_case_and_rows_set_aside_keep_their_spelling(spark):
    answers = log(spark, "q1: a=Λαθος b=Λαθος c=ΛΑΘΟΣ d=x; q2: a=ΛΑΘΟΣ b=e\u0301 c=Λαθος")
    questions = spark.createDataFrame([("q2", "on offer")], "question_id string, `choice_\u00e9` string")
    with cq.aggregate(answers, "mv", questions=questions, settings={"gates.max_malformed_share": 1}) as result:
        verdicts = by_method(result.verdicts)["mv"]
        assert sorted(row["choice"] for row in result.set_aside.collect()) == ["ΛΑΘΟΣ", "Λαθος"]
    assert verdicts["q1"]["scores"] == pytest.approx({"Λαθος": 3 / 4, "x": 1 / 4})
    assert verdicts["q2"]["choice"] == "e\u0301"


def test_minus_zero_is_zero(spark):
    rows = [("q1", "a", 0.0), ("q1", "b", 0.5), ("q1", "c", -0.0), ("q2", "a", -0.0), ("q2", "b", 0.5)]
    answers = frame(spark, [*rows, ("q2", "c", -0.0)], "question_id string, participant_id string, choice double")
    for by_question in verdicts_of(answers, ["mv", "pm", "ds"]).values():
        assert [row["choice"] for row in by_question.values()] == [0, 0]


def test_an_offered_label_stands_for_every_choice_that_matches_it(spark):
    answers = log(spark, "q1: a=3 b=3 c=4; q2: a=3.0 b=3.0 c=4; q3: a=x")
    offers = [(question, "three", "four") for question in ("q1", "q2")]
    questions = frame(spark, offers, "question_id string, choice_3 string, choice_4 string")
    verdicts = verdicts_of(answers, "pm", questions=questions)["pm"]
    assert [verdicts[question]["choice"] for question in ("q1", "q2", "q3")] == ["3", "3.0", "x"]
