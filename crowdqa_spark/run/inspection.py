"""`crowdqa check`: what the inputs were understood to be. Fits and writes nothing."""

from collections.abc import Iterator
from contextlib import closing

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from crowdqa_spark.frames import one_row
from crowdqa_spark.groups.memberships import find_memberships
from crowdqa_spark.inputs.checked import Checked, check, refuse_unusable
from crowdqa_spark.inputs.choices import MOST_CLASSES
from crowdqa_spark.inputs.reading import read_source
from crowdqa_spark.methods import registry
from crowdqa_spark.methods.method import Context
from crowdqa_spark.run.analysis import explained_failures, sized_for
from crowdqa_spark.run.manifest import of_log
from crowdqa_spark.settings import Settings
from crowdqa_spark.workspace import Workspace

EXAMPLES = 3


def inspect(spark: SparkSession, inputs: dict[str, str], settings: Settings) -> Iterator[str]:
    """Lines to show. Ends with the refusal that a run would meet, if any."""
    with closing(Workspace(spark)) as workspace, explained_failures():
        sources = {table: read_source(spark, table, location, settings) for table, location in inputs.items()}
        for table, source in sources.items():
            yield f"{table}: {source.name} ({source.file_format}, {source.layout} layout)"
            for name, kind in source.rows.drop("reason", "detail").dtypes:
                yield f"  {name} ({kind})" + (f" from {source.columns[name]!r}" if name in source.columns else "")
        with sized_for(sources["answers"], settings, workspace) as size:
            checked = check(sources["answers"], sources.get("questions"), settings, size, workspace)
            yield from _describe(checked)
            refuse_unusable(checked, settings)
            memberships = find_memberships(sources, settings, workspace)
            if memberships:
                yield f"groups with members: {len(memberships.columns):,}"
            methods, _ = registry.choose([registry.ALL], Context(checked, settings, workspace, memberships, sources))
            yield f"methods that these inputs allow: {', '.join(methods)}"


def _describe(checked: Checked) -> Iterator[str]:
    rows = checked.rows
    participants = one_row(checked.answers, count=F.count_distinct("participant_id"))["count"]
    yield f"rows: {rows.rows_read:,} read, {checked.used:,} used, {sum(rows.reasons.values()):,} set aside"
    yield f"questions: {checked.questions:,}, of which {checked.answered:,} answered and {checked.keys:,} with a key"
    yield f"participants: {participants:,}"
    many = (
        f"over {MOST_CLASSES}, such as {', '.join(map(repr, rows.given_choices[:5]))}" if rows.given_choices else "none"
    )
    yield f"choices: {', '.join(map(repr, checked.classes)) or many}"
    if rows.missing_confidence:
        yield f"confidence: missing on {rows.missing_confidence:,} rows, which get the middle grade"
    for reason, count in rows.reasons.items():
        yield f"set aside, {reason}: {count:,}"
        for row in rows.set_aside.where(F.col("reason") == reason).drop("reason").head(EXAMPLES):
            yield f"  {', '.join(f'{name}={value!r}' for name, value in row.asDict().items() if value is not None)}"
    yield from (f"note: {note}" for note in of_log(checked)["notes"])
