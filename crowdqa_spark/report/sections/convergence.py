"""How each fit ended, and how much its rounds changed."""

from typing import Any

from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import LINE_STYLES, Series
from crowdqa_spark.report.method_names import method_cell
from crowdqa_spark.report.parts import Cell, Chart, LeftOut, Part, Section, Table
from crowdqa_spark.report.results import Results
from crowdqa_spark.report.text import NOTHING

MOST_ROUNDS = 100  # points on one line


def fits(results: Results) -> Section | LeftOut:
    title = "Convergence"
    fitted = {name: fit for name, fit in results.manifest["methods"].items() if fit}
    if not fitted:
        return LeftOut(title, "No method was fitted. Give --method auto, expert, ds or pm.")
    rows = [[method_cell(name), _outcome(fit)] for name, fit in fitted.items()]
    parts: list[Part] = [Table("How each fit ended", ["Method", "Outcome"], rows, text_columns=2)]
    histories = {name: fit.get("changes", []) for name, fit in fitted.items()}
    if moved := {name: changes for name, changes in histories.items() if any(changes)}:
        parts.insert(0, _convergence_chart(moved))
    return Section(title, "A fit repeats its rounds until the scores stop changing.", parts)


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
