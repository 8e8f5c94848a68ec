"""`auto`: `expert`, unless the log calls for confusion matrices, which `hedged` provides.

It does where participants lean toward labels of their own, the questions share their classes, and the matrices fit in
memory. Rounds 0 and 1 are `expert`'s, and measure the lean on the side. `ds` would open its own fit in round 2.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdqa_spark.engine.block import Array, Block, Facts, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods import lean
from crowdqa_spark.methods.ds import MAX_CLASSES
from crowdqa_spark.methods.expert import Expert
from crowdqa_spark.methods.hedged import HedgedDawidSkene, doubt
from crowdqa_spark.methods.labels import Labels

MODELS: dict[str, Model] = {"expert": Expert(), "ds": HedgedDawidSkene()}
CLEAR_LEAN = 0.01  # a large quiz shows some lean too, since its right answers are not spread evenly over the choices
STANDARD_ERRORS = 3
MOST_ENTRIES = 100_000_000  # of all confusion matrices together
# A small log's rounds cost next to nothing, so it goes on until the slow drifts have settled too.
SMALL_LOG, FINE_TOLERANCE = 1_000_000, 2e-4


@dataclass(frozen=True)
class Auto(Model):
    """`shared` holds each model's own values under its name, as in `expert.spread`."""

    learns_from_keys = True
    tolerance = 6e-3

    def tolerance_for(self, facts: Facts) -> float:
        return FINE_TOLERANCE if facts.answers < SMALL_LOG else self.tolerance

    def start(self, facts: Facts) -> Shared:
        classes = facts.classes if 2 <= facts.classes <= MAX_CLASSES else 0
        values = {
            "round": 0,
            "opens_at": 0,  # the round that is the chosen model's round 0
            "chose_ds": False,
            "classes": classes,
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
        model, own = _own(_chosen(shared), shared)
        step = model.question_step(block, weights, None if _opening(shared) else state, own)
        if shared["round"] > 0 or not shared["classes"]:
            return step
        residuals = lean.residuals(Labels(block, int(shared["classes"])))
        return replace(step, evidence=np.hstack([step.evidence, residuals]))

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        has_room = sums["participants"] * shared["classes"] ** 2 <= MOST_ENTRIES
        pooled = shared | {"round": np.array(shared["round"] + 1), "has_room": np.array(has_room)}
        model, own = _own(_chosen(shared), shared)
        pooled |= _named(_chosen(shared), model.pool(own, sums))
        if "lean" in sums:
            size, error = pooled["lean"] = lean.estimate(sums["lean"])
            if has_room and size - STANDARD_ERRORS * error > CLEAR_LEAN:
                pooled |= {"opens_at": pooled["round"], "chose_ds": np.array(True)}
        return pooled

    def may_stop(self, shared: Shared) -> bool:
        # The last change must lie between two rounds of the chosen model.
        return bool(shared["round"] > shared["opens_at"] + 1)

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
