import json

import pytest

REJECTED, SEVERAL = "rejected or cancelled work", "several choices"
WITH_REASON = ("question_id", "participant_id", "choice", "reason")


def test_wide_keeps_keys_and_questions_that_nobody_answered(write, read, rows):
    source = read(write("w.csv", "Spring quiz,,,\n,ana,bo,Gold\nq1,A, ,A\nq2,,,B\nq3,A\n"), {"answers.format": "wide"})
    assert rows(source, *WITH_REASON) == [("q1", "ana", "A", None), (None, None, None, "broken record")]
    assert rows(source.questions, "question_id", "correct_choice") == [("q1", "A"), ("q2", "B")]


def test_wide_parquet_keeps_integers(write, read, rows):
    path = write("w.parquet", {"ana": [0, 5], "nr": [1, 2], "b.o": [5.0, float("nan")]})
    source = read(path, {"answers.format": "wide", "answers.columns.question_id": "nr"})
    assert rows(source.rows.dropna()) == [(1, "ana", 0), (1, "b.o", 5), (2, "ana", 5)]


def test_survey_numbers_its_rows_and_sets_ticked_boxes_aside(write, read, rows):
    text = (
        "Timestamp,Total score,Which?,Which? [Score],Which?,Why?\n2024/05/01 1:00:00 PM GMT+2,1 / 2,A;B,0 / 1,a; b,\n"
    )
    source = read(write("form.csv", text), {"answers.format": "survey"})
    assert rows(source, *WITH_REASON, "answered_at") == [
        ("Which? (2)", "form.csv, line 2", "a; b", None, "2024-05-01 11:00:00"),
        ("Which?", "form.csv, line 2", "A;B", SEVERAL, "2024-05-01 11:00:00"),
    ]
    assert rows(source.questions, "question_id") == ["Which? (2)", "Which?", "Why?"]


def test_survey_uses_an_id_column(write, read, rows):
    source = read(write("form.csv", "Username,Name,Q1\nana@x,Ana,A\n"), {"answers.format": "survey"})
    assert rows(source) == [("Q1", "ana@x", "A")]


def test_mturk_makes_a_question_of_each_field(write, read, rows):
    path = write(
        "batch.csv",
        "HITId,WorkerId,AssignmentStatus,SubmitTime,WorkTimeInSeconds,Answer.a,Answer.b,Approve,Reject\n"
        "h,ana,Approved,Wed May 01 08:00:00 PDT 2024,4,X,X|Y\n"
        "h,bo,Rejected,Wed May 01 09:00:00 PDT 2024,2,Y,,,\n",
    )
    assert rows(read(path), *WITH_REASON, "answered_at", "response_ms") == [
        ("h/a", "ana", "X", None, "2024-05-01 15:00:00", 4000),
        ("h/a", "bo", "Y", REJECTED, "2024-05-01 16:00:00", 2000),
        ("h/b", "ana", "X|Y", SEVERAL, "2024-05-01 15:00:00", 4000),
    ]
    assert rows(read(path, {"answers.columns.choice": "Answer.a"})) == [("h", "ana", "X"), ("h", "bo", "Y")]


def test_mturk_options_in_true_or_false_columns_are_one_question(write, read, rows):
    path = write(
        "batch.csv",
        "HITId,WorkerId,Answer.mood.glad,Answer.mood.sad,Approve,Reject\n"
        "h,ana,true,false\nh,bo,FALSE,True\nh,cy,true,true\nh,di,false,false\nh,ed\n",
    )
    assert rows(read(path), *WITH_REASON) == [
        ("h", "ana", "glad", None),
        ("h", "bo", "sad", None),
        ("h", "cy", "glad|sad", SEVERAL),
        ("h", "di", None, None),
        (None, None, None, "broken record"),
    ]


def test_mturk_option_groups_stand_beside_other_fields(write, read, rows):
    fields = {"stars.4.0": False, "stars.4.5": True, "pet.label": "cat", "pet.note": "true", "seen.on": False}
    fields |= {"page.1.yes": True, "page.1.no": False, "page.2.yes": False, "page.2.no": True}
    path = write("b.parquet", {"HITId": ["h"], "WorkerId": ["ana"]} | {f"Answer.{k}": [v] for k, v in fields.items()})
    assert dict(rows(read(path), "question_id", "choice")) == {
        "h/stars": "4.5",
        "h/pet.label": "cat",
        "h/pet.note": "true",
        "h/seen.on": "false",
        "h/page.1": "yes",
        "h/page.2": "no",
    }
    assert rows(read(path, {"answers.columns.choice": "Answer.stars"})) == [("h", "ana", "4.5")]


