import pandas as pd
import pytest

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading import adopt_frame, explain_read_failure
from crowdqa_spark.settings import make_settings

pytestmark = [pytest.mark.portable, pytest.mark.usefixtures("spark")]

DEFAULTS = make_settings()
UNTIL_MARCH = make_settings({"window.as_of": "2024-02-29", "window.timezone": "Europe/Istanbul"})


def test_a_spark_frame_is_named_typed_and_windowed_in_any_session_zone(spark, rows):
    frame = spark.sql(
        "select * from values (1.0d, ' ana', true, timestamp_ntz'2024-02-29 23:59:59'), "
        "(2.0d, 'bo', false, timestamp_ntz'2024-03-01 00:00:00') as log(task, `Worker.ID`, label, timestamp)"
    )
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "America/Lima")
    try:
        source = adopt_frame(frame, "answers", UNTIL_MARCH)
        assert rows(source, "question_id", "participant_id", "choice", "answered_at") == [
            (1, "ana", True, "2024-02-29 20:59:59")
        ]
        assert spark.conf.get("spark.sql.session.timeZone") == "America/Lima"
    finally:
        spark.conf.set("spark.sql.session.timeZone", before)
    assert (source.name, source.estimated_rows) == ("the answers DataFrame", 2)


def test_a_pandas_frame_may_hold_mixed_missing_and_categorical_values(rows):
    frame = pd.DataFrame(
        {
            "task": pd.array([1, None, 3], dtype="UInt8"),
            "worker": [7, "bo", None],
            "label": pd.Categorical(["None", None, "A"]),
            "timestamp": pd.to_datetime(["2024-02-29 23:00", None, "2024-03-01 01:00"]),
            "unused": [{"a": 1}, [2], object()],
            "empty": None,
        }
    )
    assert rows(adopt_frame(frame, "answers", UNTIL_MARCH)) == [(1, "7", "None"), (None, "bo", None)]


def test_a_series_is_keys_by_task(rows):
    keys = pd.Series({"t1": 1.0, "t2": None})
    assert rows(adopt_frame(keys, "questions", DEFAULTS), "question_id", "correct_choice") == [("t1", 1), ("t2", None)]


def test_a_pivoted_pandas_frame_is_wide(rows):
    frame = pd.DataFrame({"ana": ["A"], "bo": ["B"]}, index=["t1"])
    source = adopt_frame(frame, "answers", make_settings({"answers.format": "wide"}))
    assert rows(source) == [("t1", "ana", "A"), ("t1", "bo", "B")]


def test_an_empty_pandas_frame_has_no_rows(rows):
    assert rows(adopt_frame(pd.DataFrame(columns=["task", "worker", "label"]), "answers", DEFAULTS)) == []


def test_an_unreadable_time_is_explained_when_it_is_met(spark):
    frame = spark.createDataFrame(
        [(1, 1, "A", "9 May 2024"), (1, 2, "A", "soon")], ["task", "worker", "label", "timestamp"]
    )
    source = adopt_frame(frame, "answers", DEFAULTS)
    with pytest.raises(Exception, match="soon") as raised:
        source.rows.collect()
    assert str(explain_read_failure(raised.value)).startswith("the answers DataFrame: 'soon' in column 'timestamp'")


def test_what_is_no_frame_is_refused():
    with pytest.raises(Refusal, match="not list"):
        adopt_frame([], "answers", DEFAULTS)
