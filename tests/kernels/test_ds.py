import numpy as np
import pytest
from kernel_logs import fitted, labelling, written

from crowdqa_spark.methods.ds import DawidSkene

LOG = labelling(150, 4, 60)  # many of them never give some class, or never meet it


def plain_dawid_skene(log, rounds):
    answers = np.zeros((log.questions, len(log.people.answers), log.choices))
    answers[log.question, log.participant, log.choice] = 1
    truth = answers.sum(axis=1) / answers.sum(axis=(1, 2))[:, None]
    for _ in range(rounds):
        confusion = np.einsum("qpc,qz->pcz", answers, truth).clip(1e-10) * answers.any(axis=0)[:, :, None]
        confusion /= confusion.sum(axis=1, keepdims=True)
        truth = truth.mean(axis=0) * np.exp(np.einsum("qpc,pcz->qz", answers, np.log(confusion + 1e-300)))
        truth /= truth.sum(axis=1, keepdims=True)
    return truth


@pytest.mark.parametrize("rounds", [0, 1, 2, 20])
def test_with_no_smoothing_it_is_the_plain_algorithm(rounds):
    scores = fitted(DawidSkene(0), LOG, rounds, tolerance=0).scores
    assert scores == pytest.approx(plain_dawid_skene(LOG, rounds), abs=1e-4)


@pytest.mark.parametrize("rounds", [1, 5, 20])
def test_with_no_smoothing_it_matches_crowd_kit(rounds):
    aggregation = pytest.importorskip("crowdkit.aggregation")
    import pandas as pd

    answers = pd.DataFrame({"task": LOG.question, "worker": LOG.participant, "label": LOG.choice})
    theirs = aggregation.DawidSkene(n_iter=rounds, tol=float("-inf")).fit_predict_proba(answers)
    scores = fitted(DawidSkene(0), LOG, rounds, tolerance=0).scores
    assert scores == pytest.approx(theirs.sort_index().sort_index(axis=1).to_numpy(), abs=1e-4)


def test_smoothing_pulls_toward_the_participants_own_accuracy():
    # Four answers, all A and all right: accuracy (4 + 4·0.75) / (4 + 4) = 7/8, and so T has 7/8 on its diagonal.
    weights = fitted(DawidSkene(smoothing=2), written("A", "A", "A", "A", choices=2), rounds=1).step.weights
    right_on_a = (4 + 2 * 7 / 8) / (4 + 2)
    assert np.exp(weights[0, :4]) == pytest.approx([right_on_a, 1 / 8, 1 - right_on_a, 7 / 8], abs=1e-5)


def test_smoothing_helps_where_participants_give_few_answers():
    log = labelling(1500, 5, 600)
    assert log.accuracy(fitted(DawidSkene(), log).scores) > log.accuracy(fitted(DawidSkene(0), log).scores) + 0.01


def test_with_no_smoothing_an_unused_class_leaves_everything_finite():
    result = fitted(DawidSkene(0), written("AAB", "BBB", choices=3))
    assert np.isfinite([*result.scores.ravel(), *np.concatenate(list(result.described.values()))]).all()
