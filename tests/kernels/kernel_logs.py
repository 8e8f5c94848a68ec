"""Logs as arrays, fitted with no Spark."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from crowdqa_spark.engine.block import NO_KEY, Block, Facts, People
from crowdqa_spark.engine.fit import Fit, Movement, fit_in_memory
from crowdqa_spark.engine.verdicts import TIE_TOLERANCE


@dataclass(frozen=True)
class Log:
    """Questions, participants and choices are numbered from 0, with no gaps in the first two."""

    question: np.ndarray
    participant: np.ndarray
    choice: np.ndarray
    choices: int
    truth: np.ndarray | None = None
    keys: np.ndarray | None = None
    level: np.ndarray | None = None
    sureness: np.ndarray | None = None
    memberships: sparse.csr_array | None = None
    offered: np.ndarray | None = None  # (questions, choices)
    open_ended: bool = False

    @property
    def questions(self):
        return int(self.question.max()) + 1

    @property
    def votes(self):
        cell = self.question * self.choices + self.choice
        return np.bincount(cell, minlength=self.questions * self.choices).reshape(-1, self.choices)

    @property
    def people(self):
        answers = np.bincount(self.participant)
        return People(answers, sparse.csr_array((len(answers), 0)) if self.memberships is None else self.memberships)

    @property
    def facts(self):
        return Facts(
            answers=len(self.question),
            questions=self.questions,
            classes=0 if self.open_ended else self.choices,
            levels=0 if self.level is None else int(self.level.max()),
            groups=self.people.memberships.shape[1],
            has_confidence=self.sureness is not None,
        )

    def block(self, questions=None):
        """A block of these questions, its participants, and its cells' places in a (questions, choices) table."""
        offered = np.ones((self.questions, self.choices), bool) if self.offered is None else self.offered
        offered = self.votes > 0 if self.open_ended else offered
        questions = np.arange(self.questions) if questions is None else questions
        questions = questions[np.argsort(offered[questions].sum(axis=1), kind="stable")]
        rank = np.full(self.questions, -1)
        rank[questions] = np.arange(len(questions))
        rows = np.argsort(rank[self.question], kind="stable")[(rank[self.question] < 0).sum() :]
        members, participant = np.unique(self.participant[rows], return_inverse=True)
        slots = offered.cumsum(axis=1) - 1
        keys = np.full(len(questions), NO_KEY) if self.keys is None else self.keys[questions]
        cell_question, cell_class = np.nonzero(offered[questions])
        block = Block(
            answer_starts=np.concatenate([[0], np.bincount(rank[self.question[rows]]).cumsum()]),
            cell_starts=np.concatenate([[0], np.bincount(cell_question).cumsum()]),
            participant=participant.astype(np.int32),
            slot=slots[self.question[rows], self.choice[rows]].astype(np.uint8 if self.choices < 256 else np.uint16),
            sureness=(np.full(len(rows), 60) if self.sureness is None else self.sureness[rows]).astype(np.uint8),
            cell_class=np.where(self.open_ended, -1, cell_class).astype(np.int16),
            level=(np.zeros(len(questions)) if self.level is None else self.level[questions]).astype(np.int16),
            key_slot=np.where(keys == NO_KEY, NO_KEY, slots[questions, keys]).astype(np.int16),
            participants=len(members),
        )
        return block, members, (questions[cell_question], cell_class)

    def accuracy(self, scores):
        return (verdicts(scores) == self.truth)[self.truth != NO_KEY].mean()

    def calibration_error(self, scores):
        top, right = scores.max(axis=1), scores.argmax(axis=1) == self.truth
        return np.abs(np.bincount(np.minimum(top * 10, 9).astype(int), right - top)).sum() / len(top)


@dataclass(frozen=True)
class Fitted:
    scores: np.ndarray  # (questions, choices)
    fit: Fit
    step: object
    described: dict


def fitted(model, log, rounds=100, tolerance=None):
    block, _, cells = log.block()
    start = Fit(
        "test",
        model,
        model.start(log.facts),
        rounds,
        model.tolerance_for(log.facts) if tolerance is None else tolerance,
    )
    fit, weighed, scored = fit_in_memory(start, block, log.people)
    scores = np.zeros((log.questions, log.choices))
    scores[cells] = scored.scores
    return Fitted(scores, fit, weighed, model.describe(log.people, weighed, fit.shared))


