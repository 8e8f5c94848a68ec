"""Mechanical Turk's crowd forms save a group of radio buttons as one true/false column for each option."""

from collections.abc import Iterable
from dataclasses import replace

from pyspark.sql import Column
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import one_row
from crowdqa_spark.inputs.reading.layouts.assignments import prefixed
from crowdqa_spark.inputs.reading.names import plain
from crowdqa_spark.inputs.reading.request import Request
from crowdqa_spark.inputs.reading.sheet import Sheet

Groups = dict[str, list[str]]  # `Answer.mood` to `Answer.mood.glad` and `Answer.mood.sad`


def merge_options(sheet: Sheet, request: Request) -> Sheet:
    """One column for each group. It holds the true option, or `A|B` if several are true, as older forms save them."""
    mapped = set(map(plain, request.options.columns.values()))
    fields = [name for name in prefixed(sheet, "Answer.").values() if plain(name) not in mapped]
    candidates = [name for options in _groups(fields).values() for name in options]
    merged: dict[str, Column] = {}
    renamed: dict[str, str] = {}
    for group, options in _groups(_true_or_false(sheet, candidates)).items():
        if group in sheet.names:
            raise Refusal(f"{sheet.origin} has both {group!r} and its option {options[0]!r}. Rename the first.")
        ticked = (F.when(_flag(sheet[name]) == "true", name.removeprefix(f"{group}.")) for name in options)
        merged[options[0]] = F.concat_ws("|", *ticked)
        renamed |= dict.fromkeys(options, "") | {options[0]: group}
    return replace(sheet.with_values(merged), names=[renamed.get(name, name) for name in sheet.names])


def _groups(names: Iterable[str]) -> Groups:
    """Either part of `Answer.group.option` may hold dots, as in `Answer.page.1.yes` and `Answer.stars.4.5`."""
    by_first_dot: Groups = {}
    for name in names:
        if name.count(".") > 1:
            by_first_dot.setdefault(".".join(name.split(".")[:2]), []).append(name)
    groups: Groups = {}
    for group, options in by_first_dot.items():
        by_last_dot: Groups = {}
        for name in options:
            by_last_dot.setdefault(name.rpartition(".")[0], []).append(name)
        has_subgroups = all(len(subgroup) > 1 for subgroup in by_last_dot.values())
        has_numbers = any(name.rpartition(".")[2].isdigit() for name in options)
        groups |= by_last_dot if has_subgroups and not has_numbers else {group: options}
    return {group: options for group, options in groups.items() if len(options) > 1}


def _true_or_false(sheet: Sheet, names: list[str]) -> list[str]:
    if not names:
        return []
    flags = {f"flag{position}": _flag(sheet[name]) for position, name in enumerate(names)}
    found = one_row(sheet.select_sound(flags), **{key: F.bool_and(F.col(key).isin("true", "false")) for key in flags})
    return [name for name, key in zip(names, flags, strict=True) if found[key]]


def _flag(value: Column) -> Column:
    return F.nullif(F.lower(F.trim(value.cast("string"))), F.lit(""))
