import pyarrow as pa
import pytest

from crowdqa_spark import spooling


@pytest.mark.parametrize("bytes_in_memory", [1, 2**20], ids=["on disk", "in memory"])
@pytest.mark.parametrize("count", [0, 3])
def test_output_comes_whole_and_only_after_all_input(monkeypatch, tmp_path, bytes_in_memory, count):
    monkeypatch.setattr(spooling, "BYTES_IN_MEMORY", bytes_in_memory)
    monkeypatch.setenv("SPARK_LOCAL_DIRS", f"{tmp_path},/another/disk")
    sent = [pa.record_batch({"number": [number, None], "text": ["é", ""]}) for number in range(count)]
    unread = iter(sent)
    received = []
    for batch in spooling.spooled(iter)(unread):
        assert next(unread, None) is None
        received.append(batch)
    assert received == sent
    assert not list(tmp_path.iterdir())
