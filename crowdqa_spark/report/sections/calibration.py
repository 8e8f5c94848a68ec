"""Whether scores mean what they say."""

from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import FAINT, Series
from crowdqa_spark.report.parts import NEEDS_KEYS, Chart, Folded, LeftOut, Section
from crowdqa_spark.report.results import BASELINE, Results, Row, gives_probability, score_name
from crowdqa_spark.report.text import number


def by_score(results: Results) -> Section | LeftOut:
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
