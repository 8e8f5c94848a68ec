"""Sorts one part of the log, which holds whole questions, into answers that count and rows set aside."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crowdqa_spark.engine.block import Array
from crowdqa_spark.engine.codes import NULL, Coded, count_numbers, encode, encode_sorted, narrowed, positions, starts
from crowdqa_spark.inputs import repeats
from crowdqa_spark.inputs.choices import MOST_CLASSES, comparable, folded
from crowdqa_spark.inputs.confidence import Reading, Scale
from crowdqa_spark.inputs.source import Reason

REASONS = list(Reason)
USABLE = NULL  # in place of a position in REASONS


@dataclass(frozen=True)
class Findings:
    rows: int
    questions: int
    answered: int
    cells: int
    widest: int
    participants: int
    reasons: dict[str, int]
    choices: list[Any]  # more than MOST_CLASSES of them means that there are more still
    confidence: Reading


def screen(scale: Scale, tables: dict[str, pa.Table]) -> tuple[dict[str, pa.Table], Findings | None]:
    """From `answers`, and the choices `offered` by the questions that list theirs, to four tables.

    answers     those that count
    set_aside   the other rows, as they came, with their `reason`
    ballots     each question's `choices`, their `counts`, its `votes`, and their `entropy` in bits
    uses        the `count` of each `choice` and its `folded` form, before repeats are dropped
    """
    if (rows := tables.get("answers")) is None:
        return {}, None
    coded = {name: encode_sorted(rows[name]) for name in ("question_id", "participant_id", "choice")}
    question, participant, choice = coded.values()
    reason = _faults(rows, question, participant, choice, tables.get("offered"))
    usable = _usable(reason)
    uses = np.bincount(choice.codes[usable], minlength=len(choice.values))
    spellings = pa.array(map(folded, choice.values.to_pylist()), pa.string())
    given = pa.table({"choice": choice.values, "folded": spellings, "count": uses}).filter(pa.array(uses > 0))

    details = {name: rows[name] for name in ("answered_at", "response_ms") if name in rows.column_names}
    reading = Reading()
    if "confidence" in rows.column_names:
        sureness, reading = scale.read(encode(rows["confidence"]), usable)
        details["sureness"] = pa.array(sureness)
    _mark_repeats(
        reason, question.codes.astype(np.int64) * len(participant.values) + participant.codes, choice, details
    )

    used, unused = _usable(reason), np.flatnonzero(reason != USABLE)
    found = {"ballots": _ballots(question, choice, used), "uses": given}
    if len(unused) < len(reason):
        kept = {name: (column.select(used) if len(unused) else column).to_arrow() for name, column in coded.items()}
        others = {name: c.take(used) if len(unused) else c for name, c in details.items() if name != "answered_at"}
        found["answers"] = pa.table(kept | others)
    if len(unused):
        as_given = {name: rows[name].take(unused) for name in rows.column_names}
        as_given["choice"] = as_given.pop("as_given", as_given["choice"])
        reasons = Coded(pa.array(map(str, REASONS)), reason[unused]).to_arrow()
        found["set_aside"] = pa.table({name: _plain(column) for name, column in as_given.items()} | {"reason": reasons})
    counts = {str(REASONS[index]): count for index, count in enumerate(np.bincount(reason[unused]).tolist()) if count}
    some_choices = given["choice"][: MOST_CLASSES + 1].to_pylist()
    widths = pc.list_value_length(found["ballots"]["choices"]).to_numpy()
    return found, Findings(
        rows=rows.num_rows,
        questions=len(widths),
        answered=int(np.count_nonzero(widths)),
        cells=int(widths.sum()),
        widest=int(widths.max(initial=0)),
        participants=len(participant.values),
        reasons=counts,
        choices=some_choices,
        confidence=reading,
    )


def _faults(rows: pa.Table, question: Coded, participant: Coded, choice: Coded, offered: pa.Table | None) -> Array:
    """Each row's first fault, where the reader's own come first."""
    reason = np.full(rows.num_rows, USABLE, np.int8)
    if offered is not None and len(question.values) and len(choice.values):
        reason[_not_offered(question, choice, offered)] = REASONS.index(Reason.NOT_OFFERED)
    reason[choice.codes == NULL] = REASONS.index(Reason.BLANK_CHOICE)
    reason[(question.codes == NULL) | (participant.codes == NULL)] = REASONS.index(Reason.MISSING_ID)
    if "reason" in rows.column_names:
        known = positions(rows["reason"], pa.array(map(str, REASONS)))
        np.copyto(reason, known, "unsafe", known != NULL)
    return reason


def _not_offered(question: Coded, choice: Coded, offered: pa.Table) -> Array:
    asked, labels = positions(offered["question_id"], question.values), encode(offered["label"])
    # A last row and a last column stand for NULL: any other question, and any other choice.
    on_offer = np.zeros((len(question.values) + 1, len(labels.values) + 1), bool)
    on_offer[asked, labels.codes] = True
    on_offer[~on_offer.any(axis=1)] = True
    label = positions(pa.array(map(comparable, choice.values.to_pylist())), labels.values)
    return ~on_offer[question.codes, choice.spread(label, NULL)]


def _mark_repeats(reason: Array, pairs: Array, choice: Coded, details: dict[str, pa.Array]) -> None:
    usable = _usable(reason)
    rows = repeats.repeated(pairs[usable])
    if len(rows):
        rows = rows if isinstance(usable, slice) else usable[rows]
        order = (name for name in ("answered_at", "sureness", "response_ms") if name in details)
        theirs = pa.table({name: details[name].take(rows) for name in order})
        for why, lost in repeats.losers(pairs[rows], choice.codes[rows], theirs).items():
            reason[rows[lost]] = REASONS.index(why)


def _ballots(question: Coded, choice: Coded, used: Any) -> pa.Table:
    """A question all of whose rows were set aside has one too, since it still gets its verdict."""
    choices = max(len(choice.values), 1)
    cell = question.codes[used].astype(np.int64) * choices + choice.codes[used]
    cells, counts = count_numbers(cell, len(question.values) * choices)
    asked = cells // choices
    ends = starts(np.bincount(asked, minlength=len(question.values)))
    offsets, votes = pa.array(ends, pa.int32()), np.diff(starts(counts)[ends])
    rarity = votes[asked] / counts
    return pa.table(
        {
            "question_id": question.values,
            "choices": pa.ListArray.from_arrays(offsets, choice.values.take(cells % choices)),
            "counts": pa.ListArray.from_arrays(offsets, narrowed(pa.array(counts))),
            "votes": narrowed(pa.array(votes)),
            "entropy": np.bincount(asked, np.log2(rarity) / rarity, len(votes)),
        }
    )


def _usable(reason: Array) -> Any:
    """An index of the rows with no reason, which copies nothing where that is all of them."""
    return np.flatnonzero(reason == USABLE) if reason.max() != USABLE else slice(None)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A few rows should not carry the dictionary of all."""
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
