import json

RECORDS = [{"task": 1, "worker": "çağ", "label": "A"}, {"label": None, "worker": "bo", "task": 2, "confidence": 3}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
ANSWERS = [(1, "çağ", "A"), (2, "bo", None)]


def test_lines_keep_their_types_and_keys_that_come_late(write, read, rows):
    source = read(write("log.jsonl.gz", "\ufeff" + LINES.replace("\n", "\r\n\r\n")))
    assert rows(source, "question_id", "choice", "confidence", "reason") == [(1, "A", None, None), (2, None, 3, None)]


def test_a_list_of_records_is_read(write, read, rows):
    assert rows(read(write("log.json", json.dumps(RECORDS, indent=1)))) == ANSWERS


def test_a_truncated_list_is_refused(write, refusal):
    assert "log.json is not a valid JSON list" in refusal(write("log.json", json.dumps(RECORDS)[:-20]))


def test_lines_that_are_not_one_object_are_broken_records(write, read, rows):
    joined = LINES.replace("\n", "")
    source = read(write("log.jsonl", f'{LINES}{joined}\n{{"task": 3, "wor'))
    broken = rows(source.rows.where("reason = 'broken record'"), "detail")
    assert len(broken) == 2
    assert broken[1].endswith('log.jsonl has a line that is not one JSON object: {"task": 3, "wor')


def test_another_encoding_needs_its_setting(write, read, rows, refusal, as_if_large):
    path = write("log.jsonl", (LINES.splitlines(keepends=True)[1] * 40 + LINES).encode("cp1254"))
    assert "log.jsonl is not utf-8 text" in refusal(path)
    assert set(rows(read(path, {"answers.encoding": "cp1254"}))) == set(ANSWERS)


def test_a_list_is_one_choice_or_several(write, read, rows):
    text = '{"task":1,"worker":1,"label":["A"]}\n{"task":2,"worker":1,"label":["A","B"]}\n'
    assert rows(read(write("log.jsonl", text)), "choice", "reason") == [("A", None), (None, "several choices")]


def test_nested_ids_and_keys_in_two_cases_are_refused(write, refusal):
    assert "holds nested values" in refusal(write("a.jsonl", '{"task":1,"worker":{"id":1},"label":"A"}'))
    assert "twice" in refusal(write("b.jsonl", '{"task":1,"worker":1,"label":"A"}\n{"Task":1}'))
