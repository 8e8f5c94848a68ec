"""How the methods did: success by level (first paper, Table 1 and Figure 6), calibration and convergence."""

from typing import Any

from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import FAINT, LINE_STYLES, Series
from crowdqa_spark.report.parts import NEEDS_KEYS, Cell, Chart, Folded, LeftOut, Part, Section, Table
from crowdqa_spark.report.results import BASELINE, Results, Row, gives_probability, levels_left_out, score_name
from crowdqa_spark.report.text import NOTHING, interval, label, number, percent

MOST_ROUNDS = 100  # points on one line
DESCRIPTIONS = {
    "auto": "model chosen from the data",
    "mv": "majority vote",
    "co": "certain answers only",
    "cw": "weighted by confidence",
    "hybrid": "co where clear, else cw",
    "pm": "weighted by record",
    "cm": "by record and confidence",
    "ds": "Dawid-Skene",
    "expert": "knows or guesses",
    "targeted": "groups that know best",
    "search": "hits in documents",
}


def success(results: Results) -> Section | LeftOut:
    title = "Success"
    if not results.ranking:
        return LeftOut(title, NEEDS_KEYS)
    rows = [
        [_method(row["method"]), Cell(percent(row["accuracy"]), interval(row))]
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


def calibration(results: Results) -> Section | LeftOut:
    title = "Calibration"
    scored = [name for name in results.manifest["methods"] if results.rows("calibration", method=name)]
    if not scored:
        return LeftOut(title, NEEDS_KEYS)
    scored.sort(key=lambda name: (name != results.lead, name != BASELINE))
    drawn = [_calibration_chart(name, results.rows("calibration", method=name)) for name in scored]
    rest = [Folded("The other methods", drawn[2:])] if drawn[2:] else []
    intro = (
        "How often verdicts of each score are right, with 95% intervals. Points below the diagonal promise too much."
    )
    return Section(title, intro, [*drawn[:2], *rest])


def fits(results: Results) -> Section | LeftOut:
    title = "Convergence"
    fitted = {name: fit for name, fit in results.manifest["methods"].items() if fit}
    if not fitted:
        return LeftOut(title, "No method was fitted. Give --method auto, expert, ds or pm.")
    rows = [[_method(name), _outcome(fit)] for name, fit in fitted.items()]
    parts: list[Part] = [Table("How each fit ended", ["Method", "Outcome"], rows, text_columns=2)]
    histories = {name: fit.get("changes", []) for name, fit in fitted.items()}
    if moved := {name: changes for name, changes in histories.items() if any(changes)}:
        parts.insert(0, _convergence_chart(moved))
    return Section(title, "A fit repeats its rounds until the scores stop changing.", parts)


def _method(name: str) -> Cell:
    return Cell(name, DESCRIPTIONS.get(name, ""))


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


def _calibration_chart(method: str, rows: list[Row]) -> Chart:
    rows = sorted(rows, key=lambda row: row["bin"])
    series = [
        Series([(0, 0), (1, 1)], FAINT),
        *(charts.whisker(row["mean_score"], row) for row in rows),
        Series([(row["mean_score"], row["accuracy"]) for row in rows], "first scatter"),
    ]
    note = f"Questions behind the points, from the left: {'; '.join(number(row['questions']) for row in rows)}."
    if not gives_probability(method):
        note += " A vote share is not a probability, so it need not follow the diagonal."
    return charts.lines(method, axes.shares(f"Mean {score_name(method)}"), axes.shares("Verdicts right"), series, note)


def _outcome(fit: dict[str, Any]) -> Cell:
    explanation = fit.get("explanation") or ""
    if "converged" not in fit:
        return Cell("Published weights, with no refit", explanation)
    ending = "Converged in round" if fit["converged"] else "⚠ Did not converge by round"
    if fit.get("folds"):
        explanation += f" Scored in {fit['folds']} folds, so that no verdict has seen its own key."
    return Cell(f"{ending} {fit.get('rounds', NOTHING)}", explanation)


def _convergence_chart(histories: dict[str, list[float]]) -> Chart:
    series = []
    for (name, changes), style in zip(histories.items(), LINE_STYLES, strict=False):
        points = list(enumerate(changes, 1))
        # Thinned from the end, so that the last round is kept.
        thinned = points[:: -(len(points) // MOST_ROUNDS + 1)]
        series.append(Series(thinned[::-1], style if len(points) <= 25 else f"{style} plain", name))
    x = axes.counts("Round", map(len, histories.values()))
    y = axes.logarithmic("Change", (change for changes in histories.values() for change in changes))
    has_zero = any(0 in changes for changes in histories.values())
    note = "Rounds with no change at all are not drawn." if has_zero else ""
    return charts.lines("Change in each round", x, y, series[::-1], note)
