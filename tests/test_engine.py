import math
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from support import by_method, frame, random_log, random_rows, verdicts_of

import crowdqa_spark as cq
from crowdqa_spark.engine import many_blocks, post, sizing

FITTED = ["pm", "cm", "ds", "expert", "auto"]
# Every round, so that a stop one round apart cannot hide or fake a difference.
FIVE_ROUNDS = {"fit.max_rounds": 5, "fit.tolerance": 0}
ROWS = random_rows(seed=1, questions=24)


@pytest.fixture(scope="module")
def extras(spark):
    keys = [(question, "ABCD"[question % 4], question % 3) for question in range(0, 24, 2)]
    teams = [(participant, f"team {participant % 3}") for participant in range(20)]
    return {
        "questions": frame(spark, keys, "question_id long, correct_choice string, level int"),
        "groups": frame(spark, teams, "participant_id long, group string"),
    }


def fit(answers, blocks, **extras):
    methods = ["mv", *FITTED] + ["targeted"] * bool(extras)
    with cq.aggregate(answers, methods, settings=FIVE_ROUNDS | {"engine.blocks": blocks}, **extras) as result:
        return by_method(result.verdicts), by_method(result.participants, "participant_id")


@pytest.fixture(scope="module")
def in_one_block(spark, extras):
    return fit(random_log(spark, ROWS), 1, **extras)


def assert_same(found, expected, rename=lambda name: name):
    for method, verdicts in expected[0].items():
        for question, verdict in verdicts.items():
            assert found[0][method][rename(question)]["choice"] == verdict["choice"]
            assert found[0][method][rename(question)]["scores"] == pytest.approx(verdict["scores"], abs=1e-4)
        for participant, row in expected[1][method].items():
            assert found[1][method][rename(participant)]["weight"] == pytest.approx(row["weight"], rel=1e-3)
            assert found[1][method][rename(participant)]["agreement"] == row["agreement"]


@pytest.mark.parametrize("blocks", [pytest.param(4, marks=pytest.mark.portable), 16, 40])
def test_blocks_row_order_and_partitions_change_nothing(spark, extras, in_one_block, blocks):
    shuffled = random.Random(blocks).sample(ROWS, len(ROWS))
    assert_same(fit(random_log(spark, shuffled).repartition(3), blocks, **extras), in_one_block)


@pytest.mark.portable  # the one many-block fit on answers alone, where Spark has the most shuffles to plan away
def test_renamed_ids_change_nothing(spark):
    def rename(number):
        return f"id-{number * 7919 % 101}"

    renamed = [(rename(question), rename(participant), *rest) for question, participant, *rest in ROWS]
    schema = "question_id string, participant_id string, choice string, confidence string"
    assert_same(fit(frame(spark, renamed, schema), 3), fit(random_log(spark, ROWS), 1), rename)


def test_the_path_of_large_logs_gives_the_same(spark, extras, in_one_block, monkeypatch):
    for limit, rows in {"TINY_LOG": 10, "SMALL_LOG": 50, "BLOCK_ANSWERS": 100}.items():
        monkeypatch.setattr(sizing, limit, rows)
    assert_same(fit(random_log(spark, ROWS), None, **extras), in_one_block)


def test_a_log_much_larger_than_its_estimate_is_cut_again(spark, monkeypatch):
    monkeypatch.setattr(sizing, "BLOCK_ANSWERS", 40)
    with cq.aggregate(random_log(spark, ROWS), "mv") as result:
        assert result._analysis.context.checked.size.parts == math.ceil(len(ROWS) / 40)
        assert dict(result.verdicts.select("question_id", "votes").collect()) == Counter(row[0] for row in ROWS)


def test_a_fit_that_runs_out_of_rounds_says_so(spark, caplog):
    with cq.aggregate(random_log(spark, ROWS), "pm", settings={"fit.max_rounds": 2}) as result:
        assert (result.methods["pm"]["rounds"], result.methods["pm"]["converged"]) == (2, False)
    assert "pm did not converge in 2 rounds" in caplog.text


def test_plan_and_storage_do_not_grow_over_sixty_rounds(spark, monkeypatch):
    plans, stored = [], []
    one_round = many_blocks._round

    def watched(*arguments):
        mail = one_round(*arguments)
        plans.append(mail._jdf.queryExecution().analyzed().treeString().count("\n"))
        stored.append(len(spark.sparkContext._jsc.getPersistentRDDs()))
        return mail

    monkeypatch.setattr(many_blocks, "_round", watched)
    settings = {"fit.max_rounds": 60, "fit.tolerance": 0, "engine.blocks": 3}
    assert len(verdicts_of(random_log(spark, ROWS), "pm", settings=settings)["pm"]) == 24
    assert len(plans) == 61
    assert set(plans[1:]) == {plans[1]}
    assert max(stored[1:]) <= stored[1]


def test_a_long_letter_arrives_whole_whatever_the_order_of_its_parts():
    content = random.Random(0).randbytes(2 * post.PART_BYTES + 5)
    parts = list(post.seal([post.Letter(3, "weights", 7, content)]))
    assert len(parts) == 3
    assert list(post.inboxes(reversed(parts))) == [(3, {"weights": {7: content}})]


def test_the_large_arrays_of_a_letter_arrive_whole_and_each_in_its_place():
    numbers = np.random.default_rng(0).random(post.PART_BYTES // 3)
    arrays = [numbers, numbers[:5], np.asfortranarray(numbers.reshape(-1, 2)), numbers[::-1], numbers.astype("f4")]
    parts = list(post.seal([post.Letter(3, "weights", 7, (arrays, pa.array(numbers)))]))
    assert max(part["data"][0].as_buffer().size for part in parts) == post.PART_BYTES
    [(_, inbox)] = post.inboxes(reversed(parts))
    arrived, column = inbox["weights"][7]
    for sent, received in zip(arrays, arrived, strict=True):
        np.testing.assert_array_equal(received, sent, strict=True)
        assert received.flags.writeable
    assert column.to_pylist() == numbers.tolist()
