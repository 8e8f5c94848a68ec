"""A run in the terminal, from its manifest alone."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from crowdqa_spark.ordering import natural
from crowdqa_spark.publish.layout import REPORT, Manifest
from crowdqa_spark.report.results import STATUSES, Results
from crowdqa_spark.report.text import counted, interval, number, percent


def print_summary(manifest: Manifest, folder: str) -> None:
    # No markup, and no wrapping: levels are users' text, and paths get copied.
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(f"Run {manifest['run_id']}", style="bold")
    if apps := manifest.get("apps"):
        console.print(
            f"{apps['installs']:,} installs of {apps['apps']:,} apps, "
            f"{apps['uncategorised_share']:.0%} of them with no category."
        )
    if "methods" in manifest:
        for line in _facts(manifest):
            console.print(line)
        for table in (_methods(manifest), _success(manifest["accuracy"], list(manifest["methods"]))):
            if table.rows:
                console.width = max(console.width, 16 * len(table.columns))
                console.print()
                console.print(table)
        console.print(f"\nReport: {folder}/{REPORT}")
    console.print(f"Tables: {folder}")


def _facts(manifest: Manifest) -> list[str]:
    rows, counts = manifest["rows"], manifest["counts"]
    lines = [
        f"{rows['used']:,} answers by {counts['participants']:,} participants to {counts['questions']:,} questions."
    ]
    if rows["set_aside"]:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in rows["reasons"].items())
        lines.append(f"{rows['set_aside']:,} of {rows['read']:,} rows set aside ({reasons}).")
    if manifest["weights_from"]:
        lines.append(f"Scored with the weights of run {manifest['weights_from']}.")
    if manifest["previous_run"]:
        lines.append(
            f"{counted(manifest['tables']['changes'], 'verdict')} changed since run {manifest['previous_run']}."
        )
    if suspects := manifest["tables"].get("suspect_keys"):
        lines.append(f"Keys that a confident crowd contradicts: {suspects:,} (table suspect_keys).")
    lines += [f"{name}: {fit['explanation']}" for name, fit in manifest["methods"].items() if fit.get("explanation")]
    if skipped := manifest["skipped_methods"]:
        lines.append(f"Left out for lack of inputs: {', '.join(skipped)}. The report says what each needs.")
    return lines + [f"Note: {note}" for note in manifest["notes"]]


def _methods(manifest: Manifest) -> Table:
    results = Results(manifest, {"score_bands": manifest["score_bands"]})
    overall = {row["method"]: row for row in manifest["accuracy"] if row["level"] is None}
    table = _table("method", *STATUSES, *(("correct", "95% interval") if overall else ()), "fit")
    for name, fit in manifest["methods"].items():
        success = []
        if row := overall.get(name):
            success = [f"{row['correct']:,} ({percent(row['accuracy'])})", interval(row)]
        table.add_row(
            name, *(number(results.verdicts(name, status=status)) for status in STATUSES), *success, _ending(fit)
        )
    return table


def _ending(fit: dict[str, Any]) -> str:
    if "converged" not in fit:
        return ""
    return f"{fit['rounds']} rounds{'' if fit['converged'] else ', did not converge'}"


def _success(accuracy: list[dict[str, Any]], methods: list[str]) -> Table:
    cells = {(row["level"], row["method"]): row for row in accuracy}
    levels = sorted({level for level, _ in cells if level is not None}, key=natural)
    table = _table("level", "questions", *methods, title="Percent correct; undecided counts as wrong")
    for level in [*levels, None] if levels else []:
        figures = (f"{100 * cells[level, method]['accuracy']:.1f}" for method in methods)
        table.add_row("all" if level is None else str(level), f"{cells[level, methods[0]]['questions']:,}", *figures)
    return table


def _table(first: str, *others: str, title: str | None = None) -> Table:
    table = Table(
        first, box=box.SIMPLE_HEAD, title=title, title_justify="left", show_edge=False, min_width=len(title or "")
    )
    for name in others:
        table.add_column(name, justify="right")
    return table
