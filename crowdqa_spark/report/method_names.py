"""A few words on each method, to stand under its name."""

from crowdqa_spark.report.parts import Cell

DESCRIPTIONS = {
    "auto": "model chosen from the data",
    "mv": "majority vote",
    "co": "certain answers only",
    "cw": "weighted by confidence",
    "hybrid": "co where clear, else cw",
    "pm": "weighted by record",
    "cm": "by record and confidence",
    "ds": "Dawid-Skene",
    "expert": "knows or guesses",
    "targeted": "groups that know best",
    "search": "hits in documents",
}


def method_cell(name: str) -> Cell:
    return Cell(name, DESCRIPTIONS.get(name, ""))
