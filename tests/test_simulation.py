import pytest
from pyspark.sql import functions as F

from crowdqa_spark.simulation import Show, phones, quiz, write_show


def test_a_show_has_the_shape_of_the_real_one(spark):
    show = Show(150_000, seed=2)
    answers = (
        quiz.answers(spark, show)
        .join(quiz.questions(spark, show), "question_id")
        .select("question_id", "participant_id", "level", (F.col("choice") == F.col("correct_choice")).alias("right"))
        .toPandas()
    )
    assert len(answers) == 150_000
    assert not answers.duplicated(["question_id", "participant_id"]).any()
    right = answers.groupby("level")["right"].mean()
    assert (right[1], right[10]) == pytest.approx((0.86, 0.30), abs=0.035)
    activity = answers.groupby("participant_id").size()
    assert activity.median() == 2
    assert activity.max() > 200


def test_phones_have_the_shape_of_the_paper_s(spark):
    show = Show(8_000, seed=2)
    apps = phones.apps(spark, show).toPandas()
    devices = phones.installs(spark, show).toPandas().groupby("app_id")["participant_id"].nunique()
    assert apps["category"].nunique() == 30
    assert (devices > 0.9 * show.participants).sum() == 10
    assert devices.median() <= 2
    assert 1 - devices.index.isin(apps["app_id"]).mean() == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize("count", [1, 2, 37, 1001, 10**9])
def test_any_count_is_met_exactly(count):
    show = Show(count)
    assert sum(size * people for size, people in show.activity.items()) == count
    assert min(show.activity.values()) > 0
    assert max(show.activity) <= show.questions


def test_the_seed_alone_decides(spark):
    first, again, other = (sorted(quiz.answers(spark, Show(200, seed)).collect()) for seed in (1, 1, 2))
    assert first == again != other


def test_real_data_is_never_overwritten(spark, tmp_path):
    (tmp_path / "answers").mkdir()
    with pytest.raises(ValueError, match="no simulation wrote it"):
        write_show(spark, Show(10), str(tmp_path))
