"""Who answers well: the leaderboard, and whom to ask."""

from crowdqa_spark.ordering import natural
from crowdqa_spark.report.parts import NEEDS_KEYS, Cell, Folded, LeftOut, Part, Section, Table
from crowdqa_spark.report.results import Results, Row
from crowdqa_spark.report.text import label, number, percent

OPEN_LEADERS, MOST_LEADERS = 10, 100
MOST_ADVICE = 150  # rows of one table


def leaderboard(results: Results) -> Section | LeftOut:
    title = "Leaderboard"
    if not (leaders := sorted(results.rows("leaderboard"), key=lambda row: row["rank"])[:MOST_LEADERS]):
        return _left_out(title, results)
    timed = any(row["mean_response_ms"] is not None for row in leaders)
    columns = ["Rank", "Participant", "Points", "Answers", "Right", *(["Mean time, ms"] if timed else [])]
    whole = all(row["points"] % 1 == 0 for row in leaders)
    rows = [
        [number(row["rank"]), label(row["participant_id"]), number(row["points"], 0 if whole else 2)]
        + [number(row[name]) for name in ("answers", "correct", *(["mean_response_ms"] if timed else []))]
        for row in leaders
    ]
    parts: list[Part] = [Table("Overall", columns, rows[:OPEN_LEADERS], text_columns=2, wide=True)]
    if rest := rows[OPEN_LEADERS:]:
        parts.append(Folded(f"The next {len(rest)}", [Table("", columns, rest, text_columns=2, wide=True)]))
    intro = "By points, then by response time."
    if results.total("programs"):
        intro += " The table leaderboard also has the leaders of each program."
    return Section(title, intro, parts)


def whom_to_ask(results: Results) -> Section | LeftOut:
    title = "Whom to ask"
    kinds = {"Participant": results.rows("participants_to_ask"), "Group": results.rows("groups_to_ask")}
    if not any(kinds.values()):
        return _left_out(title, results)
    overall, segments = [], []
    for kind, rows in kinds.items():
        rows.sort(key=lambda row: (natural(row["topic"]), natural(row["level"]), row["rank"]))
        if everywhere := [row for row in rows if row["level"] is None and row["topic"] is None]:
            overall.append(_advice(kind, everywhere))
        if somewhere := [row for row in rows if row["level"] is not None or row["topic"] is not None]:
            segments.append(_advice(kind, somewhere))
    intro = (
        "The best records on keyed questions, ranked by the lower end of the 95% interval (“at least”), so that a "
        "short lucky record does not lead. The best of many look better than they will do next time. "
        "This is an excerpt of the tables participants_to_ask and groups_to_ask."
    )
    return Section(title, intro, [*overall, *([Folded("By level and by topic", segments)] if segments else [])])


def _left_out(title: str, results: Results) -> LeftOut:
    return LeftOut(
        title,
        "Leave the statistics settings on, and give keys to answered questions." if results.ranking else NEEDS_KEYS,
    )


def _advice(kind: str, advice: list[Row]) -> Table:
    rows: list[list[str | Cell]] = [
        [
            _segment(row),
            Cell(label(row["group"]), row["rule"]) if kind == "Group" else label(row["participant_id"]),
            f"{row['correct']:,} of {row['answered']:,}",
            percent(row["accuracy_low"]),
        ]
        for row in advice[:MOST_ADVICE]
    ]
    note = f"Showing the first {MOST_ADVICE} rows." if len(advice) > MOST_ADVICE else ""
    return Table(f"{kind}s", ["On", kind, "Right", "At least"], rows, note, text_columns=2)


def _segment(row: Row) -> str:
    if row["topic"] is not None:
        return label(row["topic"])
    return "Everything" if row["level"] is None else f"Level {label(row['level'])}"
