"""`search`: the first paper's baseline, which asks documents and not people.

    hits          the choice with most hits for question + choice (Eq. 5)
    association   those hits over the choice's own hits (Eq. 6)

Hits come from the user's table, or are counted in the user's corpus: the documents that hold every term.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs import choices, ids
from crowdqa_spark.inputs.source import Source
from crowdqa_spark.methods.method import Context


def need(context: Context) -> str | None:
    columns = context.checked.sheet.columns
    if "hits" in context.sources:
        if context.settings.search.rule == "association" and "choice_hits" not in context.sources["hits"].rows.columns:
            return f"needs a choice_hits column in {context.sources['hits'].name} for search.rule=association."
        return None
    if "corpus" not in context.sources:
        return "needs hit counts. Give --hits, or --corpus with documents to count them in."
    if "text" not in columns or not choices.offered_columns(columns):
        return "needs the texts of questions and choices. Give --questions with text and choice_<X> columns."
    return None


def tally(context: Context) -> DataFrame:
    hits = _given_hits(context.sources["hits"], context) if "hits" in context.sources else _corpus_hits(context)
    weight = F.col("hits").cast("double")
    if context.settings.search.rule == "association":
        weight = F.try_divide(weight, F.col("choice_hits"))
    by_choice = hits.groupBy("question_id", "choice").agg(F.coalesce(F.max(weight), F.lit(0.0)).alias("weight"))
    tallies = by_choice.groupBy("question_id").agg(
        F.collect_list("choice").alias("choices"), F.collect_list("weight").alias("weights"), F.lit(0).alias("votes")
    )
    return context.checked.for_every_question(tallies)


def terms(text: Column) -> Column:
    """Distinct words, in lower case. I, İ and ı all become i, since Turkish and English pair them differently."""
    plain = F.translate(F.lower(text.cast("string")), "ı\u0307", "i")
    return F.array_distinct(F.regexp_extract_all(plain, F.lit(r"[\p{L}\p{M}\p{N}]+"), 0))


def count_hits(queries: DataFrame, documents: DataFrame) -> DataFrame:
    """For each distinct `query`, an array of terms, the `documents` that hold them all.

    A query meets only the documents of its rarest term, so that common words do not multiply the join.
    """
    wanted = queries.select("query", F.explode("query").alias("term"))
    index = documents.select("document", F.explode("terms").alias("term"))
    frequency = wanted.join(index.groupBy("term").count(), "term", "left").fillna(0, "count")
    rarest = frequency.groupBy("query").agg(F.min_by("term", "count").alias("term"))
    candidates = rarest.join(index, "term", "inner").join(documents, "document", "inner")
    holds_all = F.size(F.array_except("query", "terms")) == 0
    return candidates.where(holds_all).groupBy("query").agg(F.count("*").alias("documents"))


def _corpus_hits(context: Context) -> DataFrame:
    sheet, keep = context.checked.sheet, context.workspace.keep
    labelled = [
        F.struct(F.lit(label).alias("label"), text.cast("string").alias("choice_text"))
        for label, text in choices.offered_columns(sheet.columns).items()
    ]
    options = sheet.select("question_id", "text", F.inline(F.array(*labelled))).dropna(subset=["text", "choice_text"])
    searches = keep(
        options.select(
            "question_id",
            _as_choice(F.col("label"), context).alias("choice"),
            F.array_sort(terms(F.concat_ws(" ", "text", "choice_text"))).alias("both"),
            F.array_sort(terms(F.col("choice_text"))).alias("alone"),
        ).where(F.col("choice").isNotNull())
    )
    kinds = {"both": "hits"} | ({"alone": "choice_hits"} if context.settings.search.rule == "association" else {})
    corpus = context.sources["corpus"].rows
    documents = keep(
        corpus.select(F.monotonically_increasing_id().alias("document"), terms(F.col("text")).alias("terms"))
    )
    counted = keep(count_hits(searches.select(F.explode(F.array(*kinds)).alias("query")), documents))
    for kind, name in kinds.items():
        searches = searches.join(counted.toDF(kind, name), kind, "left")
    return searches


def _given_hits(source: Source, context: Context) -> DataFrame:
    sheet = context.checked.sheet
    hits = ids.like(source.rows, sheet, "question_id").join(sheet, "question_id", "left_semi")
    if hits.isEmpty():
        raise ids.no_match("question_id", (source.name, source.rows), (context.checked.name, sheet))
    hits = hits.withColumn("given", F.col("choice")).withColumn("choice", _as_choice(F.col("choice"), context))
    if row := hits.where(F.col("choice").isNull() | (F.col("hits") < 0)).head():
        raise Refusal(
            f"{source.name} gives {row['hits']} hits to the choice {row['given']!r} of question "
            f"{row['question_id']!r}.\nWrite choices as the answers do, and counts of 0 or more."
        )
    return hits


def _as_choice(label: Column, context: Context) -> Column:
    """A label in the answers' type and spelling."""
    kind = context.checked.answers.schema["choice"].dataType
    classes = context.checked.classes
    known = choices.among_classes(label, classes) if classes else F.lit(None)
    castable = F.lit(True) if kind.typeName() == "string" else label.cast("string").rlike(r"^-?\d{1,18}$")
    return F.coalesce(known.cast(kind), F.when(castable, label.cast(kind)))
