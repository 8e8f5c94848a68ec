"""The statistics of the log (first paper, section 3) and of the installed apps (second paper, Table I)."""

from crowdqa_spark.ordering import natural
from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.charts import Series
from crowdqa_spark.report.parts import Cell, Chart, Folded, LeftOut, Part, Section, Table
from crowdqa_spark.report.results import Results, Row, largest_levels, levels_left_out
from crowdqa_spark.report.text import counted, interval, label, number, percent

MOST_PROGRAMS = 400
MOST_CATEGORIES = 60
MOST_POINTS = 300
MOST_TIME_BANDS = 20
_PROGRAM_COLUMNS = {
    "questions": 0,  # decimals
    "participants": 0,
    "answers": 0,
    "answers_per_participant": 1,
    "answers_per_question": 1,
}


def statistics(results: Results) -> Section:
    parts: list[Part] = [_totals(results)]
    hints = []
    if levels := {row["level"]: row for row in results.rows("levels")}:
        parts.append(_levels(levels))
    else:
        hints.append("A level column in --questions would add figures by level.")
    if programs := sorted(results.rows("programs"), key=lambda row: natural(row["program_id"]))[-MOST_PROGRAMS:]:
        parts += _programs(results, programs)
    else:
        hints.append("A program_id column in --questions would add figures by program.")
    return Section("The log", " ".join(hints), parts)


def answer_accuracy(results: Results) -> Section | LeftOut:
    title, parts = "Confidence and speed", []
    if rows := sorted(results.rows("accuracy_by_confidence"), key=lambda row: natural(row["grade"])):
        parts.append(_accuracy_table("Confidence", [row["confidence"] or "not given" for row in rows], rows))
    if rows := sorted(results.rows("accuracy_by_response_time"), key=lambda row: row["from_seconds"]):
        note = results.excerpt("accuracy_by_response_time", MOST_TIME_BANDS)
        rows = rows[:MOST_TIME_BANDS]
        bands = [f"{number(row['from_seconds'])} to {number(max(1, 2 * row['from_seconds']))} s" for row in rows]
        parts.append(_accuracy_table("Response time", bands, rows, note))
    if not parts:
        return LeftOut(title, "Give a confidence or response_ms column in --answers, and keys in --questions.")
    return Section(title, "How often a single answer to a keyed question is right.", parts)


def apps(results: Results) -> Section | LeftOut:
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
        parts.append(_log_log("Devices per app", "Devices", "Apps", points, "Apps on at least that many devices."))
    intro = (
        f"{counted(summary['installs'], 'install')} of {counted(summary['apps'], 'app')}. "
        f"{percent(summary['uncategorised_share'])} of the apps have no category."
    )
    return Section(title, intro, parts)


def _totals(results: Results) -> Table:
    manifest = results.manifest
    counts, answers = manifest["counts"], manifest["rows"]["used"]
    rows: list[list[str | Cell]] = [
        ["Answers", number(answers)],
        ["Participants", number(counts["participants"])],
        ["Questions", number(counts["questions"])],
        ["Questions with answers", number(counts["answered_questions"])],
        ["Questions with keys", number(counts["keys"])],
        ["Answers per participant", number(answers / max(counts["participants"], 1), 1)],
        ["Answers per question", number(answers / max(counts["questions"], 1), 1)],
        [
            Cell("Krippendorff's alpha", "Agreement: 1 is unanimous, 0 is what chance gives"),
            number(manifest["krippendorff_alpha"], 3),
        ],
    ]
    if missing := manifest["rows"].get("missing_confidence"):
        rows.append(["Answers with no confidence", number(missing)])
    return Table("In all", [], rows)


def _levels(levels: dict[object, Row]) -> Table:
    questions = {level: row["questions"] for level, row in levels.items()}
    rows = [
        ["No level" if level is None else label(level), number(questions[level]), number(levels[level]["answers"])]
        for level in largest_levels(questions)
    ]
    return Table("By level", ["Level", "Questions", "Answers"], rows, levels_left_out(questions))


def _programs(results: Results, programs: list[Row]) -> list[Part]:
    note = results.excerpt("programs", len(programs))
    parts: list[Part] = []
    if len(programs) > 1:
        x = axes.named("Program", [row["program_id"] for row in programs], every=len(programs) // 8 + 1)
        heights = [(place, row["participants"]) for place, row in enumerate(programs)]
        y = axes.counts("Participants", (height for _, height in heights))
        parts.append(charts.bars("Participants in each program", x, y, heights, width=1, note=note))
    played = sorted((row["programs"], row["participants"]) for row in results.rows("programs_per_participant"))
    if len(played := [point for point in played if point[0]]) > 1:
        cut = results.excerpt("programs_per_participant", MOST_POINTS)
        parts.append(_log_log("Programs per participant", "Programs", "Participants", played[:MOST_POINTS], cut))
    rows = [
        [label(row["program_id"]), *(number(row[name], decimals) for name, decimals in _PROGRAM_COLUMNS.items())]
        for row in programs
    ]
    columns = ["Program", *(name.replace("_", " ").capitalize() for name in _PROGRAM_COLUMNS)]
    return [*parts, Folded("Each program's figures", [Table("Programs", columns, rows, note, wide=True)])]


def _log_log(title: str, across: str, up: str, points: list[tuple[int, int]], note: str) -> Chart:
    x, y = axes.logarithmic(across, (x for x, _ in points)), axes.logarithmic(up, (y for _, y in points))
    return charts.lines(title, x, y, [Series(points, "first scatter")], note)


def _accuracy_table(by: str, names: list[str], found: list[Row], note: str = "") -> Table:
    rows: list[list[str | Cell]] = [
        [name, number(row["answers"]), Cell(percent(row["accuracy"]), share=row["accuracy"]), interval(row)]
        for name, row in zip(names, found, strict=True)
    ]
    return Table(f"By {by.lower()}", [by, "Answers", "Right", "95% interval"], rows, note)
