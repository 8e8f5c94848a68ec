import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from kernel_logs import Log, fitted, labelling, quiz_show, with_confidence, written

from crowdqa_spark.methods import auto, lean
from crowdqa_spark.methods.auto import Auto
from crowdqa_spark.methods.ds import DawidSkene
from crowdqa_spark.methods.expert import Expert
from crowdqa_spark.methods.hedged import HedgedDawidSkene
from crowdqa_spark.methods.labels import Labels

LABELLING = labelling()


def explanation(log, rounds=100):
    return Auto().explain(fitted(Auto(), log, rounds).fit.shared)


def test_on_a_quiz_it_is_expert():
    log = quiz_show(150)
    assert fitted(Auto(), log, 4, tolerance=0).scores == pytest.approx(fitted(Expert(), log, 4, tolerance=0).scores)
    assert explanation(log).startswith("Chose expert, because participants show no clear lean")


def test_it_names_the_lean_that_made_it_choose_ds():
    assert explanation(LABELLING).startswith("Chose ds, because participants lean toward labels of their own")


@pytest.mark.parametrize("one_coin", [False, True])
@pytest.mark.parametrize("choices", [2, 4])
def test_on_plain_labelling_it_matches_ds(choices, one_coin):
    log = labelling(choices=choices, one_coin=one_coin)
    scores = fitted(Auto(), log).scores
    assert log.accuracy(scores) > log.accuracy(fitted(DawidSkene(), log).scores) - 0.01
    assert log.calibration_error(scores) < 0.07


def test_the_lean_of_two_who_never_change_their_label_is_one():
    # Every residual of the first is (½, −½): ‖Σ r‖² = 4.5 and Σ ‖r‖² = 1.5, so the lean is 3 / (2 · 1.5).
    log = written("AB", "AB", "AB")
    residuals = lean.residuals(Labels(log.block()[0], 2))
    assert residuals.tolist() == [[1.5, -1.5, 1.5], [-1.5, 1.5, 1.5]]
    assert lean.estimate(lean.partial_sums(log.people.answers, residuals))[0] == pytest.approx(1)


def test_questions_with_their_own_choices_go_to_expert():
    assert explanation(replace(LABELLING, open_ended=True), 3).startswith("Chose expert, because the questions do not")


def test_matrices_that_would_not_fit_are_not_chosen(monkeypatch):
    monkeypatch.setattr(auto, "MOST_ENTRIES", 30 * 3 * 3 - 1)
    assert explanation(LABELLING, 3).startswith("Chose expert, because the participants' confusion matrices")


def test_a_fit_cut_short_at_the_switch_says_that_it_is_experts():
    assert explanation(LABELLING, 1) == "Chose expert, because the fit ran out of rounds before ds could start."


def test_only_a_small_log_gets_the_fine_tolerance(monkeypatch):
    assert fitted(Auto(), LABELLING).fit.changes[-1] < auto.FINE_TOLERANCE
    monkeypatch.setattr(auto, "SMALL_LOG", 0)
    assert fitted(Auto(), LABELLING).fit.changes[-2] > Auto.tolerance


def test_answers_that_err_together_are_hedged_and_independent_ones_are_not():
    log = labelling(1500, 9, 40)
    assert fitted(Auto(), log).fit.shared["ds.dispersion"] == pytest.approx(1, abs=0.05)

    # A third of the questions are so unclear that everyone picks at random.
    picks = np.random.default_rng(0).integers(0, 3, len(log.choice))
    log = replace(log, choice=np.where(log.question % 3 == 0, picks, log.choice))
    result = fitted(Auto(), log)
    assert "hedged by a weighted vote" in Auto().explain(result.fit.shared)
    assert log.calibration_error(result.scores) < log.calibration_error(fitted(DawidSkene(), log).scores) * 0.7


def test_in_full_doubt_the_weighted_vote_joins_the_log_scores():
    # The two matrices are the same, and cancel. A loss of 17 weighs 16/32, so the vote is 2/3 against 1/3.
    log, model = written("AB"), HedgedDawidSkene()
    shared = model.start(log.facts) | {"opening": np.array(False), "dispersion": np.array(2.0)}
    evidence = np.array([[0, 0, 0, 0, 1], [0, 0, 0, 0, 17]], float)
    weights = model.participant_step(log.people, evidence, None, shared).weights
    step = model.question_step(log.block()[0], weights, None, shared)
    assert np.log(step.scores[0] / step.scores[1]) == pytest.approx(10 * (2 / 3 - 1 / 3) / (3 * 2), abs=1e-5)
    assert step.evidence[:, -1] == pytest.approx([2 / 9, 8 / 9], abs=1e-5)


def test_confidence_helps_on_labelling_too():
    sure = fitted(Auto(), with_confidence(LABELLING))
    assert sure.fit.shared["chose_ds"]
    assert LABELLING.accuracy(sure.scores) > LABELLING.accuracy(fitted(Auto(), LABELLING).scores) + 0.01


def test_the_shared_values_of_a_released_run_still_score():
    models = next((Path(__file__).parents[1] / "published_v1").rglob("models.json"))
    shared = {name: np.array(value) for name, value in json.loads(models.read_text())["fits"][0]["values"].items()}
    log = written("BBA", "CDC", choices=4)
    scores = Auto().score(log.block()[0], Auto().newcomer_weights(log.people, shared), shared)
    assert scores.reshape(2, 4).argmax(axis=1).tolist() == [1, 2]


def real(folder):
    import pandas as pd

    answers, sheet = pd.read_parquet(folder / "answers.parquet"), pd.read_parquet(folder / "questions.parquet")
    (question, ids), (participant, _), (choice, choices) = (
        pd.factorize(answers[column]) for column in ("question_id", "participant_id", "choice")
    )
    sheet = sheet.set_index("question_id").reindex(ids)
    grades = {"no idea": 0, "guessing": 60, "certain": 120}
    return Log(
        question,
        participant,
        choice,
        len(choices),
        truth=choices.get_indexer(sheet["correct_choice"]),
        level=sheet["level"].to_numpy() if "level" in sheet else None,
        sureness=answers["confidence"].map(grades).to_numpy(int) if "confidence" in answers else None,
    )


@pytest.mark.parametrize(("kind", "floor"), [("quiz", 0.80), ("labelling", 0.843), ("confidence", 0.685)])
def test_it_reaches_the_floors_on_real_sets(shared, kind, floor):
    accuracies = []
    for folder in sorted((shared / "data" / kind).iterdir()):
        log = real(folder)
        result = fitted(Auto(), log)
        accuracies.append(log.accuracy(result.scores))
        assert result.fit.converged, folder.name
        assert accuracies[-1] > log.accuracy(log.votes) - 0.02, folder.name
    assert np.mean(accuracies) >= floor


def test_it_is_right_and_honest_on_the_millionaire_data(shared):
    log = real(shared / "data" / "millionaire")
    scores = fitted(Auto(), log).scores
    assert log.accuracy(scores) >= 0.955
    assert (scores.argmax(axis=1) == log.truth)[log.level >= 8].mean() >= 0.865
    assert log.calibration_error(scores) <= 0.025
