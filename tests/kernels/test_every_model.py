"""What `ds`, `expert` and `auto` all promise."""

import json
from dataclasses import replace

import numpy as np
import pytest
from kernel_logs import Log, fitted, labelling, quiz_show, scores_in_blocks, verdicts, with_confidence, written
from scipy import sparse

from crowdqa_spark.engine.block import NO_KEY, People
from crowdqa_spark.engine.model import ParticipantStep
from crowdqa_spark.methods.auto import Auto
from crowdqa_spark.methods.ds import DawidSkene
from crowdqa_spark.methods.expert import Expert


@pytest.fixture(params=[DawidSkene(), Expert(), Auto()], ids=["ds", "expert", "auto"])
def model(request):
    return request.param


def rich(log):
    """The log with confidence, groups, some keys, and a choice that some questions do not offer."""
    random = np.random.default_rng(1)
    groups = sparse.csr_array((random.random((len(log.people.answers), 3)) < 0.3).astype(np.float32))
    offered = (log.votes > 0) | (random.random(log.votes.shape) < 0.8) | np.eye(log.choices, dtype=bool)[log.truth]
    keys = np.where(random.random(log.questions) < 0.1, log.truth, NO_KEY)
    return replace(with_confidence(log), memberships=groups, offered=offered, keys=keys)


LOGS = {"quiz": rich(quiz_show(60, 15, 80)), "labelling": rich(labelling(300, 5, 12))}


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["AB"], [-1]),
        (["ABC"], [-1]),
        (["AABB"], [-1]),
        (["A"], [0]),
        (["A", "B", "C", "B"], [0, 1, 2, 1]),
        (["AAA", "AAA"], [0, 0]),
        (["BBB", "AAA", "CCC"], [1, 0, 2]),
        (["AAB"], [0]),
        (["BBA", "CDC", "AD."], [1, 2]),
    ],
)
def test_tiny_logs_go_by_the_majority(model, questions, expected):
    result = fitted(model, written(*questions))
    assert verdicts(result.scores)[: len(expected)].tolist() == expected
    assert result.scores.sum(axis=1) == pytest.approx(1)
    assert all(np.isfinite(column).all() for column in result.described.values())
    assert result.fit.converged


@pytest.mark.parametrize("votes", [(2550, 2450), (1500, 1400, 1100, 1000), (6000, 5900, 10)])
def test_thousands_of_answers_give_the_plurality(model, votes):
    choice = np.repeat(np.arange(len(votes)), votes)
    scores = fitted(model, Log(np.zeros_like(choice), np.arange(len(choice)), choice, len(votes))).scores
    assert verdicts(scores).tolist() == [0]
    assert scores.sum() == pytest.approx(1)


@pytest.mark.parametrize("choices", [2, 4])
@pytest.mark.parametrize("keys", [[0, 0, 0], [1, 1, 1], [0, 1, 0], [0, 1, 2], [0, 1, 2, 3, 1]])
def test_one_who_passed_every_key_beats_two_who_failed_them_all(model, choices, keys):
    for last in range(choices):
        truth = np.array([*keys, last]) % choices
        words = ["ABCD"[(right + 1) % choices] * 2 + "ABCD"[right] for right in truth]
        log = written(*words, choices=choices, keys=np.append(truth[:-1], NO_KEY))
        assert verdicts(fitted(model, log).scores).tolist() == truth.tolist()


def test_a_key_that_nobody_gave_still_holds(model):
    scores = fitted(model, written("AAA", "BBA", choices=3, keys=np.array([2, NO_KEY]))).scores
    assert scores[0] == pytest.approx([0, 0, 1], abs=1e-6)


@pytest.mark.parametrize("log", LOGS.values(), ids=LOGS)
def test_blocks_and_order_change_nothing(model, log):
    whole = fitted(model, log, rounds=6, tolerance=0).scores
    last = log.choices - 1
    keys = np.where(log.keys == NO_KEY, NO_KEY, last - log.keys)
    mirrored = replace(log, choice=last - log.choice, keys=keys, offered=log.offered[:, ::-1])
    assert scores_in_blocks(model, mirrored, rounds=6, blocks=3)[:, ::-1] == pytest.approx(whole, abs=2e-4)
    assert whole.sum(axis=1) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("rounds", [1, 2, 3, 100])
@pytest.mark.parametrize("log", LOGS.values(), ids=LOGS)
def test_what_is_published_can_score_new_answers(model, log, rounds):
    log = replace(log, keys=None)
    result = fitted(model, log, rounds)
    published = json.dumps({name: np.asarray(v).tolist() for name, v in result.fit.shared.items()}, allow_nan=False)
    shared = {name: np.array(value) for name, value in json.loads(published).items()}
    weights = result.step.weights.astype(float)
    block, _, cells = log.block()
    scores = np.zeros_like(result.scores)
    scores[cells] = model.score(block, weights, shared)
    assert (verdicts(scores) == verdicts(result.scores)).mean() > 0.85

    strangers = People(np.ones_like(log.people.answers), log.people.memberships)
    newcomers = model.newcomer_weights(strangers, shared)
    assert newcomers.shape == weights.shape
    assert np.isfinite(model.score(block, newcomers, shared)).all()
    for rows in (weights, newcomers):
        skill = model.describe(strangers, ParticipantStep(rows), shared)
        bounds = np.stack([0 * skill["skill"], skill["skill_low"], skill["skill"], skill["skill_high"]])
        assert (np.diff(bounds, axis=0, append=1) >= 0).all()
        assert (skill["weight"] >= 0).all()


def test_skill_is_the_expected_accuracy(model):
    log = labelling(1500, 8, 60, one_coin=True)
    described = fitted(model, log).described
    accuracy = np.bincount(log.participant, log.choice == log.truth[log.question]) / log.people.answers
    assert np.abs(described["skill"] - accuracy).mean() < 0.03
    assert ((described["skill_low"] < accuracy) & (accuracy < described["skill_high"])).mean() > 0.9
    assert np.corrcoef(described["weight"], accuracy)[0, 1] > 0.9
    width = described["skill_high"] - described["skill_low"]
    assert width[log.people.answers.argmax()] < 0.1 < width[log.people.answers.argmin()]


def test_a_telling_group_helps_those_with_few_answers_and_idle_groups_cost_nothing(model):
    member = np.random.default_rng(2).random((6000, 40)) < 0.2
    log = quiz_show(3000, 3, 6000, skill=3.0 * member[:, 0] - 0.5)

    def scores(groups):
        return fitted(model, replace(log, memberships=sparse.csr_array(groups.astype(np.float32)))).scores

    plain = fitted(model, log).scores
    assert log.accuracy(scores(member)) > log.accuracy(plain) + 0.015
    assert np.abs(scores(member[:, 1:]) - plain).mean() < 0.003
