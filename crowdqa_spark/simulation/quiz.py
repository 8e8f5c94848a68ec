"""Simulated questions and answers. People know the answer or guess, and guesses lean to a tempting wrong choice."""

from datetime import UTC, datetime
from itertools import accumulate
from math import gcd

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.simulation.phones import INTERESTS, category_name, interest
from crowdqa_spark.simulation.show import Show

CHOICES = "ABCD"
TOPICS = 8
STUDIOUS_CATEGORY = 10  # those who like Education know more on every topic
# The levels of one program's questions: each contestant climbs until they fall.
LADDER = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3)
DIFFICULTY = (-2.1, -1.8, -1.1, -0.95, -0.5, -0.2, 0.3, 1.6, 2.0, 2.7)  # by level, on the scale of ability
EXPERT_SHARE = 0.015
FIRST_NIGHT = datetime(2026, 1, 1, 20, tzinfo=UTC)
NIGHTS = 300
DOCUMENTS_PER_QUESTION = 3


def questions(spark: SparkSession, show: Show) -> DataFrame:
    question = F.col("id")
    return spark.range(show.questions).select(
        question.alias("question_id"),
        _letter(_key(show, question)).alias("correct_choice"),
        _level(question).alias("level"),
        category_name(_topic(show, question)).alias("topic"),
        F.floor(question / len(LADDER)).alias("program_id"),
        F.timestamp_millis(_asked_at(show, question)).alias("asked_at"),
        F.format_string("Which goes with riddle%d?", question).alias("text"),
        *(_choice_text(show, question, F.lit(n)).alias(f"choice_{letter}") for n, letter in enumerate(CHOICES)),
    )


def answers(spark: SparkSession, show: Show) -> DataFrame:
    participant, question = F.col("participant_id"), F.col("question_id")
    # Each participant plays a stretch of neighbouring questions, so none answers a question twice.
    step = F.explode(F.sequence(F.lit(0), F.col("answers") - 1)).alias("step")
    played = (
        _players(spark, show)
        .select("*", step)
        .withColumn("question_id", (F.col("first") + F.col("step")) % show.questions)
    )
    difficulty = F.lit(list(DIFFICULTY))[_level(question) - 1] + 0.8 * show.bell("difficulty", question)
    keen = F.array_contains("interests", _topic(show, question)).cast("double")
    edge = F.col("ability") + 3 * show.app_signal * (keen - INTERESTS / 30) - difficulty
    drawn = played.withColumns(
        {
            "knows": show.uniform("knows", participant, question) < 1 / (1 + F.exp(-edge)),
            "tempted": show.uniform("tempted", participant, question) < 0.45 * show.uniform("lure", question) ** 2,
            "feeling": show.uniform("feeling", participant, question),
        }
    )
    knows, feeling, key = F.col("knows"), F.col("feeling"), _key(show, question)
    lure = (key + 1 + show.pick("lure choice", 3, question)) % 4
    choice = F.when(knows, key).when(F.col("tempted"), lure).otherwise(show.pick("guess", 4, participant, question))
    confidence = (
        F.when(feeling < F.when(knows, 0.7).otherwise(0.2), "certain")
        .when(feeling < F.when(knows, 0.95).otherwise(0.65), "guessing")
        .otherwise("no idea")
    )
    response_ms = F.exp(F.when(knows, 8.4).otherwise(8.9) + 0.45 * show.bell("pace", participant, question)).cast(
        "long"
    )
    return drawn.withColumn("response_ms", response_ms).select(
        question,
        participant,
        _letter(choice).alias("choice"),
        confidence.alias("confidence"),
        F.timestamp_millis(_asked_at(show, question) + F.col("response_ms")).alias("answered_at"),
        "response_ms",
    )


def corpus(spark: SparkSession, show: Show) -> DataFrame:
    """A few documents on each question, which name its key a little more often than another choice."""
    document = F.col("id")
    question = F.floor(document / DOCUMENTS_PER_QUESTION)
    named = F.when(show.uniform("informed", document) < 0.2, _key(show, question)).otherwise(
        show.pick("named", 4, document)
    )
    text = F.format_string(
        "Some say that %s goes with riddle%d, which is old.", _choice_text(show, question, named), question
    )
    return spark.range(show.questions * DOCUMENTS_PER_QUESTION).select(text.alias("text"))


def _players(spark: SparkSession, show: Show) -> DataFrame:
    participant = F.col("id")
    # A stride spreads the busy participants over the ids, and so over the partitions.
    stride = next(n for n in range(7919, 10**6) if gcd(n, show.participants) == 1)
    rank = participant * stride % show.participants
    ends = F.lit(list(accumulate(show.activity.values())))
    count = F.lit(list(show.activity))[F.size(F.filter(ends, lambda end: end <= rank))]
    players = spark.range(0, show.participants, 1, max(2, show.answers // 2_000_000)).withColumns(
        {"answers": count, "interests": F.array(*(interest(show, participant, F.lit(n)) for n in range(INTERESTS)))}
    )
    ability = (
        0.8 * show.bell("ability", participant)
        + 0.2 * F.log(F.col("answers") / (3 * show.per_participant))
        + 4 * (show.uniform("expert", participant) < EXPERT_SHARE).cast("double")
        + 1.5 * show.app_signal * (F.array_contains("interests", STUDIOUS_CATEGORY).cast("double") - INTERESTS / 30)
    )
    first = show.pick("first", show.questions, participant)
    return players.select(
        participant.alias("participant_id"), "answers", "interests", ability.alias("ability"), first.alias("first")
    )


def _level(question: Column) -> Column:
    return F.lit(list(LADDER))[(question % len(LADDER)).cast("int")]


def _key(show: Show, question: Column) -> Column:
    return show.pick("key", len(CHOICES), question)


def _topic(show: Show, question: Column) -> Column:
    return show.pick("topic", TOPICS, question)


def _letter(choice: Column) -> Column:
    return F.lit(list(CHOICES))[choice.cast("int")]


def _choice_text(show: Show, question: Column, choice: Column) -> Column:
    return F.format_string("word%d", show.pick("word", 5000, question) * 4 + choice)


def _asked_at(show: Show, question: Column) -> Column:
    """In milliseconds: one program a night, or several where there are more programs than nights."""
    programs = -(-show.questions // len(LADDER))
    night = F.floor(F.floor(question / len(LADDER)) * min(1, NIGHTS / programs))
    return int(FIRST_NIGHT.timestamp() * 1000) + night * 86_400_000 + question % len(LADDER) * 120_000
