import gzip

import pytest

LOG = 'task,worker,label\n007,ana,"red, dark"\n7,çağ,None\n'
ANSWERS = [("007", "ana", "red, dark"), ("7", "çağ", "None")]
FILLER = "task,worker,label\n" + "".join(f"q{number},ana,A\n" for number in range(40))


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        "\ufeff" + LOG.replace("\n", "\r\n"),
        LOG.replace("\n", "\r"),
        "Task;WORKER ;Label\n007;ana;red, dark\n\n;;\n7;çağ;None",
        "label\tUser ID\titem\t\nred, dark\tana\t007\t\n\u00a0None \tçağ\t7\t\n",
        "Quiz of March, 2024,\n\n" + LOG,
        'task, worker, label\n007, ana, "red, dark" \n7, çağ, None\n',
        ',task,worker,label\n0,007,ana,"red, dark"\n,task,worker,label\n1,7,çağ,None\n',
    ],
    ids=["plain", "windows", "old mac", "semicolons", "tabs", "title", "spaces", "joined pandas files"],
)
def test_ways_of_saving_give_the_same_answers(write, read, rows, text):
    assert rows(read(write("log.csv", text))) == ANSWERS


def test_a_folder_may_mix_column_orders_formats_and_other_files(write, read, rows, tmp_path):
    write("a [1].csv.gz", "task,worker,label\n1,ana,A\n")
    write("deeper/b.csv", "label,task,worker,confidence\nB,2,bo,certain\n")
    write("c.parquet", {"task": [3], "worker": ["cy"], "label": ["C"]})
    write("empty.csv", "")
    write("README.md", "Nightly logs")
    source = read(tmp_path)
    assert rows(source, "question_id", "choice", "confidence") == [
        ("1", "A", None),
        ("2", "B", "certain"),
        ("3", "C", None),
    ]
    assert "README.md" in source.notes[0]
    assert "empty.csv" in source.notes[1]


def test_blanks_and_nan_are_null_but_na_and_null_are_choices(write, read, rows):
    source = read(write("log.csv", "task,worker,label\n1,a,NA\n2,a,null\n3,a,NaN\n4,a, \n"))
    assert rows(source, "question_id", "choice") == [("1", "NA"), ("2", "null"), ("3", None), ("4", None)]


def test_integers_that_pandas_saved_as_floats_lose_their_point(write, read, rows):
    source = read(write("log.csv", "task,worker,label\n1.0,a,1.0\n1.5,a,\n"))
    assert rows(source) == [("1.0", "a", "1"), ("1.5", "a", None)]


@pytest.mark.parametrize("encoding", ["cp1254", "utf-16", "utf-16-be"])
def test_another_encoding_needs_its_setting(write, read, rows, refusal, encoding):
    path = write("log.csv", LOG.encode(encoding))
    assert "answers.encoding" in refusal(path)
    assert rows(read(path, {"answers.encoding": encoding})) == ANSWERS


def test_an_unclosed_quote_costs_its_own_line_only(write, read, rows):
    source = read(write("log.csv", 'task,worker,label\n1,a,"A\n2,a,B\n3,a,"C"\n4,a\n5,a,"E\n6,a,"say \\"F\\""\n'))
    found = rows(source, "choice", "reason", "detail")
    assert [choice for choice, reason, _ in found if not reason] == ["B", "C", 'say "F"']
    assert [detail.rpartition("/")[2] for _, reason, detail in found if reason == "broken record"] == [
        'log.csv, line 2 has a quote that is not closed where it should be: 1,a,"A',
        "log.csv, line 5 should have 3 cells, and has 2: 4,a",
        'log.csv, line 6 has a quote that is not closed where it should be: 5,a,"E',
    ]


def test_a_broken_record_in_another_table_is_refused(write, refusal):
    assert "my keys.csv, line 3" in refusal(write("my keys.csv", "task,gold\n1,A\n2,B,C\n"), table="questions")


@pytest.mark.parametrize(
    ("last", "choice", "in_python"),
    [
        ("z,bo,B", "B", False),
        ('"z","bo","B"', "B", False),
        ('z,"bo","a ""b"", c"', 'a "b", c', False),
        ('z,bo,"two\n\nlines"', "two\n\nlines", True),
    ],
)
def test_quotes_far_down_a_large_file_are_read(write, read, rows, as_if_large, last, choice, in_python):
    source = read(write("log.csv", f"{FILLER}{last}\ny,bo\n"))
    *sound, (_, _, detail) = rows(source, "question_id", "choice", "detail")
    assert (len(sound), sound[-1]) == (41, ("z", choice, None))
    assert "log.csv" in detail
    assert detail.endswith("y,bo")
    assert ("InArrow" in source.rows._jdf.queryExecution().analyzed().toString()) == in_python


