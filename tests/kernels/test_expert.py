from dataclasses import replace

import numpy as np
import pytest
from kernel_logs import Log, fitted, labelling, quiz_show, verdicts, with_confidence, written
from scipy import sparse
from scipy.special import expit, softmax
from scipy.stats import norm

from crowdqa_spark.engine.block import People
from crowdqa_spark.methods import expert, skill_prior
from crowdqa_spark.methods.ds import DawidSkene
from crowdqa_spark.methods.expert import Expert
from crowdqa_spark.methods.posterior import cautious_softmax

SHOW = quiz_show()


def sampled_likelihoods(choices, abilities, alpha=3.0):
    """P(answers | z) for each z, straight from the model's story, by drawing difficulties and guesses."""
    random = np.random.default_rng(0)
    knows = expit(abilities - random.normal(0, 1.5, (100_000, 1)))
    flat = np.linspace(1 / 3, 1, 5000)[:, None]  # the chance of a right answer on the 5% of questions that are flat
    likelihoods = []
    for truth in np.eye(3):
        to_truth, to_rivals = random.beta(3.5, 6, (100_000, 1)), random.gamma(alpha, size=(100_000, 3)) * (1 - truth)
        guesses = to_truth * truth + (1 - to_truth) * to_rivals / to_rivals.sum(axis=1, keepdims=True)
        right = truth[choices]
        chances = knows * right + (1 - knows) * guesses[:, choices]
        chances[:5000] = np.where(
            right, flat, (1 - flat) * (guesses[:, choices] / (1 - guesses @ truth)[:, None])[:5000]
        )
        likelihoods.append(chances.prod(axis=1).mean())
    return np.array(likelihoods)


def test_scores_and_slopes_are_those_of_the_model():
    log, abilities = written("AAABBC"), np.array([-1.2, 0.1, -0.4, 1.7, -0.6, 0.3])
    shared = Expert().start(log.facts)
    step = Expert().question_step(log.block()[0], np.column_stack([abilities, np.ones(6)]), None, shared)

    trapped = sampled_likelihoods(log.choice, abilities, alpha=1.5)
    assert step.scores == pytest.approx(trapped / trapped.sum(), abs=0.005)
    likelihoods = sampled_likelihoods(log.choice, abilities)
    nudged = [sampled_likelihoods(log.choice, abilities + nudge).sum() for nudge in np.eye(6) * 1e-4]
    pull, information = step.evidence.T
    assert pull - information * abilities == pytest.approx(np.log(nudged / likelihoods.sum()) / 1e-4, abs=0.01)


def test_an_answer_does_not_vouch_for_its_own_participant():
    # Nobody has another answer, so while the shared values stand still, a second round has nothing to add.
    log, model = written("AAAAABBBC"), Expert()
    block, shared = log.block()[0], model.start(log.facts)
    prior = model.participant_step(log.people, None, None, shared)
    first = model.question_step(block, prior.weights, None, shared)
    weighed = model.participant_step(log.people, first.evidence, None, shared)
    assert weighed.weights[0, 0] > weighed.weights[-1, 0] + 0.3
    assert model.question_step(block, weighed.weights, first.state, shared).scores == pytest.approx(first.scores, 1e-3)


def test_it_halves_the_errors_of_dawid_skene_on_a_quiz_show():
    scores = fitted(Expert(), SHOW).scores
    assert 1 - SHOW.accuracy(scores) < (1 - SHOW.accuracy(fitted(DawidSkene(0), SHOW).scores)) / 2
    assert SHOW.calibration_error(scores) < 0.05


def test_it_recovers_the_planted_levels_and_guesses():
    shared = fitted(Expert(), quiz_show(1500, 40, 800, skill=np.linspace(-2, 2, 800))).fit.shared
    assert np.polyfit(np.arange(6), shared["difficulty"][1:], 1)[0] == pytest.approx(0.8, abs=0.12)
    assert shared["concentration"] == pytest.approx(2, abs=0.3)
    assert shared["variance"] == pytest.approx(4 / 3, abs=0.5)
    assert shared["spread"] == pytest.approx(0.7, abs=0.25)


def test_confidence_counts_for_what_it_proves_to_be_worth():
    log = labelling(1500, 4, 100, one_coin=True)
    telling = with_confidence(log)
    assert log.accuracy(fitted(Expert(), telling).scores) > log.accuracy(fitted(Expert(), log).scores) + 0.02
    idle = replace(telling, sureness=np.random.default_rng(0).permutation(telling.sureness))
    assert fitted(Expert(), idle).fit.shared["confidence"] == pytest.approx([0, 0], abs=0.25)


def test_someone_who_is_always_wrong_does_not_keep_the_fit_from_settling():
    log = labelling(600, 5, 12, choices=6, one_coin=True)
    busiest = log.participant == log.people.answers.argmax()
    log = replace(log, choice=np.where(busiest, (log.truth[log.question] + 1) % 6, log.choice))
    assert fitted(Expert(), log, rounds=50, tolerance=1e-4).fit.converged


