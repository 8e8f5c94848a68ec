from datetime import UTC, datetime

import pytest
from chispa import assert_df_equality
from pyspark.sql import functions as F
from support import frame, log, manifest_of, published, rows_of, write_parquet

import crowdqa_spark as cq
from crowdqa_spark.simulation import Show, phones, quiz

CATALOGUE = [*((n, "Books") for n in range(6)), (5, "News"), (6, "News")]
# `five` has 5 books and 3 apps with no category. `six` has 6 books, one of which is also news, and one row twice.
INSTALLS = [*(("five", n) for n in (0, 1, 2, 3, 4, 90, 91, 92)), *(("six", n) for n in (0, 0, 1, 2, 3, 4, 5))]
MEMBERS = "rule string, participant_id string, group string, weight double"


@pytest.fixture
def apps(spark):
    return frame(spark, CATALOGUE, "app_id long, category string")


@pytest.mark.portable
def test_each_rule_at_five_and_six_apps(spark, apps):
    expected = [
        ("basic", "five", "Books", 1.0),
        ("basic", "six", "Books", 1.0),
        ("basic", "six", "News", 1.0),
        ("weighted", "five", "Books", 5 / 8),
        ("weighted", "six", "Books", 1.0),
        ("weighted", "six", "News", 1 / 6),
        ("significant", "six", "Books", 1.0),
        ("competent", "six", "Books", 1.0),
    ]
    installs = frame(spark, INSTALLS, "participant_id string, app_id long")
    found = cq.classify(installs, apps, rule=["basic", "weighted", "significant", "competent"])
    assert_df_equality(found, frame(spark, expected, MEMBERS), ignore_row_order=True, ignore_nullable=True)


def test_events_count_as_they_stood_on_the_day(spark, apps):
    events = [("gone", "install", 1), ("gone", "uninstall", 2), ("back", "Uninstall", 1), ("back", "install", 2)]
    events += [("later gone", "install", 1), ("later gone", "uninstall", 4), ("later", "install", 4)]
    rows = [(who, "6", event, datetime(2026, 5, day, 12, tzinfo=UTC)) for who, event, day in events]
    installs = frame(spark, rows, "participant_id string, app_id string, event string, event_at timestamp")
    found = cq.classify(installs, apps, rule="basic", settings={"window.as_of": "2026-05-03"})
    assert {row["participant_id"] for row in found.collect()} == {"back", "later gone"}


def test_groups_vote_and_are_judged_by_hand(crowdqa, tmp_path):
    answers = rows_of("q1: five=A six=B nophone=A; q2: five=A nophone=B; q3: six=C")
    keys = [("q1", "B", 1), ("q2", "A", 1), ("q3", "C", 2)]
    out = tmp_path / "out"
    finished = crowdqa(
        *("run", "--out", out, "--method", "mv", "--answers", write_parquet(tmp_path / "a.parquet", answers)),
        *("--questions", write_parquet(tmp_path / "q.parquet", keys, ("question_id", "correct_choice", "level"))),
        *("--installs", write_parquet(tmp_path / "i.parquet", INSTALLS, ("participant_id", "app_id"))),
        *("--apps", write_parquet(tmp_path / "c.parquet", CATALOGUE, ("app_id", "category"))),
        *(
            "--groups",
            write_parquet(tmp_path / "g.parquet", [("nophone", "TR"), ("absent", "FR")], ("participant_id", "group")),
        ),
    )
    assert finished.status == 0, finished.err
    first = {(r["rule"], r["group"]): r for r in published(out, "group_verdicts") if r["question_id"] == "q1"}
    assert {group: row["choice"] for group, row in first.items()} == {
        ("basic", "Books"): None,
        ("basic", "News"): "B",
        ("weighted", "Books"): "B",
        ("weighted", "News"): "B",
        ("significant", "Books"): "B",
        ("competent", "Books"): "B",
        ("given", "TR"): "A",
    }
    assert [first[rule, "Books"]["status"] for rule in ("basic", "weighted")] == ["tied", "decided"]
    assert first["weighted", "Books"]["score"] == pytest.approx(1 / (1 + 5 / 8))
    overall = {
        (r["rule"], r["group"]): (r["correct"], r["questions"])
        for r in published(out, "group_accuracy")
        if r["level"] is None
    }
    assert [overall[rule, "Books"] for rule in ("basic", "weighted", "significant", "competent")] == [
        (2, 3),
        (3, 3),
        (2, 3),
        (2, 2),
    ]
    (band,) = (row for row in published(out, "group_bands") if (row["rule"], row["level"]) == ("weighted", 1))
    assert (band["best_group"], band["best_accuracy"], band["worst_accuracy"], band["mv_accuracy"]) == (
        "Books",
        1,
        0.5,
        0,
    )
    assert {(r["category"], r["apps"], r["devices"]) for r in published(out, "categories")} == {
        ("Books", 6, 2),
        ("News", 1, 1),
    }
    assert {row["app_id"]: row["devices"] for row in published(out, "devices_per_app")}[0] == 2
    assert manifest_of(out)["apps"]["uncategorised_share"] == pytest.approx(3 / 9)
    assert {row["votes"] for row in published(out, "verdicts") if row["question_id"] == "q1"} == {3}


def test_installs_that_match_nobody_get_an_id_from_each_side(spark, apps):
    installs = frame(spark, [("device-1", 0)], "participant_id string, app_id long")
    with pytest.raises(cq.Refusal, match=r"has 'device-1', and .* has 'a'"):
        cq.aggregate(log(spark, "q: a=X"), "mv", installs=installs, apps=apps)


def test_targeted_refuses_with_no_keys(spark):
    with pytest.raises(cq.Refusal, match="from keys, and there are none"):
        cq.aggregate(log(spark, "q: a=X"), "targeted")


@pytest.mark.parametrize(("signal", "least_gain"), [(1, 0.15), (0, -0.01)], ids=["informative", "uninformative"])
def test_targeted_on_hard_simulated_questions(spark, signal, least_gain):
    show = Show(100_000, seed=5, per_participant=10, app_signal=signal)
    questions = quiz.questions(spark, show).select("question_id", "correct_choice", "level", "topic")
    answers = quiz.answers(spark, show).select("question_id", "participant_id", "choice")
    with cq.aggregate(
        answers, ["mv", "targeted"], questions, installs=phones.installs(spark, show), apps=phones.apps(spark, show)
    ) as result:
        hard = questions.where(F.col("level") >= 8)
        success = dict(cq.evaluate(result.verdicts, hard, by=None).select("method", "accuracy").collect())
    assert success["targeted"] - success["mv"] >= least_gain
