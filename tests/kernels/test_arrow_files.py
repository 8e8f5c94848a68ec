import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crowdqa_spark.publish.arrow_files import write_block

ROWS = [pa.record_batch({"method": [method], "id": [number]}) for number, method in enumerate(["mv", "pm", "mv"])]


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_a_task_that_fails_or_runs_twice_leaves_each_row_once(tmp_path):
    def cut_short():
        yield ROWS[0]
        raise OSError("disk full")

    assert [write_block(str(tmp_path), True, [], 3, ROWS) for _ in range(2)] == [3, 3]
    with pytest.raises(OSError, match="disk full"):
        write_block(str(tmp_path), True, [], 3, cut_short())
    assert files_in(tmp_path) == ["method=mv/part-00003.parquet", "method=pm/part-00003.parquet"]
    assert pq.read_table(tmp_path).sort_by("id").to_pydict() == {"id": [0, 1, 2], "method": ["mv", "pm", "mv"]}


def test_an_executor_that_does_not_share_the_folder_fails(tmp_path):
    with pytest.raises(FileNotFoundError):
        write_block(str(tmp_path / "elsewhere"), True, [], 0, ROWS)
    assert not list(tmp_path.iterdir())


def test_files_are_as_open_as_their_folder(tmp_path):
    tmp_path.chmod(0o750)
    before = os.umask(0o077)
    try:
        write_block(str(tmp_path), True, [], 0, ROWS)
    finally:
        os.umask(before)
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in tmp_path.rglob("*")} == {
        (True, 0o750),
        (False, 0o640),
    }