@pytest.mark.parametrize(("questions", "participants", "choices"), [(60, 100, 2), (20, 400, 4)])
def test_a_crowd_of_equals_goes_by_the_plurality(questions, participants, choices):
    random = np.random.default_rng(0)
    question, participant = np.divmod(np.arange(questions * participants), participants)
    truth, guess = random.integers(0, choices, questions), random.integers(0, choices, len(question))
    choice = np.where(random.random(len(question)) < 0.25, truth[question], guess)
    log = Log(question, participant, choice, choices, truth)
    assert log.accuracy(fitted(Expert(), log).scores) >= log.accuracy(log.votes)


def test_free_text_questions_have_any_number_of_choices():
    words = [np.zeros(3, int), np.array([0]), np.array([0, 1, 1]), np.array([7, 7, *range(1000)])]
    question = np.repeat(np.arange(4), [len(word) for word in words])
    participant = np.concatenate([np.arange(len(word)) for word in words])
    scores = fitted(Expert(), Log(question, participant, np.concatenate(words), 1000, open_ended=True)).scores
    assert verdicts(scores).tolist() == [0, 0, 1, 7]
    assert scores.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_a_level_that_the_fit_never_saw_counts_as_unknown():
    result = fitted(Expert(), SHOW, rounds=2)
    new, unknown = (
        Expert().score(replace(SHOW, level=np.full(400, level)).block()[0], result.step.weights, result.fit.shared)
        for level in (7, 0)
    )
    assert new == pytest.approx(unknown)


def test_the_skill_prior_recovers_a_planted_regression():
    random = np.random.default_rng(0)
    people = People(random.integers(1, 50, 20_000), sparse.csr_array(1.0 * (random.random((20_000, 2)) < 0.3)))
    skill = 0.5 + 0.2 * np.log(people.answers) + people.memberships @ [1, 0] + random.normal(0, 1, 20_000)
    information = people.answers / 10
    pull = information * skill + random.normal(0, np.sqrt(information))
    sums = skill_prior.regression_sums(people, pull, information, skill_prior.start(2, centre=1.0, variance=1.0))
    assert skill_prior.fitted_effects(sums) == pytest.approx([-0.5, 0.2, 1, 0], abs=0.08)


@pytest.mark.parametrize("share", [0.02, 0.5], ids=["few groups each", "many groups each"])
def test_the_normal_equations_are_those_of_weighted_least_squares(share):
    random = np.random.default_rng(1)
    answers, information = random.integers(1, 50, 9000), random.random(9000)
    groups = (random.random((9000, 6)) * (random.random((9000, 6)) < share)).astype(np.float32)
    shared = skill_prior.start(6, centre=0.0, variance=2.0)
    sums = skill_prior.regression_sums(People(answers, sparse.csr_array(groups)), np.zeros(9000), information, shared)
    design = np.column_stack([np.ones(9000), np.log(answers), groups])
    assert sums["gram"] == pytest.approx(design.T @ (design / (2 + 1 / information)[:, None]))


@pytest.mark.parametrize(("pull", "information"), [(0, 0), (-2, 1), (0.4, 0.2), (6, 2), (3000, 1000)])
def test_the_heavy_tailed_prior_gives_the_moments_of_its_posterior(pull, information):
    # A fifth of outliers, 1 higher and 2.5 times as wide: the variance is 0.8 + 0.2 · 2.5² + 0.8 · 0.2 = 2.21.
    skill = np.linspace(-20, 20, 40_001)
    prior = 0.8 * norm.pdf(skill, -0.2, 1) + 0.2 * norm.pdf(skill, 0.8, 2.5)
    posterior = softmax(np.log(prior) + pull * skill - information * skill**2 / 2)
    mean = posterior @ skill
    found = skill_prior.departures(np.float32([pull]), np.float32([information]), variance=2.21, outliers=0.2)
    assert np.concatenate(found) == pytest.approx([mean, posterior @ (skill - mean) ** 2], abs=1e-4)


def test_a_large_log_leaves_room_for_its_few_experts(monkeypatch):
    random = np.random.default_rng(1)
    is_expert = random.random(10_000) < 0.02
    log = quiz_show(5000, 50, 10_000, skill=random.normal(-0.5, 0.7, 10_000) + 4 * is_expert)
    roomy = fitted(Expert(), log, rounds=4)
    monkeypatch.setattr(expert, "OUTLIERS", 1e-9)
    plain = fitted(Expert(), log, rounds=4)
    assert roomy.step.weights[is_expert, 0].mean() > plain.step.weights[is_expert, 0].mean() + 0.3
    assert log.accuracy(roomy.scores) > log.accuracy(plain.scores)


def test_caution_leaves_close_calls_alone_and_keeps_a_doubt_about_clear_ones():
    scores = cautious_softmax(np.array([[np.log(3), 20], [0, 0]]))
    assert scores[1] == pytest.approx([1 / 4, 0.02 / 1.02])  # 0.06 / (1 + 20 / 10)
