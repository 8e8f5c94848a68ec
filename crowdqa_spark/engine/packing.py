"""From parcels of rows to blocks. Everything is put in order of id, so row order and partitioning change nothing."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from crowdqa_spark.engine.block import NO_KEY, SUREST, Array, Block, People
from crowdqa_spark.engine.codes import Coded, encode, encode_sorted, positions, ranks, starts
from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.parcels import home_of, join_parcels
from crowdqa_spark.engine.post import Inbox

NO_FOLD = -1


@dataclass(frozen=True)
class Layout:
    blocks: int
    classes: list[Any]  # all the log's choices, or none where there are too many
    dense: bool  # a question has a cell for every class that it offers, given or not
    groups: int
    votes: list[str]  # the methods whose tallies are given
    majority: str | None  # the name of the plain vote, if the blocks are to count it
    has_confidence: bool


@dataclass(frozen=True)
class QuestionBlock:
    block: Block
    fold: Array  # per question
    home_starts: Array  # the block's participants stand in order of their participant block

    def seen_by(self, fit: Fit) -> Block:
        visible = fit.sees_keys & (self.fold != fit.hidden_fold)
        return replace(self.block, key_slot=np.where(visible, self.block.key_slot, NO_KEY))

    def homes(self) -> list[tuple[int, slice]]:
        ends = self.home_starts.tolist()
        return [(home, slice(ends[home], ends[home + 1])) for home in np.flatnonzero(np.diff(ends)).tolist()]


@dataclass(frozen=True)
class QuestionNames:
    questions: pa.Array
    choices: pa.DictionaryArray  # per cell


@dataclass(frozen=True)
class ParticipantBlock:
    people: People
    routes: dict[int, Array]  # for each question block, the rows of its participants here
    published: dict[tuple[str, int | None], tuple[Array, Array]]  # by method and hidden fold: rows, and their weights


def pack_questions(inbox: Inbox, layout: Layout) -> tuple[QuestionBlock, QuestionNames, pa.Table]:
    """A block, its names, and the roster of who gave how many of its answers."""
    answers = join_parcels(inbox.pop("answers"))
    question_ids, question = encode_sorted(answers["question_id"])
    participant_ids, participant = encode_sorted(answers["participant_id"])
    if layout.classes:
        choices = pa.array(layout.classes)
        choice = positions(answers["choice"], choices)
    else:
        choices, choice = encode_sorted(answers["choice"])
    sheet = _Sheet(join_parcels(inbox["questions"]), question_ids, choices)
    cell_question, cell_choice, cell = _cells(question, choice, len(choices), sheet.offered() if layout.dense else None)
    widths = np.bincount(cell_question)
    cell_slot = np.arange(len(cell_question)) - starts(widths)[cell_question]
    key_slot = np.full(len(question_ids), NO_KEY, np.int16)
    is_key = cell_choice == sheet.keys()[cell_question]
    key_slot[cell_question[is_key]] = cell_slot[is_key]

    by_width = np.argsort(widths, kind="stable")
    cell_choice = cell_choice[np.argsort(widths[cell_question], kind="stable")]
    home = home_of(participant_ids, layout.blocks)
    by_home = np.argsort(home, kind="stable")
    sureness = answers["sureness"].to_numpy() if layout.has_confidence else SUREST // 2
    # SciPy's conversion is a counting sort, and quicker than any argsort.
    matrix = sparse.csr_array(
        (cell_slot.astype(np.int32)[cell] << 8 | sureness, (ranks(by_width)[question], ranks(by_home)[participant]))
    )
    matrix.sort_indices()
    block = Block(
        answer_starts=matrix.indptr.astype(np.int64),
        cell_starts=starts(widths[by_width]),
        participant=matrix.indices.astype(np.int32, copy=False),
        slot=(matrix.data >> 8).astype(np.uint8 if widths.max() <= 255 else np.uint16),
        sureness=(matrix.data & 255).astype(np.uint8),
        cell_class=cell_choice.astype(np.int16) if layout.classes else np.full(len(cell_choice), -1, np.int16),
        level=sheet.numbers("level", 0)[by_width],
        topic=sheet.numbers("topic", 0)[by_width],
        key_slot=key_slot[by_width],
        participants=len(participant_ids),
    )
    packed = QuestionBlock(
        block, sheet.numbers("fold", NO_FOLD)[by_width], starts(np.bincount(home, minlength=layout.blocks))
    )
    roster = pa.table({"participant_id": participant_ids, "answers": np.bincount(participant)}).take(by_home)
    names = QuestionNames(question_ids.take(by_width), Coded(choices, cell_choice).to_arrow())
    return packed, names, roster


def pack_participants(inbox: Inbox, layout: Layout) -> tuple[ParticipantBlock, pa.Array]:
    """A participant block and its ids, from the question blocks' rosters."""
    rosters = join_parcels(inbox["roster"])
    ids, row = encode_sorted(rosters["participant_id"])
    ends = np.cumsum([roster.num_rows for roster in inbox["roster"].values()])
    people = People(
        answers=np.bincount(row, rosters["answers"].to_numpy()).astype(np.int64),
        memberships=_memberships(join_parcels(inbox["memberships"]), ids, layout.groups),
    )
    routes = dict(zip(inbox["roster"], np.split(row, ends[:-1]), strict=True))
    return ParticipantBlock(people, routes, _published(join_parcels(inbox["published"]), ids)), ids


