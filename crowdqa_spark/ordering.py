"""The order in which people expect levels and ids."""

import re
from typing import Any


def natural(value: object) -> tuple[Any, ...]:
    """A sort key for levels and ids of any type: None first, and "level 2" before "level 10"."""
    if value is None:
        return (0,)
    if isinstance(value, int | float):
        return (1, value)
    text = str(value)
    pieces = re.split(r"([0-9]+)", text[:200].casefold())
    return (2, [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], text)
