import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading import explain_read_failure, read_source
from crowdqa_spark.inputs.reading.formats import files
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.settings import make_settings

ANSWER = ("question_id", "participant_id", "choice")


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes, or a dict of columns as parquet."""

    def write(name, content, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path, **options)
        else:
            data = content.encode() if isinstance(content, str) else content
            path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.fixture
def read(spark):
    return lambda path, settings=None, table="answers": read_source(spark, table, str(path), make_settings(settings))


@pytest.fixture
def rows():
    """The sorted values of some columns of a frame or a source, with times as text in UTC."""

    def rows(source, *names):
        frame = source.rows if isinstance(source, Source) else source
        types = dict(frame.dtypes)
        columns = [_in_utc(name) if types[name] == "timestamp" else name for name in names or ANSWER]
        values = [tuple(row) if len(row) > 1 else row[0] for row in frame.select(columns).collect()]
        return sorted(values, key=repr)

    return rows


def _in_utc(name):
    since_epoch = F.make_dt_interval(
        secs=F.unix_seconds(name) % 86_400, days=(F.unix_seconds(name) / 86_400).cast("int")
    )
    return (F.lit("1970-01-01").cast("timestamp_ntz") + since_epoch).cast("string")


@pytest.fixture
def refusal(read):
    """The message that a read gives, at once or when its rows are used."""

    def refusal(*arguments, **options):
        with pytest.raises(Exception) as raised:
            read(*arguments, **options).rows.collect()
        explained = explain_read_failure(raised.value)
        assert isinstance(explained, Refusal), raised.value
        assert "\tat " not in str(explained)
        return str(explained)

    return refusal


@pytest.fixture
def as_if_large(spark, monkeypatch):
    """Small files are treated as large ones: seen only in part by the driver, and cut into many splits."""
    monkeypatch.setattr(files, "_LONG_LOOK", (100, 5))
    monkeypatch.setattr("crowdqa_spark.inputs.reading.formats.text_lines._ONE_TASK_BYTES", 0)
    spark.conf.set("spark.sql.files.maxPartitionBytes", "200")
    yield
    spark.conf.unset("spark.sql.files.maxPartitionBytes")
