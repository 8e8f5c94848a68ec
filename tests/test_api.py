import pandas as pd
import pytest
from pyspark.sql import functions as F
from support import ROOT, log, verdicts_of

import crowdqa_spark as cq


@pytest.mark.portable
def test_settings_are_left_as_they_were(spark):
    def settings():
        return dict(spark.sql("SET").collect())

    before = settings()
    assert verdicts_of(log(spark, "q: a=X"))["auto"]["q"]["choice"] == "X"
    with pytest.raises(cq.Refusal, match="needs confidence"):
        cq.aggregate(log(spark, "q: a=X"), "co")
    assert settings() == before


@pytest.mark.parametrize("blocks", [1, 2])
def test_only_the_results_stay_cached_until_released(spark, blocks):
    def cached():
        return set(spark.sparkContext._jsc.getPersistentRDDs())

    before = cached()
    result = cq.aggregate(log(spark, "q: a=X a=X b=X"), "pm", settings={"engine.blocks": blocks})
    assert len(cached() - before) == (2 if blocks == 1 else 3)
    result.release()
    assert cached() <= before


@pytest.mark.portable
def test_crowd_kit_s_frame_goes_in_and_its_series_comes_out(spark):
    answers = pd.DataFrame({"task": ["t1", "t1", "t1", "t2", "t2"], "worker": list("abcab"), "label": [1, 1, 0, 0, 1]})
    with cq.aggregate(answers, "mv") as result:
        labels = result.to_pandas()
    assert (labels.name, labels.index.name, labels.to_dict()) == ("agg_label", "task", {"t1": 1, "t2": None})


@pytest.mark.portable
def test_a_run_of_format_version_1_opens_whole(spark):
    run = cq.read_run(spark, ROOT / "tests" / "published_v1")
    assert {name: len(run.table(name).collect()) for name in run.manifest["tables"]} == run.manifest["tables"]
    majority = run.verdicts.where(F.col("method") == "mv").select("question_id", "choice")
    assert dict(majority.collect()) == {"q1": "B", "q2": "C", "q3": None}
    assert verdicts_of(log(spark, "new: w1=B w3=B w2=A"), "auto", weights_from=run)["auto"]["new"]["choice"] == "B"
