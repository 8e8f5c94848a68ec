"""The shapes that tables come in. Each layout is one file, which turns a sheet into one row for each answer."""

from collections.abc import Callable

from crowdqa_spark.inputs.reading.layouts import label_studio, long, millionaire, mturk, survey, toloka, wide
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Arranged, Sheet

LAYOUTS: dict[str, Callable[[Sheet, Request], Arranged]] = {
    "long": long.arrange,
    "wide": wide.arrange,
    "survey": survey.arrange,
    "mturk": mturk.arrange,
    "toloka": toloka.arrange,
    "label_studio": label_studio.arrange,
    "millionaire": millionaire.arrange,
}
_TOLD_BY_COLUMNS = {"mturk": mturk.fits, "toloka": toloka.fits, "label_studio": label_studio.fits}


def layout_of(sheet: Sheet, request: Request) -> str:
    detected = (layout for layout, fits in _TOLD_BY_COLUMNS.items() if request.table == "answers" and fits(sheet))
    return sheet.layout or request.layout or next(detected, "long")
