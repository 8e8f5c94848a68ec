"""All the groups of a run, from apps and from a table alike."""

from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import one_row, small_table, union_all, with_same_types
from crowdqa_spark.groups import rules
from crowdqa_spark.inputs import ids, installs
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace

MOST_GROUPS = 1000  # each block reports a matrix of groups by groups, 8 MB at this size


@dataclass(frozen=True)
class Apps:
    counts: DataFrame  # see `rules.category_counts`
    devices_per_app: DataFrame  # app_id, devices, categories
    summary: dict[str, float]


@dataclass(frozen=True)
class Memberships:
    table: DataFrame  # rule, participant_id, group, weight
    columns: list[tuple[str, str]]  # each rule and group that votes; `competent` votes as `significant` does
    apps: Apps | None

    def numbered(self, groups: list[tuple[str, str]], answers: DataFrame) -> DataFrame:
        """Memberships with each group's position in `groups`, and the answers' type of id."""
        numbers = small_table(answers.sparkSession, **group_names(groups)).where(F.col("rule") != "competent")
        named = self.table.join(F.broadcast(numbers), ["rule", "group"], "inner")
        compact = named.select("participant_id", F.col("number").alias("group"), F.col("weight").cast("float"))
        return ids.like(compact, answers, "participant_id")


def group_names(groups: list[tuple[str, str]]) -> dict[str, list[Any]]:
    """The `rule` and `group` that each `number` stands for. Those of `significant` stand for `competent` too."""
    rows = [(number, rule, group) for number, (rule, group) in enumerate(groups)]
    rows += [(number, "competent", group) for number, rule, group in rows if rule == "significant"]
    return dict(zip(("number", "rule", "group"), map(list, zip(*rows, strict=True)), strict=True))


def find_memberships(sources: dict[str, Source], settings: Settings, workspace: Workspace) -> Memberships | None:
    """None where the inputs hold no group with a member."""
    if ("installs" in sources) != ("apps" in sources):
        raise Refusal("Installs need the app catalogue, and the catalogue needs installs. Give --installs and --apps.")
    parts, apps = {}, None
    if "installs" in sources:
        apps = study_apps(sources["installs"], sources["apps"], workspace)
        parts["installs"] = rules.apply_rules(apps.counts, rules.RULES, settings.groups.significant_above)
    if "groups" in sources:
        parts["groups"] = workspace.keep(installs.given_groups(sources["groups"])).withColumn(
            "rule", F.lit(rules.GIVEN)
        )
    if not parts:
        return None
    if "answers" in sources:
        for name, members in parts.items():
            _refuse_strangers(
                sources[name], apps.counts if apps and name == "installs" else members, sources["answers"]
            )
    table = union_all(with_same_types(list(parts.values()))).select("rule", "participant_id", "group", "weight")
    voting = table.where(F.col("rule") != "competent").select("rule", "group").distinct()
    columns = sorted((row["rule"], row["group"]) for row in voting.limit(MOST_GROUPS + 1).collect())
    if len(columns) > MOST_GROUPS:
        raise Refusal(
            f"There are over {MOST_GROUPS:,} groups, counting app categories once a rule. Merge the small ones."
        )
    return Memberships(table, columns, apps) if columns else None


def study_apps(install_log: Source, apps: Source, workspace: Workspace) -> Apps:
    installed = workspace.keep(installs.installed(install_log))
    catalogue = workspace.keep(installs.catalogue(apps, install_log))
    devices = installed.groupBy("app_id").agg(F.count("*").alias("devices"))
    devices_per_app = workspace.keep(devices.join(catalogue, "app_id", "left"))
    found = one_row(devices_per_app, apps=F.count("*"), categorised=F.count("categories"), installs=F.sum("devices"))
    listed = ids.like(apps.rows, installed, "app_id").join(installed, "app_id", "left_semi")
    if found["apps"] and not found["categorised"] and not apps.rows.isEmpty() and listed.isEmpty():
        raise ids.no_match("app_id", (apps.name, apps.rows), (install_log.name, install_log.rows))
    summary = {
        "installs": found["installs"] or 0,
        "apps": found["apps"],
        "uncategorised_share": 1 - found["categorised"] / found["apps"] if found["apps"] else 0,
    }
    return Apps(workspace.keep(rules.category_counts(installed, catalogue)), devices_per_app, summary)


def _refuse_strangers(source: Source, members: DataFrame, answers: Source) -> None:
    if not ids.share_a_participant(members, answers.rows) and not members.isEmpty():
        raise ids.no_match("participant_id", (source.name, source.rows), (answers.name, answers.rows))
