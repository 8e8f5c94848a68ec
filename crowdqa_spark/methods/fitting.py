"""Runs all the methods of a run through the engine, in one pass over the log."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.engine import sizing
from crowdqa_spark.engine.block import Facts
from crowdqa_spark.engine.fit import Fit
from crowdqa_spark.engine.model import Model
from crowdqa_spark.engine.packing import Layout
from crowdqa_spark.engine.posted import Posted
from crowdqa_spark.engine.runner import EngineInput, run_fits
from crowdqa_spark.frames import look_up, union_all
from crowdqa_spark.groups.votes import GroupVotes
from crowdqa_spark.inputs import ids
from crowdqa_spark.inputs.choices import comparable, offered_columns
from crowdqa_spark.methods.folds import make_folds
from crowdqa_spark.methods.method import Context, Fitted, Majority, Method, Vote
from crowdqa_spark.methods.trained import Trained, Vocabulary
from crowdqa_spark.progress import log

# Choices that each turn up on fewer questions than this are the questions' own, not a set that all of them offer.
QUESTIONS_PER_SHARED_CHOICE = 1.5
GROUP_VOTES = "group votes"


@dataclass(frozen=True)
class Fitting:
    fits: list[Fit]
    tables: dict[str, Posted]  # see `engine.results.tables`
    groups: list[tuple[str, str]]  # the rule and group that each number in `group_votes` stands for
    trained: Trained
    blocks: int


def fit_methods(chosen: dict[str, Method], context: Context, trained: Trained | None) -> Fitting:
    """Fit the methods, or with `trained` score by its weights.

    In the same pass groups vote, the votes are decided, and participants are compared with all verdicts.
    """
    checked, settings, memberships = context.checked, context.settings, context.memberships
    methods = {name: method for name, method in chosen.items() if isinstance(method, Fitted)}
    models = {name: method.model(settings) for name, method in methods.items()}
    answered = checked.sheet.where(F.col("votes") > 0)
    groups = memberships.columns if memberships else []
    if trained:
        vocabulary = trained.vocabulary_for(checked, groups, [n for n, m in methods.items() if m.uses_classes])
        if models and not ids.share_a_participant(trained.weights, checked.answers):
            log.warning("nobody in these answers has a published weight, so all get the prior: are the ids the same?")
        fits, taught = trained.replays(models), ids.like(trained.taught, answered, "question_id")
        answered = answered.join(taught, "question_id", "left")
    else:
        recurring = checked.cells >= QUESTIONS_PER_SHARED_CHOICE * len(checked.classes)
        dense = bool(checked.classes) and (recurring or bool(offered_columns(answered.columns)))
        vocabulary = Vocabulary(checked.classes, dense, checked.levels, checked.topics, groups)
        fits, answered = _new_fits(models, context, answered)
        taught = answered.where(F.col("key").isNotNull() & F.col("fold").isNotNull()).select("question_id", "fold")
    if memberships:
        fits.append(Fit(GROUP_VOTES, GroupVotes(), {}, max_rounds=0, tolerance=0))
    given = _engine_input(context, answered, chosen, vocabulary, trained)
    fits, tables = run_fits(given, fits, context.workspace)
    fits = [fit for fit in fits if fit.method in models]
    trained = trained or Trained.of(fits, vocabulary, tables["weights"].rows, taught)
    return Fitting(fits, tables, vocabulary.groups, trained, given.layout.blocks)


def _new_fits(models: dict[str, Model], context: Context, answered: DataFrame) -> tuple[list[Fit], DataFrame]:
    checked, settings = context.checked, context.settings.fit
    facts = Facts(
        answers=checked.used,
        questions=checked.answered,
        classes=len(checked.classes),
        levels=len(checked.levels),
        topics=len(checked.topics),
        groups=len(context.memberships.columns) if context.memberships else 0,
        has_confidence="sureness" in checked.answers.columns,
    )
    learners = {
        name
        for name, model in models.items()
        if checked.answered_keys and (model.needs_keys or (model.learns_from_keys and settings.learn_from_keys))
    }
    folds = make_folds(checked, settings.folds)
    fits = [
        Fit(
            name,
            model,
            model.start(facts),
            settings.max_rounds,
            model.tolerance_for(facts) if settings.tolerance is None else settings.tolerance,
            hidden_fold=fold,
            sees_keys=name in learners,
        )
        for name, model in models.items()
        for fold in (None, *(range(folds.count) if name in learners else ()))
    ]
    return fits, answered.withColumn("fold", folds.fold if learners else F.lit(None).cast("int"))


def _engine_input(
    context: Context, answered: DataFrame, methods: dict[str, Method], vocabulary: Vocabulary, trained: Trained | None
) -> EngineInput:
    checked, classes = context.checked, vocabulary.classes
    offered = _offered_bits(answered.columns, classes)
    cells = checked.answered * len(classes) if vocabulary.dense else checked.cells
    load = sizing.load_of(checked.used, cells, checked.rows.appearances)
    blocks = context.settings.engine.blocks or sizing.blocks_for(load, checked.size)
    has_confidence = "sureness" in checked.answers.columns
    questions = answered.select(
        "question_id",
        "key",
        "fold",
        _number_of("level", vocabulary.levels),
        _number_of("topic", vocabulary.topics),
        (F.lit(None) if offered is None else offered).cast("long").alias("offered"),
    )
    says_something = checked.keys or checked.levels or checked.topics or offered is not None or trained
    memberships = context.memberships.numbered(vocabulary.groups, checked.answers) if context.memberships else None
    votes = {name: method for name, method in methods.items() if isinstance(method, Vote)}
    majority = next((name for name, method in methods.items() if isinstance(method, Majority)), None)
    return EngineInput(
        log=checked.rows.shuffled,
        schema=checked.answers.drop("response_ms").schema,
        questions=questions if says_something else None,
        tallies=_tallies(context, votes, [name for name in methods if name not in votes]),
        memberships=memberships,
        published=ids.like(trained.weights, checked.answers, "participant_id") if trained else None,
        layout=Layout(blocks, classes, vocabulary.dense, len(vocabulary.groups), list(votes), majority, has_confidence),
        tasks=sizing.tasks_for(blocks, load, checked.size),
    )


def _tallies(context: Context, votes: dict[str, Vote], others: list[str]) -> DataFrame | None:
    """Those of the votes, and the other methods' empty ones for the questions that nobody answered."""
    checked = context.checked
    tallies = [vote.tally(context).withColumn("method", F.lit(name)) for name, vote in votes.items()]
    if others and checked.answered < checked.questions:
        unanswered = checked.sheet.where(F.col("votes") == 0).withColumn("method", F.explode(F.lit(others)))
        tallies.append(unanswered.withColumnRenamed("counts", "weights"))
    types = {name: checked.sheet.schema[name].dataType for name in ("question_id", "choices", "votes")}
    columns = [F.col("weights").cast("array<double>"), *(F.col(name).cast(kind) for name, kind in types.items())]
    return union_all(tally.select("method", *columns) for tally in tallies) if tallies else None


def _number_of(name: str, values: list[Any]) -> Column:
    numbers = {str(value): number for number, value in enumerate(values, 1)}
    return (look_up(F.col(name).cast("string"), numbers) if numbers else F.lit(None)).cast("short").alias(name)


def _offered_bits(columns: list[str], classes: list[Any]) -> Column | None:
    """Bit i says that the question offers class i. Null where it lists no choices."""
    bit: Counter[str] = Counter()
    for index, choice in enumerate(classes):
        bit[comparable(choice)] += 1 << index  # the label 3 offers both "3" and "3.0"
    texts = {comparable(label): text for label, text in offered_columns(columns).items() if comparable(label) in bit}
    if not texts:
        return None
    bits = reduce(add, (text.isNotNull().cast("long") * bit[label] for label, text in texts.items()))
    return F.when(bits > 0, bits)
