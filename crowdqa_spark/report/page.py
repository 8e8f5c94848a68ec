"""`report.html`: one self-contained page, from a run's manifest and its small tables."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from crowdqa_spark.publish.layout import Manifest
from crowdqa_spark.report.parts import LeftOut, Section
from crowdqa_spark.report.results import Results, Row
from crowdqa_spark.report.sections import (
    about,
    answers,
    apps,
    calibration,
    convergence,
    groups,
    headline,
    log,
    overview,
    people,
    review,
    success,
)
from crowdqa_spark.report.text import day_of, label

LONGEST_TEXT = 1000

SECTIONS = (
    success.of_methods,
    groups.bands,
    groups.by_level,
    calibration.by_score,
    convergence.fits,
    log.statistics,
    answers.accuracy,
    apps.statistics,
    people.leaderboard,
    people.whom_to_ask,
    review.changes,
    review.least_sure,
    review.suspect_keys,
    review.set_aside,
    about.this_run,
)


def render_report(manifest: Manifest, shown: dict[str, list[Row]]) -> str:
    """`shown` has the rows, in any order, of each small table, and an excerpt of some large ones."""
    results = Results(manifest, shown)
    built = [build(results) for build in SECTIONS]
    templates = Environment(
        loader=PackageLoader("crowdqa_spark.report"),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["with_flags"] = _with_flags
    return templates.get_template("page.html").render(
        manifest=manifest,
        day=day_of(manifest["run_id"]),
        size=headline.size(results),
        cards=headline.cards(results),
        overview=overview.parts(results),
        sections=[section for section in built if isinstance(section, Section)],
        left_out=_by_cause([section for section in built if isinstance(section, LeftOut)]),
    )


def _by_cause(left_out: list[LeftOut]) -> dict[str, list[str]]:
    return {cause.why: [other.title for other in left_out if other.why == cause.why] for cause in left_out}


def _with_flags(sentence: str) -> Markup:
    """Set the command's flags as code, which no line break splits."""
    return Markup(re.sub(r"--[a-z-]+", r"<code>\g<0></code>", str(escape(_printable(sentence)))))


def _printable(value: object) -> object:
    """Notes and explanations may quote users' text too."""
    return value if isinstance(value, Markup) else label(value, LONGEST_TEXT)
