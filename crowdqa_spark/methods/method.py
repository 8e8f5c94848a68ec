"""What a method is."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pyspark.sql import DataFrame

from crowdqa_spark.engine.model import Model
from crowdqa_spark.groups.memberships import Memberships
from crowdqa_spark.inputs.checked import Checked
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace


@dataclass(frozen=True)
class Context:
    """All that a method may use."""

    checked: Checked
    settings: Settings
    workspace: Workspace
    memberships: Memberships | None = None
    sources: dict[str, Source] = field(default_factory=dict)


# Says what a method lacks and how to supply it, or nothing if it can run.
Need = Callable[[Context], str | None]


@dataclass(frozen=True)
class Vote:
    """A method that is a DataFrame aggregation.

    `tally` gives each question's `choices`, their `weights`, and its `votes`. See `Checked.for_every_question`.
    """

    tally: Callable[[Context], DataFrame]
    needs: tuple[Need, ...] = ()


@dataclass(frozen=True)
class Majority:
    """The plain vote. The engine's blocks count it in passing, which spares Spark a row for each question."""

    needs: tuple[Need, ...] = ()


@dataclass(frozen=True)
class Fitted:
    """A method that runs on the engine."""

    model: Callable[[Settings], Model]
    needs: tuple[Need, ...] = ()
    uses_classes: bool = False  # its weights mean nothing for a choice that the fit never saw


Method = Vote | Majority | Fitted
