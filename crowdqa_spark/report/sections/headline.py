"""The first screen: did the run go well, how sure are the verdicts, which method did best, and what changed."""

from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import Series
from crowdqa_spark.report.parts import Card, Chart, Part, Table
from crowdqa_spark.report.results import BASELINE, Results, gives_probability, score_name
from crowdqa_spark.report.text import counted, interval, listed, number, percent

TOP_BIN = 9  # scores of 0.9 or more
NOTABLE_SHARE_SET_ASIDE = 0.05


def size(results: Results) -> str:
    counts = results.manifest["counts"]
    return (
        f"{counted(results.manifest['rows']['used'], 'answer')} by {counted(counts['participants'], 'participant')} "
        f"to {counted(counts['questions'], 'question')}"
    )


def cards(results: Results) -> list[Card]:
    return [_health(results), _sureness(results), _best_method(results), _change(results)]


def overview(results: Results) -> list[Part]:
    return [part for part in (_scores(results), _intervals(results) or _statuses(results)) if part]


def _verdicts(results: Results, method: str | None = None, **equal: object) -> int:
    return sum(row["questions"] for row in results.rows("score_bands", method=method or results.lead, **equal))


def _health(results: Results) -> Card:
    rows, methods = results.manifest["rows"], results.manifest["methods"]
    problems, facts = [], []
    if unsettled := [name for name, fit in methods.items() if fit.get("converged") is False]:
        problems.append(f"{listed(unsettled)} did not converge. Raise fit.max_rounds.")
    elif any(fit.get("converged") for fit in methods.values()):
        facts.append("Every fit converged.")
    if not _verdicts(results, status="decided"):
        problems.append("No question was decided.")
    if rows["set_aside"]:
        share = rows["set_aside"] / rows["read"]
        line = f"{rows['set_aside']:,} of {counted(rows['read'], 'row')} set aside ({percent(share)})."
        (problems if share >= NOTABLE_SHARE_SET_ASIDE else facts).append(line)
    else:
        facts.append("No row was set aside.")
    if suspects := results.total("suspect_keys"):
        facts.append(f"{counted(suspects, 'key')} to check.")
    return Card("Did the run go well?", "Needs a look" if problems else "Yes", problems + facts, bool(problems))


def _sureness(results: Results) -> Card:
    question, lead = "How sure are the verdicts?", results.lead
    decided, sure = _verdicts(results, status="decided"), _verdicts(results, status="decided", bin=TOP_BIN)
    others = [
        f"{count:,} {status}" for status in ("tied", "unanswered") if (count := _verdicts(results, status=status))
    ]
    outcome = f"{lead} decided {decided:,} of {counted(_verdicts(results), 'question')}"
    details = [f"{outcome}; {listed(others)}." if others else f"{outcome}."]
    if not decided:
        return Card(question, "None decided", details)
    details.append(f"{sure:,} of them {'has' if sure == 1 else 'have'} a {score_name(lead)} of 90% or more.")
    for row in results.rows("calibration", method=lead, bin=TOP_BIN):
        details.append(f"Where a key can tell, {percent(row['accuracy'])} of those are right.")
    if gives_probability(lead) and not results.ranking:
        details.append("That is the model's own estimate, which no key has checked.")
    kind = "are sure" if gives_probability(lead) else "won by a landslide"
    return Card(question, f"{percent(sure / decided)} {kind}", details)


def _best_method(results: Results) -> Card:
    question = "Which method did best?"
    if not results.ranking:
        return Card(question, "No keys to judge by", ["Give --questions with a correct_choice column."])
    best, *others = results.ranking
    leaders = [row["method"] for row in results.ranking if row["correct"] == best["correct"]]
    close = [row["method"] for row in others[len(leaders) - 1 :] if row["accuracy_high"] >= best["accuracy_low"]]
    details = [
        f"{listed(leaders)} got {percent(best['accuracy'])} of {counted(best['questions'], 'keyed question')} right "
        f"(95% interval {interval(best)})."
    ]
    if close:
        details.append(f"The interval overlaps with that of {listed(close)}, so the lead may be chance.")
    if BASELINE not in leaders:
        details += [f"Majority vote got {percent(row['accuracy'])}." for row in others if row["method"] == BASELINE]
    if not others:
        return Card(question, f"Only {best['method']} ran", details)
    if len(leaders) > 1:
        return Card(question, f"{listed(leaders)}, tied", details)
    return Card(question, f"{best['method']}, {'but not clearly' if close else 'clearly'}", details)


def _change(results: Results) -> Card:
    question, manifest = "What changed since the last run?", results.manifest
    replayed = [f"Scored with the weights of run {manifest['weights_from']}."] if manifest["weights_from"] else []
    if not manifest["previous_run"]:
        return Card(question, "Nothing to compare", ["The output folder has no earlier run.", *replayed])
    changed, day = results.total("changes"), manifest["previous_run"].partition("_")[0]
    details = [f"Against the previous run, for {day}, over all the methods and questions that both have.", *replayed]
    return Card(question, f"{counted(changed, 'verdict') if changed else 'No verdict'} changed", details)


def _scores(results: Results) -> Chart | None:
    heights = [((tenth + 0.5) / 10, _verdicts(results, status="decided", bin=tenth)) for tenth in range(TOP_BIN + 1)]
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
    statuses = ("decided", "tied", "unanswered")
    rows = [
        [method, *(number(_verdicts(results, method, status=status)) for status in statuses)]
        for method in results.manifest["methods"]
    ]
    return Table("Verdicts of each method", ["Method", *map(str.capitalize, statuses)], rows)
