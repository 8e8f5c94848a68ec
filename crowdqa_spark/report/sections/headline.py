"""The first screen: did the run go well, how sure are the verdicts, which method did best, and what changed."""

from crowdqa_spark.report.parts import Card
from crowdqa_spark.report.results import BASELINE, TOP_BIN, Results, gives_probability, score_name
from crowdqa_spark.report.text import counted, day_of, interval, listed, percent

NOTABLE_SHARE_SET_ASIDE = 0.05


def size(results: Results) -> str:
    counts = results.manifest["counts"]
    return (
        f"{counted(results.manifest['rows']['used'], 'answer')} by {counted(counts['participants'], 'participant')} "
        f"to {counted(counts['questions'], 'question')}"
    )


def cards(results: Results) -> list[Card]:
    return [_health(results), _sureness(results), _best_method(results), _change(results)]


def _health(results: Results) -> Card:
    rows, methods = results.manifest["rows"], results.manifest["methods"]
    problems, facts = [], []
    if unsettled := [name for name, fit in methods.items() if fit.get("converged") is False]:
        problems.append(f"{listed(unsettled)} did not converge. Raise fit.max_rounds.")
    elif any(fit.get("converged") for fit in methods.values()):
        facts.append("Every fit converged.")
    if not results.verdicts(status="decided"):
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
    decided, sure = results.verdicts(status="decided"), results.verdicts(status="decided", bin=TOP_BIN)
    others = [f"{count:,} {status}" for status in ("tied", "unanswered") if (count := results.verdicts(status=status))]
    outcome = f"{lead} decided {decided:,} of {counted(results.verdicts(), 'question')}"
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
    changed, day = results.total("changes"), day_of(manifest["previous_run"])
    details = [f"Against the previous run, for {day}, over all the methods and questions that both have.", *replayed]
    return Card(question, f"{counted(changed, 'verdict') if changed else 'No verdict'} changed", details)
