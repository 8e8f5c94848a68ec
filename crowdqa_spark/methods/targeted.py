"""`targeted`: trust the groups that knew such questions before. The second paper's own algorithm is not available.

1. Record. On keyed questions, regress "this answer is right" on the answerer's memberships, both taken relative to the
   question's mean. One regression for all groups credits what they share only once. Each level and each topic adds its
   own correction, and every effect is shrunk to 0, the crowd, unless it stands clear of its noise.
2. Evidence. That gives each answer an edge d over the others on its question. Were z the truth, its share s of the
   votes would come from people with an edge: the log likelihood ratio is (Σ_{answers z} d − Σ d²/2) / (s·(1 − s)).
3. Verdict. score ∝ s^a · exp(b · evidence), with a and b learned from the keys. With no evidence the crowd decides.
"""

from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from crowdqa_spark.engine.block import NO_KEY, Array, Block, Facts, People
from crowdqa_spark.engine.model import ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.groups.votes import CHUNK_ANSWERS, ByMembership

RECORDING, BLENDING, SCORING, DONE = range(4)
CLEAR_OF_NOISE = 2.0  # standard errors
EFFECT_SPREAD = 0.2  # the prior spread of a group's effect on accuracy
# The pairs (a, b) that are tried. Their likelihoods come from one pass, where Newton's method would take several.
BLENDS = np.array(list(product([0.5, 1, 1.5, 2, 3, 4.5], [0, 0.25, 0.5, 0.75, 1, 1.5, 2])))


class Targeted(ByMembership):
    needs_keys = True
    tolerance = np.inf  # its rounds are fixed steps, not an iteration

    def start(self, facts: Facts) -> Shared:
        return {
            "step": np.array(RECORDING),
            "levels": np.array(facts.levels),
            "overall": np.zeros(facts.groups),
            "by_segment": np.zeros((facts.levels + facts.topics + 2, facts.groups)),
            "blend": np.ones(2),
        }

    def question_step(self, block: Block, weights: Any, state: Any, shared: Shared) -> QuestionStep:
        if shared["step"] == RECORDING:
            terms, sums = _terms(block, np.zeros(len(block.slot))), _record(block, weights, shared)
        else:
            terms = _terms(block, _edges(block, weights, shared)) if state is None else state
            sums = {"fit": _fit_of_blends(block, terms)} if shared["step"] == BLENDING else {}
        scores = np.exp(_log_softmax(block, shared["blend"] @ terms))
        return QuestionStep(
            scores, np.zeros((block.participants, 0)), None if shared["step"] == RECORDING else terms, sums
        )

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        learned = {}
        if shared["step"] == RECORDING:
            learned = _effects(sums)
        elif shared["step"] == BLENDING:
            learned = {"blend": softmax(sums["fit"]) @ BLENDS}
        return {**shared, **learned, "step": np.minimum(shared["step"] + 1, DONE)}

    def may_stop(self, shared: Shared) -> bool:
        return bool(shared["step"] == DONE)

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        return {"weight": np.exp(people.memberships @ shared["overall"])}

    def explain(self, shared: Shared) -> str:
        telling = (shared["overall"] != 0) | (shared["by_segment"] != 0).any(axis=0)
        return f"{telling.sum()} of {len(telling)} groups differ from the crowd, overall or on some level or topic."


def _segments(block: Block, shared: Shared) -> tuple[Array, Array]:
    """Each question's two rows of `by_segment`."""
    topic = np.zeros(block.questions, int) if block.topic is None else block.topic
    return block.level, topic + int(shared["levels"]) + 1


