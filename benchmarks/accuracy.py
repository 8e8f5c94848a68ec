"""Percent correct on real data, through the Python API, with crowd-kit beside it. Undecided counts as wrong.

python benchmarks/accuracy.py [CASE]... [--data FOLDER]
"""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from measure import CROWD_KIT, measure
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from standalone import ROOT

import crowdqa_spark as cq
from crowdqa_spark.session import start_session
from crowdqa_spark.simulation import Show, phones, quiz

METHODS = ["mv", "pm", "ds", "expert", "auto"]
NO_KEYS = {"fit.learn_from_keys": False}
HARD = 8
STRETCHES = 8


def table(spark: SparkSession, data: Path) -> None:
    """No method sees a key."""
    rows: dict[str, pd.Series] = {}
    answers, questions = _read(spark, data / "millionaire")
    judged = _beside_crowd_kit(answers, questions)
    rows["millionaire, all"], rows["millionaire, hard"] = _success(judged), _success(judged[judged["level"] >= HARD])
    fewer = _beside_crowd_kit(answers.where(F.col("participant_id") > 1), questions)
    rows["the same without 0 and 1"] = _success(fewer[fewer["level"] >= HARD])
    for folder in ("quiz", "labelling", "confidence"):
        sets = {
            path.name: _success(_beside_crowd_kit(*_read(spark, path))) for path in sorted((data / folder).iterdir())
        }
        rows |= {f"{folder}, mean": pd.DataFrame(sets).mean(axis=1)} | {f"  {name}": row for name, row in sets.items()}
    print(pd.DataFrame(rows).T[[*METHODS, "crowd-kit"]].round(1))
    auto = judged[judged["method"] == "auto"]
    bins = auto.groupby(np.minimum(auto["score"] * 10 // 1, 9))
    print(f"auto's calibration error: {(bins['score'].sum() - bins['right'].sum()).abs().sum() / len(auto):.3f}")
    taught = _judge(answers, questions, ["auto"])
    print(f"millionaire, auto with other questions' keys: {_all_and_hard(taught)}")


def live(spark: SparkSession, data: Path) -> None:
    """Millionaire in time order: each stretch of programs is scored by weights fitted on the earlier ones."""
    answers, questions = _read(spark, data / "millionaire")
    programs = [
        row[0] for row in questions.groupBy("program_id").agg(F.min("asked_at").alias("at")).orderBy("at").collect()
    ]

    def within(chosen: list[int]) -> tuple[DataFrame, DataFrame]:
        asked = questions.where(F.col("program_id").isin(chosen))
        return answers.join(asked, "question_id", "left_semi"), asked

    parts = []
    for stretch in np.array_split(programs, STRETCHES)[1:]:
        past_answers, past_questions = within(programs[: programs.index(stretch[0])])
        with cq.aggregate(past_answers, ["auto", "pm"], past_questions) as past:
            parts.append(_judge(*within(stretch.tolist()), ["mv", "pm", "auto"], weights_from=past))
    print(_all_and_hard(pd.concat(parts)))


def confidence(spark: SparkSession, data: Path) -> None:
    """The confidence methods, and hybrid at several leads."""
    rows = {}
    for path in sorted((data / "confidence").iterdir()):
        tables = _read(spark, path)
        leads = {
            f"hybrid {lead}": _success(_judge(*tables, ["hybrid"], settings={"hybrid.lead": lead}))["hybrid"]
            for lead in (0.5, 1, 2)
        }
        rows[path.name] = dict(_success(_judge(*tables, ["mv", "co", "cw", "cm"]))) | leads
    print(pd.DataFrame(rows).assign(mean=lambda figures: figures.mean(axis=1)).T.round(1))


def groups(spark: SparkSession, data: Path) -> None:
    """Simulated apps, and made-up groups of the real Millionaire players."""
    for signal in (1, 0):
        show = Show(500_000, seed=21, app_signal=signal)
        tables = quiz.answers(spark, show).drop("confidence"), quiz.questions(spark, show)
        apps = {"installs": phones.installs(spark, show), "apps": phones.apps(spark, show)}
        print(f"simulated, app signal {signal}, no groups: {_all_and_hard(_judge(*tables, ['mv', 'auto']))}")
        print(f"simulated, app signal {signal}, groups: {_all_and_hard(_judge(*tables, ['targeted', 'auto'], **apps))}")
    answers, questions = _read(spark, data / "millionaire")
    players = answers.groupBy("participant_id").count()
    drawn = players.withColumn("group", F.explode(F.sequence(F.lit(1), F.lit(30))))
    random = drawn.where(F.pmod(F.hash("participant_id", "group"), F.lit(5)) == 0)
    veterans = players.where(F.col("count") >= 50).withColumn("group", F.lit(0))
    for name, members in {"30 random groups": random, "and players with 50 answers": random.union(veterans)}.items():
        print(f"millionaire, {name}: {_all_and_hard(_judge(answers, questions, ['mv', 'targeted'], groups=members))}")


def _read(spark: SparkSession, folder: Path) -> tuple[DataFrame, DataFrame]:
    return spark.read.parquet(f"{folder}/answers.parquet"), spark.read.parquet(f"{folder}/questions.parquet")


def _judge(answers: DataFrame, questions: DataFrame, methods: list[str], **options: Any) -> pd.DataFrame:
    with cq.aggregate(answers, methods, questions, **options) as result:
        verdicts = pd.DataFrame(result.verdicts.collect(), columns=result.verdicts.columns)
    return _with_keys(verdicts, questions)


def _with_keys(verdicts: pd.DataFrame, questions: DataFrame) -> pd.DataFrame:
    judged = verdicts.merge(questions.dropna(subset="correct_choice").toPandas(), on="question_id")
    return judged.assign(right=judged["choice"] == judged["correct_choice"])


def _beside_crowd_kit(answers: DataFrame, questions: DataFrame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        answers.toPandas().to_parquet(f"{folder}/answers")
        measure(*CROWD_KIT, f"{folder}/answers", f"{folder}/labels")
        theirs = pd.read_parquet(f"{folder}/labels").assign(method="crowd-kit")
    return pd.concat([_judge(answers, questions, METHODS, settings=NO_KEYS), _with_keys(theirs, questions)])


def _success(judged: pd.DataFrame) -> pd.Series:
    return 100 * judged.groupby("method")["right"].mean()


def _all_and_hard(judged: pd.DataFrame) -> str:
    hard = judged[judged["level"] >= HARD]
    figures = ", ".join(f"{name} {value:.1f} / {_success(hard)[name]:.1f}" for name, value in _success(judged).items())
    return f"{figures} (all {judged['question_id'].nunique():,} / hard {hard['question_id'].nunique():,})"


CASES = {case.__name__: case for case in (table, live, confidence, groups)}


def main(
    cases: Annotated[list[str] | None, typer.Argument(help=f"Any of: {', '.join(CASES)}. Default: all.")] = None,
    data: Annotated[Path, typer.Option(help="The folder of real answer sets.", exists=True)] = ROOT.parent
    / "shared/data",
) -> None:
    spark = start_session(small=True)
    for name in cases or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        CASES[name](spark, data)


if __name__ == "__main__":
    typer.run(main)
