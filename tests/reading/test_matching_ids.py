import pytest

from crowdqa_spark.errors import Refusal
from crowdqa_spark.frames import small_table
from crowdqa_spark.inputs import ids


def as_integers(spark, *texts):
    return ids.like(small_table(spark, app_id=list(texts)), small_table(spark, app_id=[7]), "app_id")


def test_padded_ids_match_their_integers(spark, rows):
    assert rows(as_integers(spark, "007", "007", "8", "x", "y"), "app_id") == [7, 7, 8]


def test_two_ids_that_are_one_integer_are_refused(spark):
    with pytest.raises(Refusal, match="both '007' and '7'"):
        as_integers(spark, "7", "8", "007")
