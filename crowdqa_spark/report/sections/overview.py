"""The charts under the first screen's cards: the lead method's scores, and how each method did."""

from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import Series
from crowdqa_spark.report.parts import Chart, Part, Table
from crowdqa_spark.report.results import STATUSES, TOP_BIN, Results, gives_probability, score_name
from crowdqa_spark.report.text import listed, number, percent


def parts(results: Results) -> list[Part]:
    return [part for part in (_scores(results), _intervals(results) or _statuses(results)) if part]


def _scores(results: Results) -> Chart | None:
    heights = [((tenth + 0.5) / 10, results.verdicts(status="decided", bin=tenth)) for tenth in range(TOP_BIN + 1)]
    if not (heights := [(middle, height) for middle, height in heights if height]):
        return None
    lead = results.lead
    caveat = "" if gives_probability(lead) else "A vote share is not the chance of being right."
    return charts.bars(
        f"Verdicts of {lead}, by score",
        axes.shares(f"Score: the verdict's {score_name(lead)}"),
        axes.counts("Questions", (height for _, height in heights)),
        heights,
        width=0.1,
        note=f"{results.manifest['methods'][lead].get('explanation') or ''} {caveat}".strip(),
    )


def _intervals(results: Results) -> Chart | None:
    if not (rows := results.ranking[::-1]):
        return None
    x = axes.shares("Keyed questions right", (row[end] for row in rows for end in ("accuracy_low", "accuracy_high")))
    y = axes.named("", [f"{row['method']} {percent(row['accuracy'])}" for row in rows])
    whiskers = [charts.whisker(place, row, upright=False) for place, row in enumerate(rows)]
    dots = Series([(row["accuracy"], place) for place, row in enumerate(rows)], "first scatter")
    note = "Lines are 95% intervals. An undecided question counts as wrong."
    if taught := [name for name, fit in results.manifest["methods"].items() if fit.get("folds")]:
        note += f" {listed(taught)} learned from the keys of other questions."
    return charts.lines("Success of each method", x, y, [*whiskers, dots], note)


def _statuses(results: Results) -> Table:
    rows = [
        [method, *(number(results.verdicts(method, status=status)) for status in STATUSES)]
        for method in results.manifest["methods"]
    ]
    return Table("Verdicts of each method", ["Method", *map(str.capitalize, STATUSES)], rows)
