import shutil

import pytest
from made_up_runs import ALL_METHODS, full_run

from crowdqa_spark.report.page import render_report

CHROMIUM = shutil.which("chromium")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
MARKS_DRAWN = """charts => charts.map(chart =>
    [...chart.querySelectorAll('.series circle, .series rect')]
        .filter(mark => mark.getBoundingClientRect().width).length)"""


@pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
def test_charts_are_drawn_with_no_error_and_no_request_and_fit_a_phone(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    report = tmp_path / "report.html"
    run = full_run(lambda number: f"<img src=x>{'W' * 200}{number}", levels=12, methods=ALL_METHODS)
    report.write_text(render_report(*run), encoding="utf-8")
    complaints, requests = [], []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        page.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")
        for width in (1200, 360):
            page.set_viewport_size({"width": width, "height": 800})
            marks = page.eval_on_selector_all("svg.chart", MARKS_DRAWN)
            assert len(marks) > 20
            assert all(marks)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("img, script").count() == 0
    assert complaints == []
    assert requests == [report.as_uri()]
