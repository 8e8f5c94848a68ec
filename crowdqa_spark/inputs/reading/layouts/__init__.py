"""The shapes that tables come in. Each layout is one file, which turns a sheet into one row for each answer."""

from collections.abc import Callable

from crowdqa_spark.inputs.reading.layouts import long
from crowdqa_spark.inputs.reading.sheet import Arranged, Request, Sheet

LAYOUTS: dict[str, Callable[[Sheet, Request], Arranged]] = {
    "long": long.arrange,
}


def layout_of(sheet: Sheet, request: Request) -> str:
    return sheet.layout or request.layout or "long"