def scores_in_blocks(model, log, rounds, blocks):
    """The rounds of a fit on several blocks of each kind. Every argument is read-only, so no step can change one."""
    parts = [log.block(np.arange(log.questions)[first::blocks][::-1]) for first in range(blocks)]
    everyone = log.people
    homes = np.array_split(np.arange(len(everyone.answers)), blocks)
    fit, evidence = Fit("test", model, model.start(log.facts), rounds, 0), None
    own_states, states, scores = [None] * blocks, [None] * blocks, np.zeros((log.questions, log.choices))
    for _ in range(rounds + 1):
        shared = _frozen(fit.shared)
        weighed = [
            model.participant_step(
                People(everyone.answers[home], everyone.memberships[home]),
                None if evidence is None else _frozen(evidence[home]),
                state,
                shared,
            )
            for home, state in zip(homes, own_states, strict=True)
        ]
        weights = np.concatenate([step.weights for step in weighed])
        scored = [
            model.question_step(_frozen(block), _frozen(weights[members]), state, shared)
            for (block, members, _), state in zip(parts, states, strict=True)
        ]
        evidence = np.zeros((len(weights), scored[0].evidence.shape[1]))
        for (_, members, cells), step in zip(parts, scored, strict=True):
            evidence[members] += step.evidence
            scores[cells] = step.scores
        own_states, states = [_frozen(step.state) for step in weighed], [_frozen(step.state) for step in scored]
        fit = fit.after_round([step.sums for step in weighed + scored], [Movement(1, 1, 1)])
    return scores


def _frozen(value):
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, tuple | dict | Block):
        for part in value if isinstance(value, tuple) else getattr(value, "__dict__", value).values():
            _frozen(part)
    return value


def verdicts(scores):
    """−1 for a tie."""
    leaders = scores >= scores.max(axis=1, keepdims=True) * (1 - TIE_TOLERANCE)
    return np.where(leaders.sum(axis=1) == 1, scores.argmax(axis=1), -1)


def written(*questions, choices=None, **more):
    """Each question is a word, whose letter p is participant p's choice, or a dot: `written("BBA", "A.D")`."""
    rows = [(q, p, ord(c) - ord("A")) for q, word in enumerate(questions) for p, c in enumerate(word) if c != "."]
    question, participant, choice = np.array(rows).T
    return Log(question, participant, choice, choices or int(choice.max()) + 1, **more)


def quiz_show(questions=400, votes=40, participants=600, skill=None, seed=0):
    """Levels, a few experts, tempting wrong answers, and heavy-tailed participation."""
    random = np.random.default_rng(seed)
    question, participant = _pairs(random, questions, votes, participants)
    if skill is None:
        skill = random.normal(0, 0.7, participants) + 4 * (random.random(participants) < 0.08)
    level, truth = random.integers(1, 7, questions), random.integers(0, 4, questions)
    difficulty = 0.8 * level - 2.5 + random.normal(0, 0.7, questions)
    knows = random.random(len(question)) < expit(skill[participant] - difficulty[question])
    guess = _draw(random, random.dirichlet([2] * 4, questions)[question])
    return Log(question, participant, np.where(knows, truth[question], guess), 4, truth, level=level)


def labelling(questions=1500, votes=5, participants=30, choices=3, one_coin=False, seed=0):
    random = np.random.default_rng(seed)
    question, participant = _pairs(random, questions, votes, participants)
    truth, knows = random.integers(0, choices, questions), random.beta(3, 2, (participants, 1, 1))
    habits = 1 / choices if one_coin else random.dirichlet([0.5] * choices, (participants, 1))
    confusion = knows * np.eye(choices) + (1 - knows) * habits
    return Log(question, participant, _draw(random, confusion[participant, truth[question]]), choices, truth)


def with_confidence(log, seed=0):
    """Right answers are surer."""
    grade = np.random.default_rng(seed).normal(0.5 + (log.choice == log.truth[log.question]), 0.8)
    return replace(log, sureness=grade.round().clip(0, 2) * 60)


def _pairs(random, questions, votes, participants):
    activity = random.lognormal(0, 1, participants)
    drawn = random.choice(participants, questions * votes, p=activity / activity.sum())
    drawn[random.permutation(len(drawn))[:participants]] = np.arange(participants)
    return np.divmod(np.unique(np.repeat(np.arange(questions), votes) * participants + drawn), participants)


def _draw(random, chances):
    return (random.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
