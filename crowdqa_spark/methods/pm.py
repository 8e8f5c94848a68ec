"""`pm` and `cm`: participant-mine and confidence-mine voting (first paper, sections 4.4 and 4.5).

An answer c to a question with K choices is the vector v = λ·onehot(c) + (1 − λ)/K. For `pm`, λ = 1. For `cm` it is
1/9, 1/3 and 1 from the least to the most sure grade.

    truth    x_q = Σ_p w_p v_qp / Σ_p w_p
    loss     L_p = Σ_q ‖v_qp − x_q‖²
    weight   w_p ∝ χ²_0.025(n_p) / (L_p + 1)     (CATD), or  −log(L_p / Σ L)     (CRH)
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import chdtri

from crowdqa_spark.engine.block import SUREST, Array, Block, People
from crowdqa_spark.engine.model import Model, ParticipantStep, QuestionStep, Shared, Sums

CHUNK_ANSWERS = 50_000
SHARPNESS = 9.0 ** (np.arange(SUREST + 1) / SUREST - 1)  # λ, by sureness
LEAST_LOSS = 1e-9  # keeps the logarithm finite for someone who always agrees with the truth


@dataclass(frozen=True)
class ParticipantMine(Model):
    use_confidence: bool = False
    rule: Literal["catd", "crh"] = "catd"

    change = "largest"

    def participant_step(self, people: People, evidence: Array | None, state: Any, shared: Shared) -> ParticipantStep:
        quantile = _lower_quantile(people.answers) if state is None else state
        if evidence is None:
            weight = np.ones(len(quantile))
        elif self.rule == "catd":
            weight = quantile / (evidence[:, 0] + 1)
        else:
            weight = np.log(shared["loss"] / np.maximum(evidence[:, 0], LEAST_LOSS)).clip(LEAST_LOSS)
        sums = {"weight": np.array(weight.sum()), "participants": np.array(len(weight))}
        return ParticipantStep(weight[:, None], quantile, sums)

    def question_step(self, block: Block, weights: Array, state: Any, shared: Shared) -> QuestionStep:
        weight_of = np.ascontiguousarray(weights[:, 0])
        truths, losses = np.empty(block.cells), np.zeros(block.participants)
        for chunk in block.chunks(CHUNK_ANSWERS):
            votes, width = block.votes[chunk.questions], chunk.width
            participant = block.participant[chunk.answers].astype(np.intp)
            cell = np.repeat(np.arange(0, len(votes) * width, width), votes) + block.slot[chunk.answers]
            weight = weight_of.take(participant)
            sharpness = SHARPNESS.take(block.sureness[chunk.answers]) if self.use_confidence else 1.0
            sharp = np.bincount(cell, weight * sharpness, len(votes) * width).reshape(-1, width)
            total = np.add.reduceat(weight, np.cumsum(votes) - votes)[:, None]
            # x and v less the uniform 1/K: v becomes λ·(onehot − 1/K), and the distance needs no vector per answer.
            lean = (sharp - sharp.mean(axis=1, keepdims=True)) / total
            spread = np.repeat((lean * lean).sum(axis=1), width)
            own = sharpness * (sharpness * (1 - 1 / width) - 2 * lean.ravel().take(cell))
            np.add.at(losses, participant, own + spread.take(cell))
            truths[chunk.cells] = (lean + 1 / width).ravel().clip(0)
        return QuestionStep(truths, losses.clip(0)[:, None], sums={"loss": np.array(losses.sum())})

    def pool(self, shared: Shared, sums: Sums) -> Shared:
        return {**sums, "loss": np.maximum(sums["loss"], LEAST_LOSS * sums["participants"])}

    def describe(self, people: People, step: ParticipantStep, shared: Shared) -> dict[str, Array]:
        return {"weight": step.weights[:, 0] / shared["weight"]}

    def newcomer_weights(self, people: People, shared: Shared) -> Array:
        """As for one answer with the loss of an even split between two choices."""
        one_answer = People(np.ones_like(people.answers), people.memberships)
        return self.participant_step(one_answer, np.full((len(people.answers), 1), 0.5), None, shared).weights


def _lower_quantile(answers: Array) -> Array:
    distinct, position = np.unique(answers, return_inverse=True)
    return chdtri(distinct, 0.975)[position]
