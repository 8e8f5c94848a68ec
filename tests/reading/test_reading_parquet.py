from datetime import datetime, time
from uuid import UUID

import pyarrow as pa
import pytest

from crowdqa_spark.inputs.reading import explain_read_failure
from crowdqa_spark.inputs.reading.formats import parquet

ONE = {"task": [1], "worker": ["ana"], "label": ["A"]}
NOON = datetime(2024, 3, 1, 12)


def test_unusual_types_and_names_are_read(write, read, rows):
    columns = {
        "my task.id": pa.array([1, 2], pa.uint64()),
        "worker": pa.array([4_000_000_000, 1], pa.uint32()),
        "label": pa.array([" A", ""]).dictionary_encode(),
        "confidence": pa.nulls(2),
        "unused": [time(1), time(2)],
    }
    source = read(write("log.parquet", columns), {"answers.columns.question_id": "my task.id"})
    assert rows(source) == [(1, 4_000_000_000, "A"), (2, 1, None)]
    assert dict(source.rows.dtypes)["question_id"] == "bigint"
    assert dict(source.rows.dtypes)["confidence"] == "string"
    assert source.estimated_rows == 2


def test_whole_floats_become_integers_and_other_floats_do_not(write, read, rows):
    source = read(write("log.parquet", {"task": [1.0, float("nan")], "worker": [1.5, 2.0], "label": [0.5, 1.0]}))
    assert rows(source) == [(1, "1.5", 0.5), (None, "2", 1.0)]
    assert [kind for _, kind in source.rows.dtypes] == ["bigint", "string", "double"]


def test_uuids_become_their_usual_text(write, read, rows):
    text = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"
    source = read(write("log.parquet", ONE | {"worker": pa.array([UUID(text).bytes], pa.binary(16))}))
    assert rows(source, "participant_id") == [text]


def test_times_of_every_unit_are_instants(write, read, rows, tmp_path):
    for number, kind in enumerate([("ns",), ("us",), ("ns", "UTC"), ("ms", "UTC")]):
        write(f"{number}.parquet", ONE | {"task": [number], "timestamp": pa.array([NOON], pa.timestamp(*kind))})
    write("4.parquet", ONE | {"task": [4], "timestamp": [NOON]}, use_deprecated_int96_timestamps=True)
    found = rows(read(tmp_path, {"window.timezone": "Europe/Istanbul"}), "question_id", "answered_at")
    assert [at for _, at in found] == ["2024-03-01 09:00:00"] * 2 + ["2024-03-01 12:00:00"] * 3


def test_files_may_differ_in_columns_and_types(write, read, rows, tmp_path):
    write("a.parquet", ONE | {"label": pa.nulls(1)})
    write("b.parquet", {"label": [True], "worker": [7], "task": [2.0], "confidence": ["certain"]})
    assert rows(read(tmp_path), "question_id", "participant_id", "choice", "confidence") == [
        (1, "ana", None, None),
        (2, "7", True, "certain"),
    ]


@pytest.mark.parametrize("last_task", [9, 9.0], ids=["types agree", "types differ"])
def test_many_files_are_merged(write, read, rows, tmp_path, monkeypatch, last_task):
    monkeypatch.setattr(parquet, "FOOTERS_ON_DRIVER", 8)
    for number in range(9):
        write(f"{number}.parquet", ONE | {"task": [number]})
    write("9.parquet", ONE | {"task": [last_task], "timestamp": pa.array([NOON], pa.timestamp("ns"))})
    expected = [(number, None) for number in range(9)] + [(9, "2024-03-01 12:00:00")]
    assert rows(read(tmp_path), "question_id", "answered_at") == expected


def test_partition_folders_are_columns_that_keep_leading_zeros(write, read, rows, tmp_path):
    write("task=1/worker=007/part.parquet", {"label": ["A"]})
    write("task=2/worker=7/part.csv", 'label,x\n"B\nC",1\n')
    write("task=2/worker=a%2Fb/part.csv", "label,x\nD,1\n")
    write("_SUCCESS", "")
    assert rows(read(tmp_path)) == [(1, "007", "A"), (2, "7", "B\nC"), (2, "a/b", "D")]
    assert rows(read(f"{tmp_path}/*/*/*.parquet")) == [(1, "007", "A")]


def test_files_that_arrive_later_are_not_read(write, read, rows, tmp_path):
    write("a.parquet", ONE)
    source = read(tmp_path)
    write("b.parquet", ONE)
    assert len(rows(source)) == 1


def test_a_mount_is_read_like_a_folder(spark, write, read, rows, tmp_path):
    write("logs/a.parquet", ONE)
    write("logs/b.csv", "task,worker,label\n2,bo,B\n")
    spark.conf.set("fs.viewfs.mounttable.reading.link./data", tmp_path.as_uri())
    assert rows(read("viewfs://reading/data/logs")) == [("1", "ana", "A"), ("2", "bo", "B")]


def test_damaged_files_are_named(write, refusal, tmp_path):
    whole = write("good.parquet", ONE).read_bytes()
    for damaged in (b"", whole[:-30], whole[:4] + b"\xff" * 40 + whole[44:]):
        write("bad one.parquet", damaged)
        assert "bad one.parquet is corrupt or truncated" in refusal(tmp_path)


def test_locations_with_nothing_to_read_are_refused(write, refusal, tmp_path):
    assert "holds no data" in refusal(tmp_path)
    assert "does not exist" in refusal(tmp_path / "log.parquet")
    assert "does not exist" in refusal(tmp_path / "*.csv")
    write("part.parquet", ONE)
    write("_delta_log/0.json", "{}")
    assert "table:db.name" in refusal(tmp_path)


def test_an_unknown_scheme_is_refused_without_its_password(refusal):
    message = refusal("nosuchstore://ana:hunter2@bucket/log")
    assert "connector" in message
    assert "hunter2" not in message


def test_other_errors_are_not_blamed_on_the_input():
    assert explain_read_failure(RuntimeError("Job aborted: java.lang.OutOfMemoryError")) is None
