"""Finished fits, kept so that new answers can be scored with no refit."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.model import Model
from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.checked import Checked
from crowdqa_spark.inputs.choices import MOST_CLASSES, by_comparable, comparable, typed
from crowdqa_spark.methods.replay import Replay


@dataclass(frozen=True)
class Vocabulary:
    """What the numbers in a fit stand for."""

    classes: list[Any]
    dense: bool  # whether a question has a cell for every class that it offers, given or not
    levels: list[Any]
    topics: list[Any]
    groups: list[tuple[str, str]]  # rule and group


@dataclass(frozen=True)
class Trained:
    vocabulary: Vocabulary
    shared: list[dict[str, Any]]  # one entry a fit: its method, hidden fold and shared values
    weights: DataFrame  # method, fold, participant_id, parameters
    taught: DataFrame  # question_id and fold, where the key was used: such a question is scored by its fold's fit

    @classmethod
    def of(cls, fits: list[Fit], vocabulary: Vocabulary, weights: DataFrame, taught: DataFrame) -> Trained:
        shared = [
            {
                "method": fit.method,
                "fold": fit.hidden_fold,
                "values": {name: np.asarray(value).tolist() for name, value in fit.shared.items()},
            }
            for fit in fits
        ]
        return cls(vocabulary, shared, weights, taught)

    @classmethod
    def from_json(cls, saved: dict[str, Any], weights: DataFrame, taught: DataFrame) -> Trained:
        vocabulary = Vocabulary(**saved["vocabulary"])
        groups = [(rule, group) for rule, group in vocabulary.groups]
        return cls(replace(vocabulary, groups=groups), saved["fits"], weights, taught)

    def to_json(self) -> dict[str, Any]:
        return {"vocabulary": asdict(self.vocabulary), "fits": self.shared}

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(fit["method"] for fit in self.shared))

    def replays(self, models: dict[str, Model]) -> list[Fit]:
        return [
            Fit(
                saved["method"],
                Replay(models[saved["method"]], len(self.vocabulary.groups)),
                {name: np.array(value) for name, value in saved["values"].items()},
                max_rounds=0,
                tolerance=0,
                hidden_fold=saved["fold"],
            )
            for saved in self.shared
            if saved["method"] in models
        ]

    def vocabulary_for(self, checked: Checked, groups: list[tuple[str, str]], class_users: list[str]) -> Vocabulary:
        """The fit's numbering in the new log's spelling, followed by what only the new log has."""
        known, classes, kind = self.vocabulary, checked.classes, checked.answers.schema["choice"].dataType
        spelling = by_comparable(classes)
        merged = [spelling.pop(comparable(c), typed(str(c), kind)) for c in known.classes]
        if known.classes and class_users and (spelling or not classes or None in merged):
            raise Refusal(
                f"The published weights of {class_users[0]} are for the choices {known.classes}, and the new answers "
                f"have others{f', such as {next(iter(spelling.values()))!r}' if spelling else ''}.\n"
                "Run without --weights-from, or use the weights of expert or pm."
            )
        merged = [*(choice for choice in merged if choice is not None), *spelling.values()]
        shared = bool(known.classes and classes) and len(merged) <= MOST_CLASSES
        return replace(
            known,
            classes=merged if shared else [],
            dense=known.dense and shared,
            groups=[*known.groups, *(group for group in groups if group not in known.groups)],
        )
