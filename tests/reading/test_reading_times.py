from datetime import UTC, date, datetime
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import pytest

from crowdqa_spark.inputs.reading.partitions import widened
from crowdqa_spark.inputs.reading.spellings import as_iso, day_comes_first
from crowdqa_spark.inputs.reading.window import limits
from crowdqa_spark.settings import make_settings

ONE = {"task": [1], "worker": [1], "label": ["A"]}


def log(*times):
    return "task,worker,label,answered_at\n" + "".join(f"{number},a,A,{at}\n" for number, at in enumerate(times))


@pytest.fixture
def far_session_zone(spark):
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Pacific/Auckland")
    yield
    spark.conf.set("spark.sql.session.timeZone", before)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("Tue Jul 09 18:05:01 PDT 2024", "2024-07-09T18:05:01-07:00"),
        ("2024/07/09 12:05:01 AM GMT+5:30", "2024-07-09T00:05:01+05:30"),
        ("2024-07-09T18:05:01.25Z", "2024-07-09T18:05:01.250000+00:00"),
        ("July 9th, 2024 at 6:05 pm", "2024-07-09T18:05:00"),
        ("9 Aug 2024 18:05", "2024-08-09T18:05:00"),
        ("09.07.2024", "2024-07-09T00:00:00"),
        ("09/07/2024", None),
        ("2024-02-30", None),
        ("2024-07-09 10:00 IST", None),
        ("10:00", None),
    ],
)
def test_spellings(text, iso):
    assert as_iso(text, day_first=None) == iso


def test_a_number_above_twelve_shows_the_order_of_day_and_month():
    assert day_comes_first(["01/02/2024", "13/02/2024"]) is True
    assert day_comes_first(["2/13/24 9:00"]) is False
    assert day_comes_first(["01/02/2024"]) is None
    assert day_comes_first(["13/02/2024", "02/13/2024"]) is None


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-13 03:00:00", "2024-03-13T03:00", "2024-03-13T00:00:00.5Z", "2024-03-12 19:00:00-05:00"),
        ("13/03/2024 03:00", "2024-03-13T00:00:00Z"),
        ("1710288000", "1710288000000"),
        ("45364.125",),
    ],
    ids=["iso", "day first", "epoch", "spreadsheet days"],
)
def test_text_times_are_read_in_the_configured_zone(write, read, rows, far_session_zone, times):
    source = read(write("log.csv", log(*times, "", "NULL")), {"window.timezone": "Europe/Istanbul"})
    assert rows(source, "answered_at") == ["2024-03-13 00:00:00"] * len(times) + [None, None]


def test_an_unreadable_time_is_refused_unless_times_are_turned_off(write, read, refusal):
    path = write("log.csv", log("2024-03-01", "2024-02-30"))
    assert "log.csv: '2024-02-30' in column 'answered_at' is not a time" in refusal(path)
    assert "answered_at" not in read(path, {"answers.columns.answered_at": ""}).rows.columns


def test_dates_that_could_be_two_days_matter_only_in_a_window(write, read, refusal):
    path = write("log.csv", log("01/02/2024"))
    assert "day or month first" in refusal(path, {"window.as_of": "2024-01-31"})
    source = read(path)
    assert "answered_at" not in source.rows.columns
    assert "day or month first" in source.notes[0]


def test_the_window_ends_with_the_day_in_its_zone(write, read, rows, far_session_zone):
    times = ("2024-03-09T04:59:59Z", "2024-03-09", "2024-03-11T03:59:59Z", "2024-03-11T04:00:00Z", "")
    window = {"as_of": "2024-03-10", "days": 2, "timezone": "America/New_York"}  # clocks change on the 10th
    assert rows(read(write("log.csv", log(*times)), {"window": window}), "question_id") == ["1", "2", "4"]


def test_the_time_of_a_question_must_be_readable_only_in_a_window(write, read, rows, refusal):
    path = write("questions.csv", "question_id,asked_at\n1,2024-02-30\n")
    assert rows(read(path, table="questions"), "asked_at") == [None]
    assert "is not a time" in refusal(path, {"window.days": 7}, table="questions")


def test_a_run_across_midnight_keeps_the_window_that_it_started_with(monkeypatch):
    def set_clock(hour, minute):
        now = datetime(2024, 3, 10, hour, minute, tzinfo=UTC)
        monkeypatch.setattr("crowdqa_spark.settings.datetime", Mock(now=now.astimezone))

    window = {"window.days": 2, "window.timezone": "Europe/Istanbul"}  # midnight is at 21:00 UTC
    set_clock(20, 59)
    started = make_settings(window)
    set_clock(21, 1)
    assert limits("answers", started) == (date(2024, 3, 9), date(2024, 3, 10))
    assert limits("answers", make_settings(window)) == (date(2024, 3, 10), date(2024, 3, 11))


