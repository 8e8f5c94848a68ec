"""The one definition of every setting. The file, `--set`, the Python API and the reference page all come from it."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self, get_args, get_origin
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from crowdqa_spark.errors import Refusal, nearest


def _split_list(value: Any) -> Any:
    """Shells eat quotes, so `[low,high]` arrives as one piece of text."""
    return [item.strip() for item in value.strip("[]").split(",")] if isinstance(value, str) else value


Listed = BeforeValidator(_split_list)
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
ByConfidence = Annotated[tuple[Positive, Positive, Positive], Listed]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Table(Section):
    encoding: str = Field(default="utf-8", description="The encoding of text files.")
    delimiter: str | None = Field(default=None, description="The separator in CSV files. Unset: told from the header.")
    columns: dict[str, str] = Field(
        default={}, description="Your name for a column, as in `columns.question_id = 'item'`."
    )


class Answers(Table):
    format: Literal["long", "wide", "survey", "mturk", "toloka", "label_studio", "millionaire"] | None = Field(
        default=None,
        description="The layout. Unset: `mturk`, `toloka` or `label_studio` by their columns, otherwise `long`.",
    )
    confidence_order: Annotated[list[str], Listed, Field(min_length=2)] | None = Field(
        default=None, description="The confidence values from least to most sure. For a continuous scale, its two ends."
    )


class Questions(Table):
    format: Literal["long", "millionaire"] | None = Field(
        default=None,
        description="The layout. Unset: `millionaire` for a CSV file beside such answers, otherwise `long`.",
    )


class Groups(Table):
    significant_above: int = Field(
        default=5, ge=0, description="`significant` members have more apps of a category than this."
    )


class Window(Section):
    as_of: date | None = Field(
        default=None, description="Count what happened up to the end of this day. Also `--as-of`."
    )
    days: int | None = Field(
        default=None, ge=1, description="Count only the answers of this many days, the last included."
    )
    timezone: ZoneInfo = Field(
        default=ZoneInfo("UTC"), description="Where days end, and the zone of times that name none."
    )

    @model_validator(mode="after")
    def _pin_today(self) -> Self:
        """The clock is read once, so that a run across midnight has one window."""
        if self.days and not self.as_of:
            object.__setattr__(self, "as_of", datetime.now(self.timezone).date())  # the model is frozen
        return self


class Fit(Section):
    max_rounds: int = Field(default=100, ge=1, description="The most rounds of a fit.")
    tolerance: float | None = Field(
        default=None, ge=0, description="Stop once a round changes less. 0 runs every round. Unset: the method's own."
    )
    learn_from_keys: bool = Field(
        default=True, description="Let `ds`, `expert` and `auto` learn from other questions' keys."
    )
    folds: int | None = Field(
        default=None, ge=2, le=40, description="Folds for learning from keys. Unset: by the log's size."
    )


class Engine(Section):
    blocks: int | None = Field(default=None, ge=1, le=2000, description="Question blocks. Unset: by the log's size.")
    checkpoint_dir: str | None = Field(
        default=None, description="A folder that all executors reach, for a run's scratch data. Unset: inside `--out`."
    )


class Cw(Section):
    weights: ByConfidence = Field(
        default=(1, 2, 3), description="Vote weights for `no idea`, `guessing` and `certain`."
    )


class Hybrid(Section):
    lead: Positive = Field(
        default=0.5, description="The lead, in standard errors, that makes the `certain` vote clear."
    )


class Pm(Section):
    rule: Literal["catd", "crh"] = Field(default="catd", description="How `pm` and `cm` turn a loss into a weight.")


class Ds(Section):
    smoothing: float | None = Field(
        default=None, ge=0, description="Pseudo-counts toward the crowd's confusion matrix. 0 is plain Dawid-Skene."
    )


class Search(Section):
    rule: Literal["hits", "association"] = Field(
        default="hits", description="Score by hits for question and choice, or by those over the choice's own hits."
    )


class Leaderboard(Section):
    gain: ByConfidence = Field(
        default=(1, 2, 3), description="Points for a right `no idea`, `guessing` and `certain` answer."
    )
    loss: Annotated[tuple[float, float, float], Listed] = Field(
        default=(0, 1, 2), description="Points lost for a wrong one."
    )


class Statistics(Section):
    enabled: bool = Field(default=True, description="Publish the log's statistics and the leaderboard.")
    whom_to_ask: bool = Field(default=True, description="Publish `participants_to_ask`.")


class Review(Section):
    least_sure: int = Field(default=1000, ge=1, description="How many of the least sure questions to list.")
    suspect_score: float = Field(
        default=0.9, gt=0, le=1, description="A verdict this sure makes a differing key suspect."
    )


class Gates(Section):
    max_malformed_share: float = Field(
        default=0.05, ge=0, le=1, description="Refuse a log with more malformed rows than this."
    )
    min_size_ratio: float = Field(
        default=0.5,
        ge=0,
        description="Refuse a log below this share of the last run's, with the same inputs and window.",
    )


class Retention(Section):
    keep_runs: int | None = Field(
        default=None, ge=1, description="Remove all but this many newest runs. Unset: keep all."
    )


class Settings(Section):
    answers: Answers = Answers()
    questions: Questions = Questions()
    installs: Table = Table()
    apps: Table = Table()
    groups: Groups = Groups()
    hits: Table = Table()
    corpus: Table = Table()
    window: Window = Window()
    fit: Fit = Fit()
    engine: Engine = Engine()
    cw: Cw = Cw()
    hybrid: Hybrid = Hybrid()
    pm: Pm = Pm()
    ds: Ds = Ds()
    search: Search = Search()
    leaderboard: Leaderboard = Leaderboard()
    statistics: Statistics = Statistics()
    review: Review = Review()
    gates: Gates = Gates()
    retention: Retention = Retention()


def definitions() -> dict[str, FieldInfo]:
    return {
        f"{section}.{name}": field
        for section, values in Settings()
        for name, field in type(values).model_fields.items()
    }


def reference() -> str:
    """Every setting as a Markdown table. Those that all input tables share stand once, as `<table>`."""
    lines = {"| Setting | Default | Meaning |": None, "|---|---|---|": None}
    defaults = Settings().model_dump(mode="json")
    for key, field in definitions().items():
        section, name = key.split(".")
        default = defaults[section][name]
        literals = [part for part in (field.annotation, *get_args(field.annotation)) if get_origin(part) is Literal]
        options = "".join(f" One of `{'`, `'.join(get_args(literal))}`." for literal in literals)
        shown = "" if default in (None, {}) else f"`{json.dumps(default)}`"
        owner = "<table>" if name in Table.model_fields else section
        lines[f"| `{owner}.{name}` | {shown} | {field.description}{options} |"] = None
    return "\n".join(lines)


def make_settings(*layers: Mapping[str, Any] | None) -> Settings:
    """Settings from mappings with dotted or nested keys. Later layers win."""
    known = definitions()
    sections: dict[str, dict[str, Any]] = {}
    for key, value in (item for layer in layers for item in _flatten(layer or {})):
        section, _, name = key.partition(".")
        if name.startswith("columns.") and f"{section}.columns" in known:
            sections.setdefault(section, {}).setdefault("columns", {})[name.removeprefix("columns.")] = value
        elif key in known:
            sections.setdefault(section, {})[name] = value
        else:
            raise Refusal(f"There is no setting {key!r}. Did you mean {nearest(key, known)!r}?")
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        problems = [
            f"Setting {'.'.join(map(str, e['loc'][:2]))} is {e['input']!r}: "
            + ("write the date as YYYY-MM-DD." if e["type"].startswith("date") else f"{e['msg']}.")
            for e in error.errors()
        ]
        raise Refusal("\n".join(problems)) from None


def parse_assignment(assignment: str) -> dict[str, Any]:
    """`KEY=VALUE`. The value stays text, for its setting's type to read, unless it is a TOML list or quoted."""
    key, equals, value = (part.strip(" ") for part in assignment.partition("="))
    if not equals:
        raise Refusal(f"--set {assignment}: write it as KEY=VALUE, such as fit.max_rounds=50.")
    try:
        return {key: tomllib.loads(f"value = {value}")["value"] if value.startswith(("[", '"', "'")) else value}
    except tomllib.TOMLDecodeError:
        return {key: value}


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
