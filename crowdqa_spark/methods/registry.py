"""Every method by name, and what each needs."""

from collections.abc import Sequence
from typing import NamedTuple

from crowdqa_spark.errors import Refusal, nearest
from crowdqa_spark.methods import search, votes
from crowdqa_spark.methods.auto import Auto
from crowdqa_spark.methods.ds import MAX_CLASSES, DawidSkene
from crowdqa_spark.methods.expert import Expert
from crowdqa_spark.methods.method import Context, Fitted, Majority, Method, Vote
from crowdqa_spark.methods.pm import ParticipantMine
from crowdqa_spark.methods.targeted import Targeted
from crowdqa_spark.methods.trained import Trained
from crowdqa_spark.settings import Settings

DEFAULT = ("auto", "mv")
ALL = "all"


class Choice(NamedTuple):
    methods: list[str]
    skipped: dict[str, str]  # why each other one that was asked for is left out


def _confidence(context: Context) -> str | None:
    problem = context.checked.rows.confidence_problem
    return problem and f"needs confidence. {problem}"


def _few_classes(context: Context) -> str | None:
    if context.checked.classes:
        return None
    return f"takes at most {MAX_CLASSES} different choices, and {context.checked.name} has more. Use auto or expert."


def _groups(context: Context) -> str | None:
    return None if context.memberships else "needs groups. Give --installs and --apps, or --groups."


def _keys(context: Context) -> str | None:
    if context.checked.answered_keys:
        return None
    return "learns which groups to trust from keys, and there are none. Give --questions with a correct_choice column."


def _dawid_skene(settings: Settings) -> DawidSkene:
    return DawidSkene() if settings.ds.smoothing is None else DawidSkene(settings.ds.smoothing)


METHODS: dict[str, Method] = {
    "auto": Fitted(lambda _: Auto(), uses_classes=True),
    "mv": Majority(),
    "co": Vote(votes.certain_only, (_confidence,)),
    "cw": Vote(votes.confidence_weighted, (_confidence,)),
    "hybrid": Vote(votes.hybrid, (_confidence,)),
    "pm": Fitted(lambda settings: ParticipantMine(rule=settings.pm.rule)),
    "cm": Fitted(lambda settings: ParticipantMine(use_confidence=True, rule=settings.pm.rule), (_confidence,)),
    "ds": Fitted(_dawid_skene, (_few_classes,), uses_classes=True),
    "expert": Fitted(lambda _: Expert()),
    "targeted": Fitted(lambda _: Targeted(), (_keys, _groups)),
    "search": Vote(search.tally, (search.need,)),
}


def check_names(names: Sequence[str]) -> None:
    for name in names:
        if "," in name:
            raise Refusal(
                f"There is no method {name!r}. Give each apart: --method mv --method pm, or a list in Python."
            )
        if name not in (*METHODS, ALL):
            known = ", ".join((*METHODS, ALL))
            raise Refusal(f"There is no method {name!r}. Did you mean {nearest(name, METHODS)!r}?\nMethods: {known}.")


def choose(names: Sequence[str], context: Context, trained: Trained | None = None) -> Choice:
    """With `trained`, fitted methods score by its weights."""
    published = trained.methods if trained else None
    wanted = names or ([*published, "mv"] if published else DEFAULT)
    chosen, skipped = [], {}
    for name, method in METHODS.items():
        if name in wanted or ALL in wanted:
            needs = [need for need in method.needs if published is None or need is not _keys]
            lack = next(filter(None, (need(context) for need in needs)), None)
            if published is not None and isinstance(method, Fitted) and name not in published:
                lack = f"has no weights in the run of --weights-from, which has: {', '.join(published)}."
            if lack and name in names:
                raise Refusal(f"Method {name} {lack}")
            if lack:
                skipped[name] = lack
            else:
                chosen.append(name)
    return Choice(chosen, skipped)
