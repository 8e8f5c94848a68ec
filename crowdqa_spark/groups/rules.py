"""The second paper's rules. A participant has N apps, counting those with no category, and k of them in a category.

basic        member if k >= 1
weighted     member if k >= 1, with vote weight k / N (Eq. 2)
significant  member if k > 5
competent    as significant, but judged only on the questions that the group answered
"""

from collections.abc import Sequence

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal, nearest

RULES = ("basic", "weighted", "significant", "competent")
GIVEN = "given"  # the rule of memberships that come from a table


def category_counts(installed: DataFrame, catalogue: DataFrame) -> DataFrame:
    """`k` and `n` for each participant and `group`. The group is null for apps with no category."""
    categorised = installed.join(catalogue, "app_id", "left").select(
        "participant_id", F.posexplode_outer("categories").alias("position", "group")
    )
    # An app in two categories counts toward both, and once toward N.
    first_listing = F.coalesce("position", F.lit(0)) == 0
    counts = categorised.groupBy("participant_id", "group").agg(
        F.count("*").alias("k"), F.count_if(first_listing).alias("apps")
    )
    return counts.select(
        "participant_id", "group", "k", F.sum("apps").over(Window.partitionBy("participant_id")).alias("n")
    )


def apply_rules(counts: DataFrame, rules: Sequence[str], significant_above: int) -> DataFrame:
    k, one = F.col("k"), F.lit(1.0)
    many = F.when(k > significant_above, one)
    weights = {"basic": one, "weighted": k / F.col("n"), "significant": many, "competent": many}
    for rule in rules:
        if rule not in weights:
            raise Refusal(
                f"There is no rule {rule!r}. Did you mean {nearest(rule, RULES)!r}? Rules: {', '.join(RULES)}."
            )
    by_rule = F.stack(F.lit(len(rules)), *(column for rule in rules for column in (F.lit(rule), weights[rule])))
    members = counts.where(F.col("group").isNotNull()).select(
        "participant_id", "group", by_rule.alias("rule", "weight")
    )
    return members.where(F.col("weight").isNotNull()).select("rule", "participant_id", "group", "weight")