def _record(block: Block, members: Any, shared: Shared) -> Sums:
    """The regression's sums, with everything centred on its question's mean."""
    keyed = block.key_slot != NO_KEY
    question = np.repeat(np.arange(block.questions), block.votes)
    right = (block.slot == block.key_slot[question]).astype(np.float64)
    surprise = right - (np.bincount(question, right) / block.votes)[question]
    members = members.astype(np.float64)
    answered = sparse.csr_array(
        (keyed[question].astype(np.float64), block.participant, block.answer_starts),
        (block.questions, block.participants),
    )
    overlap = (members.T @ members.multiply(answered.sum(axis=0)[:, None])).toarray()
    for chunk in block.chunks(CHUNK_ANSWERS):
        present = (answered[chunk.questions] @ members).toarray()
        overlap -= present.T @ (present / block.votes[chunk.questions, None])
    shape = len(shared["by_segment"]), block.participants
    gains = sum(
        sparse.csr_array((surprise, (row[question], block.participant)), shape) for row in _segments(block, shared)
    )
    freedom = keyed * (block.votes - 1.0)
    return {
        "overlap": overlap,
        "gain": (gains @ members).toarray(),
        "freedom": sum(np.bincount(row, freedom, shape[0]) for row in _segments(block, shared)),
        "squares": surprise @ surprise,
    }


def _effects(sums: Sums) -> Shared:
    # Every answer is in two segments, its level's and its topic's.
    freedom = max(sums["freedom"].sum() / 2, 1)
    noise = max(sums["squares"] / freedom, 1e-3)
    values, vectors = np.linalg.eigh(sums["overlap"])

    def solve(share: float, gain: Array) -> Array:
        information = share * values.clip(0)
        inverse = 1 / (information + noise / EFFECT_SPREAD**2)
        effect = vectors @ (inverse * (vectors.T @ gain))
        variance = noise * vectors**2 @ (information * inverse**2)
        return effect * (1 - CLEAR_OF_NOISE**2 * variance / np.maximum(effect**2, 1e-12)).clip(0)

    overall = solve(1, sums["gain"].sum(axis=0) / 2)
    # A segment's answerers are taken to overlap as the whole crowd does.
    by_segment = [
        solve(share, gain - share * sums["overlap"] @ overall) if 0 < share < 1 else np.zeros_like(gain)
        for share, gain in zip(sums["freedom"] / freedom, sums["gain"], strict=True)
    ]
    return {"overall": overall, "by_segment": np.array(by_segment)}


def _edges(block: Block, members: Any, shared: Shared) -> Array:
    """How much likelier each answer is to be right, going by its giver's groups."""
    level, topic = _segments(block, shared)
    edges = (members @ shared["overall"])[block.participant]
    for chunk in block.chunks(CHUNK_ANSWERS):
        effects = shared["by_segment"][level[chunk.questions]] + shared["by_segment"][topic[chunk.questions]]
        listed = members[block.participant[chunk.answers]].tocoo()
        question = np.repeat(np.arange(len(effects)), block.votes[chunk.questions])[listed.row]
        edges[chunk.answers] += np.bincount(listed.row, listed.data * effects[question, listed.col], listed.shape[0])
    return edges


def _terms(block: Block, edges: Array) -> Array:
    """For each cell, the log of its share and its evidence."""
    starts = block.answer_starts[:-1]
    edges = edges - np.repeat(np.add.reduceat(edges, starts) / block.votes, block.votes)
    counts = np.bincount(block.cell, minlength=block.cells)
    share = (counts + 0.5) / np.repeat(block.votes + block.widths / 2 + 0.5, block.widths)
    spread = np.repeat(np.add.reduceat(edges**2, starts), block.widths)
    evidence = (np.bincount(block.cell, edges, block.cells) - spread / 2) / (share * (1 - share))
    return np.array([np.log(share), evidence])


def _fit_of_blends(block: Block, terms: Array) -> Array:
    """The log likelihood of the visible keys under each blend."""
    keys = (block.cell_starts[:-1] + block.key_slot)[block.key_slot != NO_KEY]
    # No single question, whose key may be wrong, can rule a blend out.
    return np.array([_log_softmax(block, blend @ terms)[keys].clip(-8).sum() for blend in BLENDS])


def _log_softmax(block: Block, values: Array) -> Array:
    starts = block.cell_starts[:-1]
    values = values - np.repeat(np.maximum.reduceat(values, starts), block.widths)
    return values - np.repeat(np.log(np.add.reduceat(np.exp(values), starts)), block.widths)