def test_toloka_tells_tasks_by_their_inputs_and_carries_keys(write, read, rows):
    text = (
        "INPUT:left,INPUT:right,OUTPUT:best,GOLDEN:best,ASSIGNMENT:assignment_id,ASSIGNMENT:worker_id,ASSIGNMENT:status\n"
        "a,b,L,R,page,ana,APPROVED\na,c,R,,page,ana,APPROVED\na,b,L,,other,bo,REJECTED\n"
    )
    source = read(write("pool.tsv", text.replace(",", "\t")))
    assert rows(source, *WITH_REASON) == [
        ("a | b", "ana", "L", None),
        ("a | b", "bo", "L", REJECTED),
        ("a | c", "ana", "R", None),
    ]
    assert rows(source.questions, "question_id", "correct_choice") == [("a | b", "R"), ("a | c", None)]


def test_label_studio_makes_a_question_of_each_task_and_control(write, read, rows, refusal):
    def result(control, *choices):
        return {"from_name": control, "value": {"choices": choices}}

    comment = {"from_name": "remark", "value": {"text": ["hard"]}}
    annotations = [
        {"completed_by": 1, "ground_truth": True, "result": [result("hue", "red"), result("size", "S", "M"), comment]},
        {"completed_by": {"id": 2, "email": "bo@x"}, "result": [result("hue", "blue")]},
        {"completed_by": 3, "was_cancelled": True, "result": []},
    ]
    text = json.dumps([{"id": 1, "data": {}, "annotations": annotations}, {"id": 2, "data": {}, "annotations": []}])
    source = read(write("export.json", text))
    assert rows(source, *WITH_REASON) == [
        ("1/hue", 1, "red", None),
        ("1/hue", 2, "blue", None),
        ("1/hue", 3, None, REJECTED),
        ("1/size", 1, None, SEVERAL),
    ]
    assert rows(source.questions, "question_id", "correct_choice") == [
        ("1/hue", "red"),
        ("1/size", None),
        ("2/hue", None),
    ]
    assert "cut.json is not a valid JSON list" in refusal(write("cut.json", text[:-10]))


def test_label_studio_controls_have_a_limit(write, refusal):
    results = [{"from_name": f"c{number}", "value": {"choices": ["A"]}} for number in range(1001)]
    path = write("export.json", json.dumps([{"id": 1, "annotations": [{"completed_by": 1, "result": results}]}]))
    assert "1,001 different controls (from_name), and the limit is 1,000" in refusal(path)


def test_millionaire_files_have_no_header(write, read, rows):
    settings = {"answers.format": "millionaire"}
    answers = read(write("a.csv", "9,5,70,C,2,2013-01-01 10:00:09,2013-01-01 10:00:01,2013-01-01 10:00:04\n"), settings)
    assert rows(answers, "question_id", "participant_id", "confidence", "response_ms") == [("70", "5", "2", 3000)]
    assert answers.confidence_order == ["3", "2", "1"]
    questions = read(write("q.csv", "70,4,Kaç?,2013-01-01 10:00:00,bir,iki,üç,dört,C,1\n"), settings, "questions")
    assert rows(questions, "question_id", "level", "text", "choice_C", "correct_choice") == [
        ("70", 4, "Kaç?", "üç", "C")
    ]
    assert read(write("keys.csv", "question_id,gold\n70,C\n"), settings, "questions").layout == "long"


@pytest.mark.parametrize("layout", ["mturk", "toloka", "label_studio", "millionaire"])
def test_a_layout_that_does_not_fit_is_refused(write, refusal, layout):
    assert "answers.format" in refusal(write("log.csv", "task,worker,label\n1,a,A\n"), {"answers.format": layout})


@pytest.mark.parametrize(
    "name", ["long.csv", "wide.csv", "survey.csv", "mturk.csv", "toloka.tsv", "label_studio.json", "millionaire.csv"]
)
def test_every_export_holds_the_same_quiz(shared, read, rows, name):
    layout = name.partition(".")[0]
    source = read(
        shared / "exports" / name, {"answers.format": layout} if layout in ("wide", "survey", "millionaire") else {}
    )
    votes = {}
    for question, _, choice, reason in rows(source, *WITH_REASON):
        votes[question] = votes.get(question, "") + ("" if reason else choice)
    assert source.layout == layout
    assert sorted("".join(sorted(choices)) for choices in votes.values()) == ["ABB", "AD", "CCD"]


def test_the_published_questions_load_whole(shared, read, rows):
    path = shared / "data/millionaire/as_published/question.csv"
    texts = rows(read(path, {"questions.format": "millionaire"}, "questions"), "text")
    assert len(texts) == 1908
    assert set("çğıİöşü") <= set("".join(texts))


def test_a_wide_file_equals_its_parquet_twin(shared, read, rows):
    folder = shared / "data/quiz/english"
    twin = {(str(question), *rest) for question, *rest in rows(read(folder / "answers.parquet"))}
    assert set(rows(read(folder / "answers_wide.csv", {"answers.format": "wide"}))) == twin
