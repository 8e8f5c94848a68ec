"""Charts as inline SVG. pygal lays them out; the page's style sheet paints them, and they hold no script."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pygal
from markupsafe import Markup
from pygal.style import Style

from crowdqa_spark.report.axes import Axis, logarithmic, short
from crowdqa_spark.report.parts import Chart
from crowdqa_spark.report.text import number

# About a phone's width, so that the text is never scaled down by much.
WIDTH, HEIGHT = 380, 240
FONT_SIZE = 12
LETTERS_ACROSS = 42
MOST_LABELLED_BARS = 12
# Each has its own dashes and dots as well as its own colour.
LINE_STYLES = ("first", "second", "third", "fourth", "fifth", "sixth")
FAINT = "faint"  # for lines that are only a background

Point = tuple[float | None, float | None]


@dataclass(frozen=True)
class Series:
    points: Sequence[Point]
    style: str = LINE_STYLES[0]  # classes of the style sheet
    name: str = ""  # in the legend, if given


def lines(title: str, x: Axis, y: Axis, series: Sequence[Series], note: str = "") -> Chart:
    """Later series are drawn on top, and lead the legend."""
    series = _merged(series)
    plot = pygal.XY(**_options(x, y))
    for one in series:
        placed = [(x.place(across), y.place(up)) for across, up in one.points]
        plot.add("", [point for point in placed if None not in point], dots_size=3)
    legend = {one.name: one.style for one in reversed(series) if one.name}
    return Chart(title, _svg(plot, title, [one.style for one in series]), list(legend.items()), note)


def bars(title: str, x: Axis, y: Axis, heights: Sequence[tuple[float, float]], width: float, note: str = "") -> Chart:
    """`heights` has each bar's middle and its height."""
    labelled = len(heights) <= MOST_LABELLED_BARS
    plot = pygal.Histogram(**_options(x, y), print_values=labelled, print_values_position="top")
    spans = [(height, middle - width * 0.45, middle + width * 0.45) for middle, height in heights]
    plot.add("", spans, formatter=lambda span: number(span[0]) if span[0] < 10_000 else short(span[0]))
    return Chart(title, _svg(plot, title, LINE_STYLES[:1]), note=note)


def log_log(title: str, across: str, up: str, points: list[tuple[int, int]], note: str) -> Chart:
    x, y = logarithmic(across, (x for x, _ in points)), logarithmic(up, (y for _, y in points))
    return lines(title, x, y, [Series(points, "first scatter")], note)


def whisker(place: float, row: dict[str, Any], upright: bool = True) -> Series:
    """The 95% interval of a row's accuracy."""
    ends = (row["accuracy_low"], row["accuracy_high"])
    return Series([(place, end) if upright else (end, place) for end in ends], "whisker")


def _merged(series: Sequence[Series]) -> list[Series]:
    """A named line that another would hide exactly joins that one's entry in the legend."""
    kept: list[Series] = []
    for one in reversed(series):
        twins = (place for place, other in enumerate(kept) if other.name and other.points == one.points)
        if one.name and one.style != FAINT and (twin := next(twins, None)) is not None:
            kept[twin] = replace(kept[twin], name=f"{kept[twin].name} = {one.name}")
        else:
            kept.append(one)
    return kept[::-1]


def _options(x: Axis, y: Axis) -> dict[str, Any]:
    crowded = (max(len(text) for _, text in x.ticks) + 0.5) * len(x.ticks) > LETTERS_ACROSS
    return {
        "width": WIDTH,
        "height": HEIGHT + (40 if crowded else 0),
        "margin": 4,
        "margin_top": 14,
        "margin_right": 36 if crowded else 14,
        "spacing": 6,
        "x_title": x.title or None,
        "y_title": y.title or None,
        "x_labels": [{"value": value, "label": text} for value, text in x.ticks],
        "y_labels": [{"value": value, "label": text} for value, text in y.ticks],
        "xrange": (x.low, x.high),
        "range": (y.low, y.high),
        "x_label_rotation": 50 if crowded else 0,
        "truncate_label": -1,
        "show_legend": False,  # it could not wrap, so the page draws it
        "css": [],
        "js": [],
        "disable_xml_declaration": True,
        "style": Style(
            label_font_size=FONT_SIZE,
            major_label_font_size=FONT_SIZE,
            title_font_size=FONT_SIZE,
            value_font_size=FONT_SIZE - 2,
        ),
    }


def _svg(plot: Any, title: str, styles: Sequence[str]) -> Markup:
    plot.add_xml_filter(partial(_tidy, title, styles))
    # Safe as it is: an XML serialiser has escaped every label.
    return Markup(plot.render(is_unicode=True))


def _tidy(title: str, styles: Sequence[str], svg: Any) -> Any:
    """Drop pygal's script, styles and tooltips, and give each series its style's classes."""
    for node in list(svg.iter()):
        for child in list(node):
            is_comment = not isinstance(child.tag, str)
            if is_comment or child.tag in ("defs", "desc", "title") or "tooltip-overlay" in child.get("class", ""):
                node.remove(child)
    for group in svg.iter("g"):
        if (classes := group.get("class", "").split())[:1] == ["series"]:
            group.set("class", f"series {styles[int(classes[1].removeprefix('serie-'))]}")
    del svg.attrib["id"]
    svg.attrib.update({"class": "chart", "role": "img", "aria-label": title})
    return svg
