import pytest
from scipy.stats import binomtest
from support import frame, log, manifest_of, published, write_parquet

import crowdqa_spark as cq
from crowdqa_spark.evaluation.groups import participants_to_ask


@pytest.mark.portable
def test_undecided_and_missing_verdicts_are_failures(spark):
    verdicts = frame(
        spark,
        [("mv", 1, "A"), ("mv", 2, None), ("mv", 3, "B"), ("mv", 5, "A")],
        "method string, question_id long, choice string",
    )
    keys = [(1, "a", 1, "x"), (2, "A", 1, "x"), (3, "A", 2, "x"), (4, "A", None, "y"), (5, None, 2, "y")]
    questions = frame(spark, keys, "question_id long, correct_choice string, level int, season string")
    found = {row["level"]: row for row in cq.evaluate(verdicts, questions, by="level").collect()}
    assert {level: (r["questions"], r["correct"], r["undecided"]) for level, r in found.items()} == {
        1: (2, 1, 1),
        2: (1, 0, 0),
        None: (4, 1, 2),
    }
    interval = binomtest(1, 4).proportion_ci(method="wilson")
    assert (found[None]["accuracy"], found[None]["accuracy_low"], found[None]["accuracy_high"]) == pytest.approx(
        (0.25, *interval)
    )
    by_season = cq.evaluate(verdicts, questions, by="season").select("season", "questions")
    assert dict(by_season.collect()) == {"x": 3, "y": 1, None: 4}


def test_agreement_and_review_lists_by_hand(spark):
    keys = frame(spark, [("q1", "Y"), ("q2", "Y")], "question_id string, correct_choice string")
    with cq.aggregate(log(spark, "q1: a=X b=X c=X; q2: a=X b=Y c=Y; q3: a=X b=Y; q4: a=Y"), "mv", keys) as result:
        # Of 8 pairable answers 5 are X. Clashes: 2 on q2 and 2 on q3, against 2·5·3/7 by chance.
        assert result.krippendorff_alpha() == pytest.approx(1 - 4 / (30 / 7))
        entropy = dict(result.entropy.select("question_id", "entropy").collect())
        assert entropy == pytest.approx({"q1": 0, "q2": 0.918296, "q3": 1, "q4": 0}, abs=1e-6)
        assert dict(result.participants.select("participant_id", "agreement").collect()) == pytest.approx(
            {"a": 2 / 3, "b": 1, "c": 1}
        )
        assert [row["question_id"] for row in result.least_sure(2).collect()] == ["q3", "q2"]
        assert [(row["question_id"], row["choice"]) for row in result.suspect_keys().collect()] == [("q1", "X")]


def test_agreement_with_a_fitted_method_s_verdicts(spark):
    with cq.aggregate(log(spark, "q1: a=X b=X c=Y; q2: a=Y b=Y c=Y; q3: d=X e=Y"), "pm") as result:
        found = {row["participant_id"]: (row["answers"], row["agreement"]) for row in result.participants.collect()}
    assert found == {"a": (2, 1), "b": (2, 1), "c": (2, 0.5), "d": (1, None), "e": (1, None)}


def test_the_ten_best_of_many_are_advised(spark):
    # Participant n is right n times in 60.
    rows = spark.range(3600).selectExpr(
        "id DIV 60 AS participant_id", "id % 60 < id DIV 60 AS is_right", "1 AS level", "string(NULL) AS topic"
    )
    advice = participants_to_ask(rows, lambda table: table).where("level = 1").orderBy("rank")
    assert [row["participant_id"] for row in advice.collect()] == list(range(59, 49, -1))


def test_statistics_leaderboard_and_advice_by_hand(crowdqa, tmp_path):
    answers = [(n, "steady", "A" if n else "B", "guessing", 3000) for n in range(10)]
    answers += [(n, "lucky", "A", "certain", 500) for n in (0, 1)] + [(n, "slow", "A", "certain", 9000) for n in (0, 1)]
    answers += [(9, "slow", "B", "no idea", 9000), (9, "bold", "B", "certain", 500)]
    names = ("question_id", "participant_id", "choice", "confidence", "response_ms")
    questions = [(n, "A", 1 + n // 8, "early" if n < 4 else "late") for n in range(10)]
    out = tmp_path / "out"
    finished = crowdqa(
        *("run", "--out", out, "--method", "mv", "--answers", write_parquet(tmp_path / "a.parquet", answers, names)),
        *(
            "--questions",
            write_parquet(tmp_path / "q.parquet", questions, ("question_id", "correct_choice", "level", "program_id")),
        ),
    )
    assert finished.status == 0, finished.err

    def table(name, *columns, **where):
        rows = (row for row in published(out, name) if all(row[key] == value for key, value in where.items()))
        return sorted(tuple(row[column] for column in columns) for row in rows)

    columns = ("program_id", "questions", "participants", "answers_per_participant", "answers_per_question")
    assert table("programs", *columns) == [("early", 4, 3, 8 / 3, 2), ("late", 6, 3, 8 / 3, 8 / 6)]
    assert table("programs_per_participant", "programs", "participants") == [(1, 2), (2, 2)]
    assert table("levels", "level", "questions", "answers") == [(1, 8, 12), (2, 2, 4)]
    assert table("accuracy_by_confidence", "confidence", "correct", "answers") == [
        ("certain", 4, 5),
        ("guessing", 9, 10),
        ("no idea", 0, 1),
    ]
    assert table("accuracy_by_response_time", "from_seconds", "correct", "answers") == [
        (0, 2, 3),
        (2, 9, 10),
        (8, 2, 3),
    ]
    leaders = ("rank", "participant_id", "points")
    assert table("leaderboard", *leaders, program_id=None) == [
        (1, "steady", 17),
        (2, "lucky", 6),
        (3, "slow", 6),
        (4, "bold", -2),
    ]
    assert table("leaderboard", *leaders, program_id="early") == [(1, "lucky", 6), (2, "slow", 6), (3, "steady", 5)]
    # 7 of 8 has a higher lower bound than 2 of 2.
    assert table("participants_to_ask", "rank", "participant_id", level=1)[:2] == [(1, "steady"), (2, "lucky")]
    assert manifest_of(out)["counts"]["participants"] == 4
