"""`auto`: `expert`, unless participants lean toward labels of their own, which calls for confusion matrices."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdqa_spark.engine.block import Array, Block, Facts, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums
from crowdqa_spark.methods.ds import MAX_CLASSES, DawidSkene, Labels
from crowdqa_spark.methods.expert import Expert

MODELS: dict[str, Model] = {"expert": Expert(), "labelling": DawidSkene()}
MOST_ENTRIES = 2e9


@dataclass(frozen=True)
class Auto(Model):
    learns_from_keys = True
    tolerance = Expert.tolerance

    def start(self, facts: Facts) -> Shared:
        open_choice = 2 <= facts.classes <= MAX_CLASSES
        shared = {
            "round": np.array(0),
            "classes": np.array(facts.classes * open_choice),
            "labelling": np.array(False),
            "lean": np.zeros(2),
        }
        shared |= _within("expert", Expert().start(facts))
        return shared | _within("labelling", MODELS["labelling"].start(facts)) if open_choice else shared

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        model, own = _chosen(shared)
        classes = int(shared["classes"])
        if classes and shared["round"] == 1 and evidence is not None:
            step = model.participant_step(people, evidence[:, : -classes - 1], state, own)
            residual, noise = evidence[:, -classes - 1 : -1].astype(float), evidence[:, -1].astype(float)
            n = people.answers
            w = 1 / (n + 10)
            lean = np.array(
                [
                    w @ ((residual**2).sum(axis=1) - noise),
                    w @ (noise * (n - 1)),
                    2 * (w * noise) ** 2 @ (1 - 1 / n) / (classes - 1),
                ]
            )
            return replace(step, sums={**step.sums, "lean": lean})
        fresh = shared["labelling"] and shared["round"] == 2
        return model.participant_step(people, None if fresh else evidence, None if fresh else state, own)

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        model, own = _chosen(shared)
        step = model.question_step(block, weights, None if shared["labelling"] and shared["round"] == 2 else state, own)
        classes = int(shared["classes"])
        if classes and shared["round"] == 0:
            labels = Labels(replace(block, key_slot=np.full(block.questions, -1)), classes)
            shares = labels.shares()
            counts = labels.counts(shares).reshape(-1, classes, classes)
            noise = np.bincount(block.participant, np.repeat(1 - (shares**2).sum(axis=0), block.votes))
            evidence = np.column_stack(
                [step.evidence, counts.sum(axis=2) - counts.sum(axis=1), noise.astype(np.float32)]
            )
            return replace(step, evidence=evidence)
        return step

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        model, own = _chosen(shared)
        pooled = shared | _within(_name(shared), model.pool(own, sums)) | {"round": shared["round"] + 1}
        if "lean" in sums:
            excess, pairs, variance = sums["lean"]
            pooled["lean"] = np.array([excess / (pairs + 1e-9), np.sqrt(variance) / (pairs + 1e-9)])
        if shared["round"] == 1:
            pooled["labelling"] = np.array(pooled["lean"][0] - 3 * pooled["lean"][1] > 0.01)
        return pooled

    def may_stop(self, shared: Shared) -> bool:
        return bool(shared["round"] > (3 if shared["labelling"] else 1))

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        model, own = _chosen(_as_published(shared))
        return model.describe(people, step, own)

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        model, own = _chosen(_as_published(shared))
        return model.newcomer_weights(people, own)

    def score(self, block: Block, weights: Array, shared: Shared) -> Array:
        model, own = _chosen(_as_published(shared))
        return model.score(block, weights, own)

    def explain(self, shared: Shared) -> str:
        return f"Chose {_name(_as_published(shared))}: participants' lean toward labels of their own is {shared['lean'][0]:.3f}."


def _as_published(shared: Shared) -> Shared:
    return {**shared, "labelling": shared["labelling"] & (shared["round"] > 2)}


def _name(shared: Shared) -> str:
    return "labelling" if shared["labelling"] else "expert"


def _chosen(shared: Shared) -> tuple[Model, Shared]:
    prefix = _name(shared) + "."
    return MODELS[_name(shared)], {k.removeprefix(prefix): v for k, v in shared.items() if k.startswith(prefix)}


def _within(name: str, shared: Shared) -> Shared:
    return {f"{name}.{key}": value for key, value in shared.items()}
