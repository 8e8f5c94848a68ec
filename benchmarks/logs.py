"""Simulated logs for the speed benchmarks: logs.py SHAPE ANSWERS FOLDER

All but `full` hold only the three columns that crowd-kit reads, with about 50 answers a question and 25 a participant.
"""

import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.session import start_session
from crowdqa_spark.simulation import Show, quiz, write_show

SEED = 11
USUAL = {"per_question": 50, "per_participant": 25}
SHAPES = {"once": {"per_participant": 1.05}, "sparse": {"per_question": 3}}


def write(spark: SparkSession, shape: str, count: int, folder: str) -> None:
    show = Show(count, SEED, **(USUAL | SHAPES.get(shape, {})))  # type: ignore[arg-type]
    if shape == "full":
        write_show(spark, show, folder)
        return
    answers = reshape(quiz.answers(spark, show).select("question_id", "participant_id", "choice"), shape, show)
    if shape == "csv":
        answers.coalesce(1).write.csv(f"{folder}/answers", header=True)
    else:
        answers.write.parquet(f"{folder}/answers")
    quiz.questions(spark, show).select("question_id", "correct_choice").write.parquet(f"{folder}/keys")


def reshape(answers: DataFrame, shape: str, show: Show) -> DataFrame:
    spark, letter = answers.sparkSession, F.lit(list("ABCD"))[F.pmod(F.hash("id"), F.lit(4))]
    if shape == "hot_question":
        rest = answers.where(F.pmod(F.hash("question_id", "participant_id"), F.lit(10)) > 0)
        return rest.union(spark.range(show.answers // 10).select(F.lit(-1), "id", letter))
    if shape == "hot_participant":
        return answers.union(spark.range(show.questions).select("id", F.lit(-1), letter))
    if shape == "untidy":
        scattered = answers.withColumns({name: F.xxhash64(name) for name in ("question_id", "participant_id")})
        return scattered.union(scattered.sample(0.02, SEED)).repartition(8, F.xxhash64("question_id", "participant_id"))
    if shape == "uuid":
        return answers.withColumns({name: _uuid(name) for name in ("question_id", "participant_id")})
    return answers


def _uuid(name: str) -> F.Column:
    digest = F.md5(F.concat(F.lit(name), F.col(name).cast("string")))
    return F.concat_ws("-", *(digest.substr(*part) for part in ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))))


if __name__ == "__main__":
    write(start_session(), sys.argv[1], int(sys.argv[2]), sys.argv[3])
