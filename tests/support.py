"""Small logs for tests, and ways to read results."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import crowdqa_spark as cq

ROOT = Path(__file__).resolve().parents[1]
CROWD_METHODS = ["mv", "co", "cw", "hybrid", "pm", "cm", "ds", "expert", "auto"]
LABELS = ["no idea", "guessing", "certain"]
ANSWERS = "question_id string, participant_id string, choice string"


def rows_of(text):
    """`q1: a=X b=Y; q2: a=Z` as rows."""
    parts = (part.split(":") for part in text.split(";"))
    return [(question.strip(), *answer.split("=")) for question, answers in parts for answer in answers.split()]


def frame(spark, rows, schema):
    """Built through pandas and Arrow where Spark can, so that reading it starts no Python worker."""
    names = [column.split()[0] for column in schema.split(", ")]
    if spark.version < "4" or not rows:
        return spark.createDataFrame(rows, schema)
    return spark.createDataFrame(pa.table(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))), schema)


def log(spark, text):
    return frame(spark, rows_of(text), ANSWERS)


def random_rows(seed, choices=4, questions=30, participants=25):
    """Question, participant, choice and confidence. Question q's key is choice q mod `choices`."""
    random = np.random.default_rng(seed)
    skill = random.uniform(0.1, 0.8, participants)
    rows = []
    for question in range(questions):
        for participant in random.choice(participants, random.integers(3, 12), replace=False).tolist():
            knows = random.random() < skill[participant]
            choice = question % choices if knows else random.integers(choices)
            rows.append((question, participant, "ABCDE"[choice], LABELS[random.integers(int(knows), 3)]))
    return rows


def random_log(spark, rows):
    return frame(spark, rows, "question_id long, participant_id long, choice string, confidence string")


def verdicts_of(*arguments, **options):
    """Rows by method and question."""
    with cq.aggregate(*arguments, **options) as result:
        return by_method(result.verdicts)


def by_method(table, key="question_id"):
    found = {}
    for row in table.collect():
        assert row[key] not in found.setdefault(row["method"], {})
        found[row["method"]][row[key]] = row
    return found


def write_parquet(path, rows, names=("question_id", "participant_id", "choice")):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))), path)
    return path


def latest(out):
    return out / "runs" / (out / "LATEST").read_text().strip()


def manifest_of(out):
    return json.loads((latest(out) / "manifest.json").read_text())


def published(out, table):
    return pq.read_table(latest(out) / table).to_pylist()


def choices_of(out, method):
    return {row["question_id"]: row["choice"] for row in published(out, "verdicts") if row["method"] == method}
