"""`auto`: `expert`, unless the log calls for confusion matrices, which `hedged` provides.

Two kinds of log do, if their questions share their classes and the matrices fit in memory:

    participants lean toward labels of their own    rounds 0 and 1 are `expert`'s, and measure the lean on the side
    very many questions have few answers each       round 0 only counts votes and participants

The chosen model then opens its own fit in the next round.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdqa_spark.engine.block import Array, Block, Facts, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods import lean
from crowdqa_spark.methods.ds import MAX_CLASSES, vote_shares
from crowdqa_spark.methods.expert import Expert
from crowdqa_spark.methods.hedged import HedgedDawidSkene, doubt
from crowdqa_spark.methods.labels import Labels

MODELS: dict[str, Model] = {"expert": Expert(), "ds": HedgedDawidSkene()}
CLEAR_LEAN = 0.01  # a large quiz shows some lean too, since its right answers are not spread evenly over the choices
STANDARD_ERRORS = 3
MOST_ENTRIES = 100_000_000  # of all confusion matrices together
# `expert` pays by the question, and has little to gain from a handful of answers.
MANY_QUESTIONS, FEW_VOTES = 300_000, 6
# A small log's rounds cost next to nothing, so it goes on until the slow drifts have settled too.
SMALL_LOG, FINE_TOLERANCE = 1_000_000, 2e-4


@dataclass(frozen=True)
class Auto(Model):
    """`shared` holds each model's own values under its name, as in `expert.spread`."""

    learns_from_keys = True
    tolerance = 2e-3

    def start(self, facts: Facts) -> Shared:
        classes = facts.classes if 2 <= facts.classes <= MAX_CLASSES else 0
        votes = facts.answers / facts.questions
        values = {
            "round": 0,
            "opens_at": 0,  # the round that is the chosen model's round 0
            "chose_ds": False,
            "classes": classes,
            "votes": votes,
            "thin": classes > 0 and facts.questions >= MANY_QUESTIONS and votes < FEW_VOTES,
            "small": facts.answers < SMALL_LOG,
            "change": 0.0,
        }
        shared = {name: np.array(value) for name, value in values.items()}
        for name in MODELS if classes else ["expert"]:
            shared |= _named(name, MODELS[name].start(facts))
        return shared

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        model, own = _own(_chosen(shared), shared)
        sums = {"participants": np.array(len(people.answers))}
        if evidence is None or _opening(shared):
            evidence = state = None
        elif shared["round"] == 1 and shared["classes"]:
            evidence, residuals = np.hsplit(evidence, [-1 - int(shared["classes"])])
            sums["lean"] = lean.partial_sums(people.answers, residuals)
        step = model.participant_step(people, evidence, state, own)
        return replace(step, sums=step.sums | sums)

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        """The state is the model's own and, on a small log, the last scores."""
        labels = Labels(block, int(shared["classes"])) if shared["round"] == 0 and shared["classes"] else None
        if labels and shared["thin"]:
            return QuestionStep(labels.to_cells(vote_shares(labels)), np.zeros((block.participants, 0), np.float32))
        model, own = _own(_chosen(shared), shared)
        own_state, before = (None, 0) if _opening(shared) else state
        step = model.question_step(block, weights, own_state, own)
        evidence = np.hstack([step.evidence, lean.residuals(labels)]) if labels else step.evidence
        if not shared["small"]:
            return QuestionStep(step.scores, evidence, (step.state, None), step.sums)
        moved = np.array([np.abs(step.scores - before).sum(dtype=float) / 2, block.questions])
        return QuestionStep(step.scores, evidence, (step.state, step.scores), step.sums | {"moved": moved})

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        has_room = sums["participants"] * shared["classes"] ** 2 <= MOST_ENTRIES
        pooled = shared | {"round": np.array(shared["round"] + 1), "has_room": np.array(has_room)}
        if shared["thin"] and shared["round"] == 0:
            return pooled | {"opens_at": pooled["round"], "chose_ds": pooled["has_room"]}
        model, own = _own(_chosen(shared), shared)
        pooled |= _named(_chosen(shared), model.pool(own, sums))
        if "moved" in sums:
            pooled["change"] = np.array(sums["moved"][0] / sums["moved"][1])
        if "lean" in sums:
            size, error = pooled["lean"] = lean.estimate(sums["lean"])
            if has_room and size - STANDARD_ERRORS * error > CLEAR_LEAN:
                pooled |= {"opens_at": pooled["round"], "chose_ds": np.array(True)}
        return pooled

    def may_stop(self, shared: Shared) -> bool:
        # The last change must lie between two rounds of the chosen model.
        return bool(shared["round"] > shared["opens_at"] + 1 and shared["change"] < FINE_TOLERANCE)

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        model, own = _own(_fitted(shared), shared)
        return model.describe(people, step, own)

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        model, own = _own(_fitted(shared), shared)
        return model.newcomer_weights(people, own)

    def score(self, block: Block, weights: Array, shared: Shared) -> Array:
        model, own = _own(_fitted(shared), shared)
        return model.score(block, weights, own)

    def explain(self, shared: Shared) -> str:
        name = _fitted(shared)
        sentence = f"Chose {name}, because {_reason(shared)}."
        if name == "ds" and doubt(_own(name, shared)[1]):
            sentence += (
                " It is hedged by a weighted vote, because right answers bunch on questions"
                f" {shared['ds.dispersion']:.2f} times as much as independent ones would."
            )
        return sentence


def _reason(shared: Shared) -> str:
    if not shared["classes"]:
        return f"the questions do not share between 2 and {MAX_CLASSES} choices, as confusion matrices need"
    if not shared["has_room"]:
        return f"the participants' confusion matrices would have over {MOST_ENTRIES:,} entries"
    if shared["thin"]:
        return f"{shared['votes']:.1f} answers a question are too few to repay modelling each of so many questions"
    if _opening(shared):
        return "the fit ran out of rounds before ds could start"
    size, error = shared["lean"]
    figure = f"lean {size:.3f}, where {CLEAR_LEAN + STANDARD_ERRORS * error:.3f} or more counts as clear"
    if shared["chose_ds"]:
        return f"participants lean toward labels of their own, as in labelling ({figure})"
    return f"participants show no clear lean toward labels of their own, as on a quiz ({figure})"


def _opening(shared: Shared) -> bool:
    return bool(shared["round"] == shared["opens_at"])


def _chosen(shared: Shared) -> str:
    return "ds" if shared["chose_ds"] else "expert"


def _fitted(shared: Shared) -> str:
    """The model that made the last weights, which is not the chosen one if the rounds ran out at the switch."""
    return "expert" if _opening(shared) else _chosen(shared)


def _own(name: str, shared: Shared) -> tuple[Model, Shared]:
    prefix = f"{name}."
    return MODELS[name], {key.removeprefix(prefix): value for key, value in shared.items() if key.startswith(prefix)}


def _named(name: str, own: Shared) -> Shared:
    return {f"{name}.{key}": value for key, value in own.items()}
