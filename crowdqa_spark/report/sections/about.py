"""What the run read, how long it took, and which methods it skipped."""

from crowdqa_spark.report.parts import Cell, Section, Table
from crowdqa_spark.report.results import Results
from crowdqa_spark.report.text import label, number

LONGEST_LOCATION = 300


def this_run(results: Results) -> Section:
    manifest = results.manifest
    inputs: list[list[str | Cell]] = [
        [name, Cell(label(source["location"], LONGEST_LOCATION), f"{source['format']}, {source['layout']} layout")]
        for name, source in manifest["inputs"].items()
    ]
    seconds = [[stage, number(taken, 1)] for stage, taken in manifest["seconds"].items()]
    tables = [
        Table("Inputs", ["Table", "Location"], inputs, text_columns=2),
        Table("Time", ["Stage", "Seconds"], seconds, "Up to the writing of this page."),
    ]
    if skipped := [[name, f"It {why}"] for name, why in manifest["skipped_methods"].items()]:
        tables.append(Table("Skipped by --method all", ["Method", "Why"], skipped, text_columns=2, wide=True))
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    return Section("This run", f"Run {manifest['run_id']}, with {versions}. Its settings are in manifest.json.", tables)
