import pytest
from support import frame, log, verdicts_of

import crowdqa_spark as cq
from crowdqa_spark.methods.search import count_hits

CORPUS = [
    "İSTANBUL'un ırmağı: DERE",
    "istanbul IRMAĞI, dere ve çay",
    "İstanbul ırmağı ÇAY",
    "İstanbul ırmağı dere",
    "dere",
    "dere kenarı",
    "İstanbul çayırı ırmağı",
]


@pytest.mark.parametrize(("rule", "choice", "score"), [("hits", "A", 3 / 5), ("association", "B", 1 / (1 + 3 / 5))])
def test_hits_are_counted_in_a_turkish_corpus(spark, rule, choice, score):
    # With the question, Dere is in 3 documents of its 5, and Çay in 2 of its 2.
    texts = [("q1", "İstanbul ırmağı?", "Dere", "Çay"), ("q2", "Unheard of?", "Dere", "Çay")]
    questions = frame(spark, texts, "question_id string, text string, choice_A string, choice_B string")
    corpus = frame(spark, [(text,) for text in CORPUS], "text string")
    found = verdicts_of(log(spark, "q1: a=A"), "search", questions, corpus=corpus, settings={"search.rule": rule})[
        "search"
    ]
    assert (found["q1"]["choice"], found["q1"]["score"]) == (choice, pytest.approx(score))
    assert found["q2"]["status"] == "unanswered"


def test_a_query_that_repeats_counts_each_document_once(spark):
    queries = spark.createDataFrame([(["a", "b"],), (["a", "b"],), (["b"],), (["b", "z"],)], "query array<string>")
    documents = spark.createDataFrame([(1, ["b", "a"]), (2, ["b"]), (3, ["a"])], "document long, terms array<string>")
    assert sorted(map(tuple, count_hits(queries, documents).collect())) == [(["a", "b"], 1), (["b"], 2)]


def test_hits_may_come_from_a_table(spark):
    hits = frame(spark, [("q1", "x", 30), ("q1", "Y", 10)], "question_id string, choice string, hits long")
    answers = log(spark, "q1: a=X b=Y; q2: a=X")
    found = verdicts_of(answers, "search", hits=hits)["search"]
    assert (found["q1"]["choice"], found["q1"]["score"], found["q2"]["status"]) == ("X", 0.75, "unanswered")
    with pytest.raises(cq.Refusal, match="choice_hits"):
        cq.aggregate(answers, "search", hits=hits, settings={"search.rule": "association"})
