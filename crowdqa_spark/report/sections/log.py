"""The statistics of the log (first paper, section 3)."""

from crowdqa_spark.ordering import natural
from crowdqa_spark.report import axes, charts
from crowdqa_spark.report.parts import Cell, Folded, Part, Section, Table
from crowdqa_spark.report.results import Results, Row, largest_levels, levels_left_out
from crowdqa_spark.report.text import label, number

MOST_PROGRAMS = 400
MOST_POINTS = 300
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
        parts.append(charts.log_log("Programs per participant", "Programs", "Participants", played[:MOST_POINTS], cut))
    rows = [
        [label(row["program_id"]), *(number(row[name], decimals) for name, decimals in _PROGRAM_COLUMNS.items())]
        for row in programs
    ]
    columns = ["Program", *(name.replace("_", " ").capitalize() for name in _PROGRAM_COLUMNS)]
    return [*parts, Folded("Each program's figures", [Table("Programs", columns, rows, note, wide=True)])]