def test_bad_bytes_far_down_a_large_file_are_refused(write, refusal, as_if_large):
    message = refusal(write("log.csv", f"{FILLER}z,çağ,A\n".encode("cp1254")))
    assert "log.csv is not utf-8" in message


def test_truncated_gzip_is_named_wherever_it_ends(write, refusal, as_if_large, tmp_path):
    packed = gzip.compress((FILLER + "".join(f"{n},{n * n},A\n" for n in range(5000))).encode())
    for size in (30, len(packed) - 500):
        (tmp_path / "log.csv.gz").write_bytes(packed[:size])
        assert "log.csv.gz is corrupt or truncated" in refusal(tmp_path / "log.csv.gz")


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("", {}, "is empty"),
        (b"PK\x03\x04...", {}, "Save it as CSV"),
        ("task,who,label\n", {}, "no column for participant_id. Its columns are 'task', 'who', 'label'"),
        ("task,worker,user_id,label\n", {}, "any of the columns 'worker', 'user_id'"),
        ("task,worker,label,label\n", {}, "Rename all but one"),
        ("question_id,ana,bo\n1,A,B\n", {}, "answers.format=wide"),
        (LOG, {"answers.columns.choice": "pick"}, "no column 'pick', which answers.columns.choice names"),
        (LOG, {"answers.columns.choise": "label"}, "Did you mean 'answers.columns.choice'"),
        (LOG, {"answers.encoding": "klingon"}, "not a known encoding"),
        (LOG, {"answers.delimiter": "::"}, "give one character"),
        pytest.param("w," * 100_000 + "w\n", {"answers.format": "wide"}, "the limit is 100,000", id="too wide"),
    ],
)
def test_refusals_name_the_cause(write, refusal, content, settings, expected):
    assert expected in refusal(write("log.csv", content), settings)


def test_a_large_file_that_cannot_be_split_is_refused(write, refusal, monkeypatch):
    monkeypatch.setattr("crowdqa_spark.inputs.reading.formats.text_start.LARGEST_UNSPLITTABLE", 10)
    assert "Cut it into smaller files" in refusal(write("log.csv.gz", LOG))


def test_a_header_alone_gives_no_rows(write, read, rows):
    assert rows(read(write("log.csv", "task,worker,label\n"))) == []


def test_mapping_and_delimiter_settings_are_used(write, read, rows):
    settings = {"answers.delimiter": "^", "answers.columns": {"question_id": "a.b", "choice": "task"}}
    source = read(write("log.csv", "a.b^worker^task\n1^ana^A\n"), settings)
    assert rows(source) == [("1", "ana", "A")]
    assert source.columns == {"question_id": "a.b", "participant_id": "worker", "choice": "task"}


def test_question_is_the_text_beside_an_id_and_otherwise_the_id(write, read, rows):
    both = read(write("a.csv", "id,question,Truth,level,choice_b.1\n1,Why?,A,2.0,So\n"), table="questions")
    assert rows(both, "question_id", "text", "correct_choice", "level") == [("1", "Why?", "A", 2)]
    assert "choice_b.1" in both.rows.columns
    alone = read(write("b.csv", "question,gold,level\nq1,A,hard\n"), table="questions")
    assert rows(alone, "question_id", "level") == [("q1", "hard")]


def test_a_weight_that_is_no_number_is_refused(write, refusal):
    assert "'1,5' in column 'weight'" in refusal(write("g.csv", "user;group;weight\na;x;1,5\n"), table="groups")


def test_a_text_file_is_a_corpus_with_one_document_a_line(write, read, rows):
    assert rows(read(write("c.txt", 'One, "two\n\nThree\n'), table="corpus"), "text") == ['One, "two', "Three"]


def test_small_files_cost_no_spark_job(spark, write, read):
    paths = [write("a.csv", LOG), write("a.parquet", {"task": [1], "worker": [1], "label": [1]})]
    before = spark.sparkContext.statusTracker().getJobIdsForGroup()
    for path in paths:
        read(path)
    assert max(spark.sparkContext.statusTracker().getJobIdsForGroup(), default=0) == max(before, default=0)
