"""How often each method is right, overall and by level (first paper, Table 1 and Figure 6)."""

from typing import Any

from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import FAINT, LINE_STYLES, Series
from crowdqa_spark.report.method_names import method_cell
from crowdqa_spark.report.parts import NEEDS_KEYS, Cell, Chart, LeftOut, Section, Table
from crowdqa_spark.report.results import BASELINE, Results, Row, levels_left_out
from crowdqa_spark.report.text import interval, label, number, percent


def of_methods(results: Results) -> Section | LeftOut:
    title = "Success"
    if not results.ranking:
        return LeftOut(title, NEEDS_KEYS)
    rows = [
        [method_cell(row["method"]), Cell(percent(row["accuracy"]), interval(row))]
        + [number(row[column]) for column in ("correct", "undecided")]
        for row in results.ranking
    ]
    note = "Under each figure is its 95% interval."
    overall = Table("Over all keyed questions", ["Method", "Success", "Right", "Undecided"], rows, note)
    intro = "The share of keyed questions whose verdict is right. A tied or unanswered question counts as wrong."
    if not results.levels:
        return Section(title, f"{intro} A level column in --questions would break it down by level.", [overall])
    cells = {(row["method"], row["level"]): row for row in results.rows("accuracy")}
    chart = [_level_chart(results, cells)] if len(results.levels) > 1 else []
    return Section(title, intro, [*chart, overall, _level_table(results, cells)])


def _level_chart(results: Results, cells: dict[tuple[str, Any], Row]) -> Chart:
    # More than a few lines cannot be told apart, and the table has them all.
    ranked = [row["method"] for row in results.ranking]
    foremost = list(dict.fromkeys(name for name in (results.lead, *ranked) if name != BASELINE))[:3]
    styles = {**dict(zip(foremost, LINE_STYLES, strict=False)), BASELINE: "baseline"}
    order = [name for name in ranked if name not in styles] + [name for name in reversed(styles) if name in ranked]
    series = [
        Series(
            [(place, cells[name, level]["accuracy"]) for place, level in enumerate(results.levels)],
            styles.get(name, FAINT),
            name if name in styles else "other methods",
        )
        for name in order
    ]
    y = axes.shares("Questions right", [1, *(cells[name, at]["accuracy"] for name in ranked for at in results.levels)])
    fewest = min(results.levels, key=results.keys_by_level.__getitem__)
    note = f"Keyed questions behind a point: as few as {results.keys_by_level[fewest]:,}, at level {label(fewest)}."
    return charts.lines("By level", axes.named("Level", results.levels), y, series, note)


def _level_table(results: Results, cells: dict[tuple[str, Any], Row]) -> Table:
    names = [row["method"] for row in results.ranking]
    rows = []
    for level in [*results.levels, None]:
        found = [cells[name, level] for name in names]
        figures = [Cell(percent(row["accuracy"]), share=row["accuracy"]) for row in found]
        rows.append([Cell("All" if level is None else label(level)), Cell(number(found[0]["questions"])), *figures])
    note = f"Darker is worse. {levels_left_out(results.keys_by_level)}"
    return Table("Every method at every level", ["Level", "Questions", *names], rows, note, wide=True)
