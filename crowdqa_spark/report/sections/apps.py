"""The statistics of the installed apps (second paper, Table I)."""

from crowdqa_spark.ordering import natural
from crowdqa_spark.report import charts
from crowdqa_spark.report.parts import LeftOut, Part, Section, Table
from crowdqa_spark.report.results import Results
from crowdqa_spark.report.text import counted, label, number, percent

MOST_CATEGORIES = 60


def statistics(results: Results) -> Section | LeftOut:
    title, summary = "Apps", results.manifest.get("apps")
    if not summary:
        return LeftOut(title, "Give --installs and --apps.")
    parts: list[Part] = []
    if categories := sorted(results.rows("categories"), key=lambda row: (-row["devices"], natural(row["category"]))):
        rows = [[label(row["category"]), number(row["apps"]), number(row["devices"])] for row in categories]
        note = results.excerpt("categories", MOST_CATEGORIES)
        parts.append(
            Table("Apps and devices per category", ["Category", "Apps", "Devices"], rows[:MOST_CATEGORIES], note)
        )
    if bands := sorted(results.rows("devices_per_app"), key=lambda row: row["devices"], reverse=True):
        # Summed from the top, since the bands differ in width.
        points, running = [], 0
        for row in bands:
            running += row["apps"]
            points.append((row["devices"], running))
        parts.append(
            charts.log_log("Devices per app", "Devices", "Apps", points, "Apps on at least that many devices.")
        )
    intro = (
        f"{counted(summary['installs'], 'install')} of {counted(summary['apps'], 'app')}. "
        f"{percent(summary['uncategorised_share'])} of the apps have no category."
    )
    return Section(title, intro, parts)
