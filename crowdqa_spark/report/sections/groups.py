"""How the groups do (second paper): the band from the worst group to the best, and every group at every level."""

from crowdqa_spark.ordering import natural
from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import Series
from crowdqa_spark.report.parts import Cell, Chart, Folded, LeftOut, Part, Section, Table
from crowdqa_spark.report.results import Results, Row, levels_left_out
from crowdqa_spark.report.text import NOTHING, label, number, percent

MOST_GROUPS = 40
NEEDS_GROUPS = "Give --installs and --apps, or --groups, and keys in --questions."
RULES = {
    "basic": "members have an app of the category",
    "weighted": "votes count by the category's share of a member's apps",
    "significant": "members have many apps of the category",
    "competent": "as significant, judged only on the questions answered",
    "given": "members are listed in --groups",
}
_LINES = (("mv", "baseline", "whole crowd (mv)"), ("worst", "second", "worst group"), ("best", "first", "best group"))


def bands(results: Results) -> Section | LeftOut:
    title = "Group bands"
    if not (rules := _rules(results, "group_bands")):
        return LeftOut(title, NEEDS_GROUPS)
    by_rule = {rule: {row["level"]: row for row in results.rows("group_bands", rule=rule)} for rule in rules}
    tables = [_band_table(results, rule, by_level) for rule, by_level in by_rule.items()]
    intro = (
        "Each group votes on its own. The best and the worst group are picked afterwards, with the keys in hand, so "
        "the band describes the groups and is never a method's accuracy. With few questions, luck alone widens it. "
        + levels_left_out(results.keys_by_level)
    )
    if len(results.levels) < 2:
        return Section(title, intro, tables)
    drawn = [_band_chart(results, rule, by_level) for rule, by_level in by_rule.items()]
    return Section(title, intro, [*drawn, Folded("Which groups, and the questions behind each point", tables)])


def by_level(results: Results) -> Section | LeftOut:
    title = "Groups by level"
    if not (rules := _rules(results, "group_accuracy")):
        return LeftOut(title, NEEDS_GROUPS)
    first, *others = (_grid(results, rule) for rule in rules)
    parts: list[Part] = [first, Folded("The other rules", others)] if others else [first]
    intro = "Each group's success at each level, with the number of questions in small print. Darker is worse. "
    return Section(title, intro + levels_left_out(results.keys_by_level), parts)


def _rules(results: Results, table: str) -> list[str]:
    present = {row["rule"] for row in results.rows(table)}
    return [rule for rule in RULES if rule in present]


def _heading(rule: str) -> str:
    return f"{rule}: {RULES[rule]}"


def _band_chart(results: Results, rule: str, by_level: dict[object, Row]) -> Chart:
    found = [(place, by_level[level]) for place, level in enumerate(results.levels) if level in by_level]
    spans = [Series([(at, row["worst_accuracy"]), (at, row["best_accuracy"])], "band") for at, row in found]
    ends = [Series([(at, row[f"{who}_accuracy"]) for at, row in found], style, name) for who, style, name in _LINES]
    behind = {row[f"{end}_questions"] for _, row in found for end in ("best", "worst")}
    note = f"Questions behind a group's point: as few as {min(behind):,}, at most {max(behind):,}." if behind else ""
    x, y = axes.named("Level", results.levels), axes.shares("Questions right")
    return charts.lines(_heading(rule), x, y, spans + ends, note)


def _band_table(results: Results, rule: str, by_level: dict[object, Row]) -> Table:
    def figure(row: Row, who: str) -> Cell:
        group = label(row[f"{who}_group"]) if who != "mv" else ""
        return Cell(f"{percent(row[f'{who}_accuracy'])} of {number(row[f'{who}_questions'])}", group)

    rows = [
        [Cell("All" if level is None else label(level)), *(figure(row, who) for who in ("best", "worst", "mv"))]
        for level in [*results.levels, None]
        if (row := by_level.get(level))
    ]
    return Table(_heading(rule), ["Level", "Best group", "Worst group", "Whole crowd"], rows)


def _grid(results: Results, rule: str) -> Table:
    cells = {(row["group"], row["level"]): row for row in results.rows("group_accuracy", rule=rule)}
    overall = [row for (_, level), row in cells.items() if level is None]
    busiest = sorted(overall, key=lambda row: (-row["answered"], natural(row["group"])))[:MOST_GROUPS]
    groups = [row["group"] for row in sorted(busiest, key=lambda row: -row["accuracy"])]

    def cell(row: Row | None) -> Cell:
        return Cell(percent(row["accuracy"]), number(row["questions"]), row["accuracy"]) if row else Cell(NOTHING)

    rows = [[Cell(label(group)), *(cell(cells.get((group, at))) for at in [None, *results.levels])] for group in groups]
    note = ""
    if len(overall) > len(groups):
        note = f"Showing the {len(groups)} groups that answered most, of {len(overall):,}; group_accuracy has them all."
    return Table(_heading(rule), ["Group", "All levels", *map(label, results.levels)], rows, note, wide=True)
