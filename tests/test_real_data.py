"""Figures on public data. Expected values are plain counts of that data, the paper's, or floors set beforehand."""

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as F
from support import by_method, choices_of, manifest_of, published

import crowdqa_spark as cq


def read(spark, folder):
    return (spark.read.parquet(str(folder / f"{name}.parquet")) for name in ("answers", "questions"))


def success(verdicts, questions):
    return dict(cq.evaluate(verdicts, questions, by=None).select("method", "accuracy").collect())


def test_millionaire(crowdqa, shared, tmp_path):
    data = shared / "data" / "millionaire"
    inputs = ("--answers", data / "answers.parquet", "--questions", data / "questions.parquet")
    finished = crowdqa("run", *inputs, "--out", tmp_path, "--method", "all", "--set", "fit.learn_from_keys=false")
    assert finished.status == 0, finished.err
    table = pd.DataFrame(published(tmp_path, "accuracy"))
    overall = table[table["level"].isna()].set_index("method")
    hard = table[table["level"] >= 8].groupby("method")["correct"].sum() / 264
    assert tuple(overall.loc["mv", ["questions", "correct", "undecided"]]) == (1891, 1707, 10)
    assert overall.loc["pm", "accuracy"] >= 0.95
    assert hard["pm"] >= 0.84
    assert overall.loc["auto", "accuracy"] >= 0.955
    assert hard["auto"] >= 0.865
    bins = pd.DataFrame(published(tmp_path, "calibration")).query("method == 'auto'")
    assert np.average(abs(bins["mean_score"] - bins["accuracy"]), weights=bins["questions"]) <= 0.025
    assert manifest_of(tmp_path)["rows"]["used"] == 214_658
    levels = {row["level"]: row["questions"] for row in published(tmp_path, "levels")}
    assert (levels[9], levels[10]) == (89, 41)


@pytest.mark.parametrize("veterans", [False, True])
def test_targeted_on_millionaire_with_random_groups(spark, shared, veterans):
    answers, questions = read(spark, shared / "data" / "millionaire")
    players = answers.groupBy("participant_id").count()
    drawn = players.withColumn("group", F.explode(F.sequence(F.lit(1), F.lit(30))))
    groups = drawn.where(F.pmod(F.xxhash64("participant_id", "group"), F.lit(5)) == 0)
    if veterans:
        groups = groups.union(players.where(F.col("count") >= 50).withColumn("group", F.lit(0)))
    with cq.aggregate(answers, "targeted", questions, groups=groups.drop("count")) as result:
        hard = success(result.verdicts, questions.where(F.col("level") >= 8))
    assert hard["targeted"] >= (0.68 if veterans else 166 / 264 - 0.02)


@pytest.mark.parametrize("name", ["brainbench", "mmlu_students", "science_statements"])
def test_confidence_methods_on_real_confidence(spark, shared, name):
    answers, _ = read(spark, shared / "data" / "confidence" / name)
    table = answers.toPandas()
    table["weight"] = table["confidence"].map({"no idea": 1, "guessing": 2, "certain": 3})
    sums = table.groupby(["question_id", "choice"])["weight"].sum().groupby("question_id")
    with cq.aggregate(answers, ["co", "cw", "hybrid", "cm"]) as result:
        verdicts = by_method(result.verdicts)
    assert {len(rows) for rows in verdicts.values()} == {table["question_id"].nunique()}
    assert {q: row["score"] for q, row in verdicts["cw"].items()} == pytest.approx((sums.max() / sums.sum()).to_dict())


def test_the_biology_exam_with_its_own_groups(crowdqa, shared, tmp_path):
    data = shared / "data" / "groups" / "biology_exam"
    inputs = [part for name in ("answers", "questions", "groups") for part in (f"--{name}", data / f"{name}.parquet")]
    finished = crowdqa("run", *inputs, "--out", tmp_path, "--method", "targeted", "--method", "auto")
    assert finished.status == 0, finished.err
    assert len(choices_of(tmp_path, "targeted")) == 20
    assert len(published(tmp_path, "group_verdicts")) == 14 * 20


@pytest.mark.parametrize(
    ("file", "layout"),
    [
        ("long.csv", None),
        ("mturk.csv", None),
        ("toloka.tsv", None),
        ("label_studio.json", None),
        ("wide.csv", "wide"),
        ("survey.csv", "survey"),
        ("millionaire.csv", "millionaire"),
    ],
)
def test_every_export_gives_b_c_and_a_tie(crowdqa, shared, tmp_path, file, layout):
    options = ["--set", f"answers.format={layout}"] if layout else []
    finished = crowdqa("run", "--answers", shared / "exports" / file, "--out", tmp_path, "--method", "mv", *options)
    assert finished.status == 0, finished.err
    assert {(row["choice"], row["votes"]) for row in published(tmp_path, "verdicts")} == {("B", 3), ("C", 3), (None, 2)}