def test_old_installs_count_however_few_the_days(write, read, rows):
    path = write("installs.csv", "user_id,app,event_at\na,old,2020-01-01\na,new,2024-03-11\n")
    assert rows(read(path, {"window": {"as_of": "2024-03-10", "days": 1}}, table="installs"), "app_id") == ["old"]


@pytest.mark.parametrize("folder", ["date=2024-03-{:02}", "dt=202403{:02}/hour=1", "year=2024/month=3/day={}"])
def test_partitions_outside_the_window_are_not_opened(write, read, rows, tmp_path, folder):
    for day in (8, 9, 10, 11):
        write(f"{folder.format(day)}/part.parquet", ONE | {"task": [day]} if day in (9, 10) else b"corrupt")
    assert rows(read(tmp_path, {"window": {"as_of": "2024-03-10", "days": 2}}), "question_id") == [10, 9]
    assert rows(read(tmp_path, {"window.as_of": "2023-03-10"})) == []


@pytest.mark.parametrize(
    ("zone", "first", "last"), [("UTC", 9, 11), ("Pacific/Kiritimati", 8, 10), ("Pacific/Pago_Pago", 9, 12)]
)
def test_neighbouring_partitions_reach_every_zone(zone, first, last):
    # At UTC+14 the 10th starts at 22:00 on the 8th of UTC-12. At UTC-11 it ends at 01:00 on the 12th of UTC+14.
    assert widened((date(2024, 3, 10),) * 2, ZoneInfo(zone)) == (date(2024, 3, first), date(2024, 3, last))


def test_partitions_cut_in_any_zone_give_the_rows_of_the_window(write, read, rows, tmp_path):
    header = "task,worker,label,answered_at\n"
    write("date=2024-03-08/part.parquet", b"corrupt")
    write(
        "date=2024-03-09/lima.csv", header + "early,a,A,2024-03-09T18:59:59-05:00\nwest,a,A,2024-03-09T19:00:00-05:00\n"
    )
    write("date=2024-03-10/part.csv", header + "noon,a,A,2024-03-10T12:00:00Z\nuntimed,a,A,\n")
    write("date=2024-03-11/tokyo.csv", header + "east,a,A,2024-03-11T08:59:59+09:00\nlate,a,A,\nbroken\n")
    write("date=2024-03-11/untimed.parquet", ONE)
    write("date=2024-03-12/part.parquet", b"corrupt")
    source = read(tmp_path, {"window": {"as_of": "2024-03-10", "days": 1}})
    assert rows(source, "question_id") == ["east", "noon", "untimed", "west"]


def test_a_half_written_neighbour_stops_only_a_run_that_reaches_its_date(write, read, rows, refusal, tmp_path):
    write("date=2024-03-10/part.csv", log("2024-03-10T12:00:00Z"))
    write("date=2024-03-11/part.parquet", b"half")
    source = read(tmp_path, {"window.as_of": "2024-03-10"})
    assert rows(source, "question_id") == ["0"]
    assert any("next to the window is left out" in note for note in source.notes)
    assert "is corrupt" in refusal(tmp_path, {"window": {"as_of": "2024-03-10", "timezone": "America/Lima"}})


def test_a_neighbouring_partition_gives_only_the_questions_of_the_window(write, read, rows, tmp_path):
    header = "HITId,WorkerId,SubmitTime,Input.text,Answer.a\n"
    write("date=2024-03-11/batch.csv", header + "in,a,2024-03-11T02:00:00Z,?,A\nout,a,2024-03-11T12:00:00Z,?,A\n")
    source = read(tmp_path, {"window": {"as_of": "2024-03-10", "timezone": "America/New_York"}})
    assert rows(source, "question_id") == rows(source.questions, "question_id") == ["in"]


def test_a_catalog_table_is_read_within_the_window(spark, write, read, rows, refusal, tmp_path):
    times = {9: ["2024-03-09 12:00"], 10: ["2024-03-09 23:00", "2024-03-10 00:00", None]}
    for day, at in times.items():
        answers = {"task": [day] * len(at), "worker": [1] * len(at), "label": ["A"] * len(at), "timestamp": at}
        write(f"dt=2024-03-{day:02}/part.parquet", answers)
    for day in (7, 11):
        write(f"dt=2024-03-{day:02}/part.parquet", b"corrupt")
    columns = "task long, worker long, label string, timestamp string, dt string"
    spark.sql(f"create table reading_log ({columns}) using parquet partitioned by (dt) location '{tmp_path}'")
    try:
        spark.catalog.recoverPartitions("reading_log")
        source = read("table:default.reading_log", {"window": {"as_of": "2024-03-09", "days": 1}})
        assert rows(source) == [(10, 1, "A"), (9, 1, "A")]
        assert "part.parquet is corrupt" in refusal("table:reading_log")
    finally:
        spark.sql("drop table reading_log")
    assert "table:reading_log cannot be read" in refusal("table:reading_log")
