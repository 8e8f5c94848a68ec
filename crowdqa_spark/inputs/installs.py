"""Which apps each participant has, and the categories of each app."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs import ids
from crowdqa_spark.inputs.source import Source

EVENTS = ("install", "uninstall")


def installed(installs: Source) -> DataFrame:
    """Distinct `participant_id` and `app_id`, after the last event of each pair. The reader applies the window."""
    pair = ("participant_id", "app_id")
    rows = installs.rows.dropna(subset=list(pair)).repartition("participant_id")
    if "event" not in rows.columns:
        return rows.select(*pair).distinct()
    event = F.coalesce(F.lower(F.col("event").cast("string")), F.lit("install"))
    if stranger := installs.rows.where(~event.isin(*EVENTS)).select("event").head():
        raise Refusal(f"{installs.name} has the event {stranger[0]!r}. Events must be 'install' or 'uninstall'.")
    # Undated rows come first, and an uninstall follows an install of the same moment.
    time = F.unix_micros("event_at") if "event_at" in rows.columns else F.lit(None)
    order = F.coalesce(time, F.lit(-(2**61))) * 2 + (event == "uninstall").cast("int")
    last = rows.groupBy(*pair).agg(F.max(order).alias("last"))
    return last.where(F.pmod("last", F.lit(2)) == 0).select(*pair)


def catalogue(apps: Source, installs: Source) -> DataFrame:
    """One row an app, with all its `categories`."""
    listed = ids.like(apps.rows, installs.rows, "app_id").dropna(subset=["app_id", "category"])
    return listed.groupBy("app_id").agg(
        F.sort_array(F.collect_set(F.col("category").cast("string"))).alias("categories")
    )


def given_groups(groups: Source) -> DataFrame:
    """A membership table of the user's own, with one row for each participant in each group."""
    rows = groups.rows.dropna(subset=["participant_id", "group"])
    weight = F.coalesce(F.col("weight").cast("double"), F.lit(1.0)) if "weight" in rows.columns else F.lit(1.0)
    if "weight" in rows.columns and (row := rows.where(~weight.between(0, 1e30)).head()):
        raise Refusal(f"{groups.name} has the weight {row['weight']!r}. Weights must be finite and not negative.")
    merged = rows.groupBy("participant_id", F.col("group").cast("string").alias("group"))
    return merged.agg(F.max(weight).alias("weight")).where(F.col("weight") > 0)