class _Sheet:
    """What is known of a block's questions, in their order."""

    def __init__(self, rows: pa.Table | None, question_ids: pa.Array, choices: pa.Array) -> None:
        self.rows = None if rows is None else rows.take(np.argsort(positions(rows["question_id"], question_ids)))
        self.questions = len(question_ids)
        self.choices = choices

    def numbers(self, name: str, missing: int, dtype: type = np.int16) -> Array:
        if self.rows is None:
            return np.full(self.questions, missing, dtype)
        return self.rows[name].cast(pa.from_numpy_dtype(dtype)).fill_null(missing).to_numpy()

    def keys(self) -> Array:
        return self.numbers("key", NO_KEY) if self.rows is None else positions(self.rows["key"], self.choices)

    def offered(self) -> Array:
        bits = self.numbers("offered", -1, np.int64)
        return (bits[:, None] >> np.arange(len(self.choices)) & 1).astype(bool)


def _cells(question: Array, choice: Array, choices: int, offered: Array | None) -> tuple[Array, Array, Array]:
    """Each cell's question and choice, and each answer's cell."""
    assert choice.min() >= 0, "an answer is not among the log's choices"
    pair = question.astype(np.int64) * choices + choice
    if offered is None:
        pairs, cell = np.unique(pair, return_inverse=True)
        return pairs // choices, pairs % choices, cell
    assert offered.ravel()[pair].all(), "an answer is not on offer, and would count for its neighbour"
    pairs = np.flatnonzero(offered)
    return pairs // choices, pairs % choices, (np.cumsum(offered, dtype=np.int32) - 1)[pair]


def _memberships(rows: pa.Table | None, ids: pa.Array, groups: int) -> Any:
    if rows is None:
        return sparse.csr_array((len(ids), groups), dtype=np.float32)
    row = positions(rows["participant_id"], ids)
    answered = row >= 0
    weight, group = rows["weight"].to_numpy()[answered], rows["group"].to_numpy()[answered]
    return sparse.csr_array((weight, (row[answered], group)), shape=(len(ids), groups), dtype=np.float32)


def _published(rows: pa.Table | None, ids: pa.Array) -> dict[tuple[str, int | None], tuple[Array, Array]]:
    if rows is None:
        return {}
    row = positions(rows["participant_id"], ids)
    methods, method = encode(rows["method"])
    fold = rows["fold"].fill_null(NO_FOLD).to_numpy()
    published = {}
    for index, hidden in np.unique(np.column_stack([method, fold])[row >= 0], axis=0).tolist():
        chosen = np.flatnonzero((method == index) & (fold == hidden) & (row >= 0))
        weights = pc.list_flatten(rows["parameters"].take(chosen)).to_numpy().reshape(len(chosen), -1)
        published[methods[index].as_py(), None if hidden == NO_FOLD else hidden] = row[chosen], weights
    return published
