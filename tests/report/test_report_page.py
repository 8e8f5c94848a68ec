import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest
from made_up_runs import ALL_METHODS, bare_run, full_run, success

import crowdqa_spark
from crowdqa_spark.report.page import SECTIONS, render_report


def words(html):
    html = re.sub("</?code>", "", html)
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL)).split())


def first_screen(manifest, shown):
    return words(render_report(manifest, shown).partition("</header>")[0])


def section_ids(html):
    return re.findall(r'<section id="([^"]+)"', html)


def test_a_run_with_every_table_has_every_section():
    found = section_ids(render_report(*full_run()))
    assert len(found) == len(SECTIONS)
    assert "left-out" not in found


def test_sections_with_no_data_are_left_out_with_the_input_that_would_bring_them():
    html = render_report(*bare_run())
    assert section_ids(html) == ["the-log", "least-sure-questions", "this-run", "left-out"]
    assert "Success, Calibration, Leaderboard, Whom to ask, Suspect keys. Give --questions with" in words(html)
    assert "Group bands, Groups by level. Give --installs and --apps, or --groups" in words(html)


def test_users_text_is_escaped_in_tables_notes_and_chart_labels():
    html = render_report(*full_run(lambda number: f"<xss>&\"'{number}"))
    assert "<xss" not in html
    assert re.search(r"<text[^>]*>&lt;xss&gt;&amp;", html)
    assert re.search(r"<td[^>]*>&lt;xss&gt;&amp;", html)


def test_characters_that_cannot_be_printed_are_replaced():
    html = render_report(*full_run(lambda number: f"ğ\x00\x1b\ud800\u202e\uffff{number}"))
    assert "ğ" + "\ufffd" * 5 in html
    assert not re.search("[\x00\x1b\ud800\u202e\uffff]", html)


def test_the_page_of_a_huge_run_is_under_two_megabytes_and_says_what_it_cut():
    # A quotation mark is the character that grows most when it is escaped.
    manifest, shown = full_run(
        lambda number: '"' * 300 + str(number), levels=200, groups=2000, rows=1000, methods=ALL_METHODS, rounds=5000
    )
    manifest["notes"] = ['"' * 10**6]
    for row in shown["least_sure"][:30]:
        row["question_id"] = '"' * 10**6
    html = render_report(manifest, shown)
    assert len(html.encode()) < 2_000_000
    for cut in ("20 levels with most questions, of 200", "40 groups that answered most, of 2,000", "20 of 1,000 rows"):
        assert cut in html


def test_the_order_of_rows_does_not_matter():
    manifest, shown = full_run()
    del shown["participants_to_ask"], shown["groups_to_ask"], shown["set_aside"]  # their made-up rows are tied
    assert render_report(manifest, shown) == render_report(manifest, {name: rows[::-1] for name, rows in shown.items()})


def test_a_line_that_another_hides_shares_its_entry_in_the_legend():
    assert "auto = mv" in words(render_report(*full_run()))


def test_text_levels_are_in_the_order_of_their_numbers():
    html = render_report(*full_run(lambda number: f"L{number}", levels=11))
    assert html.index(">L2<") < html.index(">L10<")


@pytest.mark.parametrize("levels", [0, 1])
def test_too_few_levels_for_a_line_still_give_the_figures(levels):
    text = words(render_report(*full_run(levels=levels, groups=1, rows=1)))
    assert "70.0% 68.0% to 72.0%" in text
    assert "50.0% of 10" in text
    assert "never a method's accuracy" in text


@pytest.mark.parametrize(
    ("fit", "said"),
    [
        ({"rounds": 1, "converged": True, "changes": [0.0]}, "Converged in round 1"),
        ({"rounds": 2, "converged": True, "changes": [1.0, 0.0]}, "no change at all are not drawn"),
        ({"rounds": 2, "converged": False, "changes": [float("inf"), float("nan")]}, "auto did not converge"),
        ({"rounds": 0, "explanation": None}, "Published weights"),
    ],
)
def test_every_ending_of_a_fit_is_told(fit, said):
    assert said in words(render_report(*bare_run(methods={"mv": {}, "auto": fit})))


def test_a_run_that_decided_nothing_needs_a_look():
    manifest, shown = bare_run()
    shown["score_bands"] = [{"method": "mv", "status": "unanswered", "bin": None, "questions": 2}]
    shown["least_sure"][0] |= {"status": "unanswered", "score": None}
    assert "Needs a look No question was decided." in first_screen(manifest, shown)


def test_notes_are_on_the_first_screen():
    assert "The data is simulated." in first_screen(*bare_run(notes=["The data is simulated."]))


def test_only_a_models_score_is_called_a_probability():
    assert "probability" not in first_screen(*full_run(methods=("pm", "mv")))
    assert "have a probability of 90% or more" in first_screen(*full_run(methods=("auto", "mv")))


@pytest.mark.parametrize(
    ("correct", "answer"),
    [(90, "auto, clearly"), (81, "auto, but not clearly"), (80, "auto and mv, tied"), (70, "mv, clearly")],
)
def test_a_method_is_clearly_best_only_if_the_intervals_are_apart(correct, answer):
    manifest, shown = full_run(levels=0)
    shown["accuracy"] = [
        {"method": "mv", "level": None, **success(80, 100)},
        {"method": "auto", "level": None, **success(correct, 100)},
    ]
    assert f"Which method did best? {answer}" in first_screen(manifest, shown)


def test_the_page_renders_from_a_zip_and_without_spark(tmp_path):
    package = Path(crowdqa_spark.__file__).parent
    archive = shutil.make_archive(str(tmp_path / "package"), "zip", package.parent, package.name)
    script = f"""
import sys
sys.path[:0] = {[archive, str(Path(__file__).parent)]!r}
from made_up_runs import bare_run
from crowdqa_spark.report import page
assert ".zip" in page.__file__
assert "<svg" in page.render_report(*bare_run())
assert "pyspark" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
