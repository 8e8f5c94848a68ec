"""Simulated installs: a few apps on nearly every phone, many from each person's interests, and a long tail."""

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.simulation.show import Show

# The first eight are also the quiz's topics.
CATEGORIES = (
    "Sports,Music,Travel,Finance,Medical,Comics,News,Books,Business,Communication,Education,Entertainment,Fitness,"
    "Libraries,Lifestyle,Video,Personalization,Photography,Productivity,Shopping,Social,Tools,Transport,Weather,"
    "Arcade,Puzzle,Cards,Casual,Racing,Sports games"
)
CATEGORY_COUNT = 30
INTERESTS = 3
UNCATEGORISED_SHARE = 0.3
COMMON_APPS, APPS_PER_INTEREST, STRAY_APPS = 10, 9, 8
APPS_PER_CATEGORY = 560


def category_name(number: Column) -> Column:
    return F.split(F.lit(CATEGORIES), ",")[number.cast("int")]


def interest(show: Show, participant: Column, which: Column) -> Column:
    return show.pick("interest", CATEGORY_COUNT, participant, which)


def apps(spark: SparkSession, show: Show) -> DataFrame:
    """App a is in category a mod 30, or has none if it is among the last 30% of ids."""
    listed = spark.range(0, CATEGORY_COUNT * round(APPS_PER_CATEGORY * (1 - UNCATEGORISED_SHARE)), 1, 1)
    return listed.select(F.col("id").alias("app_id"), category_name(F.col("id") % CATEGORY_COUNT).alias("category"))


def installs(spark: SparkSession, show: Show) -> DataFrame:
    slots = COMMON_APPS + INTERESTS * APPS_PER_INTEREST + STRAY_APPS
    rows = spark.range(min(show.participants, show.phones) * slots).select(
        F.floor(F.col("id") / slots).alias("participant_id"), (F.col("id") % slots).alias("slot")
    )
    participant, slot = F.col("participant_id"), F.col("slot")
    listed = round(APPS_PER_CATEGORY * (1 - UNCATEGORISED_SHARE))
    # Ranks are log-uniform, which gives the long tail. Each slot draws from its own ranks, so no app comes twice.
    turn = F.pmod(slot - COMMON_APPS, F.lit(APPS_PER_INTEREST))
    rank = F.floor(F.pow((listed - 1) // APPS_PER_INTEREST + 1, show.uniform("rank", participant, slot))) - 1
    liked = interest(show, participant, F.floor((slot - COMMON_APPS) / APPS_PER_INTEREST))
    # The larger of two draws, so that small samples too hold their share of unlisted apps.
    strays = (show.pick(f"stray {n}", CATEGORY_COUNT * APPS_PER_CATEGORY, participant, slot) for n in range(2))
    app = (
        F.when(slot < COMMON_APPS, slot + CATEGORY_COUNT - COMMON_APPS)
        .when(slot < slots - STRAY_APPS, (1 + rank * APPS_PER_INTEREST + turn) * CATEGORY_COUNT + liked)
        .otherwise(F.greatest(*strays))
    )
    kept = show.uniform("kept", participant, slot) < F.when(slot < COMMON_APPS, 0.97).otherwise(0.85)
    return rows.where(kept).select("participant_id", app.alias("app_id"))
