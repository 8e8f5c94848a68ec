"""What passes from a file format to a layout, and from a layout to typing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crowdqa_spark.errors import Refusal
from crowdqa_spark.inputs.reading.expressions import with_columns

MOST_CELLS = 100_000  # in a record of a CSV file
MOST_COLUMNS = 5_000  # in any other input, where Spark plans each column


@dataclass(frozen=True)
class Sheet:
    """Records that share one list of columns, under the input's own names. An input is one sheet or several.

    Those names may hold dots or repeat, so the frame does not use them. Column 3 is `c3`, or, where the frame has
    an array called `cells`, its element 3: Spark plans one array of 10,000 cells far faster than 10,000 columns.
    """

    frame: DataFrame
    names: list[str]
    origin: str  # what messages call it
    file_format: str
    estimated_rows: int = 0
    cell_count: int = 0  # how many of the first names are elements of `cells`
    partitions: tuple[str, ...] = ()  # the names that come from folders
    broken: Column | None = None  # where a broken record is and what it held; null for a sound one
    record_id: Column | None = None
    sample: list[list[str]] = field(default_factory=list)  # the first records, where they were seen without a Spark job
    sample_is_all: bool = False
    layout: str | None = None  # where the file itself settled it
    notes: tuple[str, ...] = ()

    def at(self, position: int) -> Column:
        return F.get("cells", position) if position < self.cell_count else F.col(f"c{position}")

    def __getitem__(self, name: str) -> Column:
        return self.at(self.names.index(name))

    def with_values(self, changed: dict[str, Column]) -> Sheet:
        values = {self.names.index(name): value for name, value in changed.items()}
        columns = {f"c{position}": value for position, value in values.items() if position >= self.cell_count}
        if len(columns) < len(values):
            cells = (values.get(position, self.at(position)) for position in range(self.cell_count))
            columns["cells"] = F.array(*cells)
        return replace(self, frame=with_columns(self.frame, columns))

    def sampled(self, name: str | None) -> list[str]:
        if name not in self.names[: self.cell_count]:
            return []
        position = self.names.index(name)
        return [value for record in self.sample if position < len(record) and (value := record[position].strip())]

    def select(self, columns: dict[str, Column]) -> DataFrame:
        """These columns, and `detail` where a record may be broken."""
        detail = {} if self.broken is None else {"detail": self.broken}
        return self.frame.select(*(column.alias(name) for name, column in (columns | detail).items()))

    def select_sound(self, columns: dict[str, Column]) -> DataFrame:
        """These columns of the records that are not broken."""
        rows = self.select(columns)
        return rows if self.broken is None else rows.where(F.col("detail").isNull()).drop("detail")


@dataclass(frozen=True)
class Input:
    """The sheets of one table, less the date partitions that lie outside the window."""

    name: str  # what messages call it
    sheets: list[Sheet]
    # Opens the date partitions next to the window, and gives notes on them.
    neighbours: Callable[[], tuple[list[Sheet], list[str]]] = lambda: ([], [])
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Arranged:
    """One sheet with a row for each answer and the product's column names, but still the input's types."""

    rows: DataFrame
    columns: dict[str, str]
    questions: DataFrame | None = None
    rows_per_record: int = 1
    confidence_order: list[str] | None = None
    notes: list[str] = field(default_factory=list)


def refuse_if_too_wide(origin: str, count: int, limit: int = MOST_COLUMNS) -> None:
    if count > limit:
        raise Refusal(f"{origin} has {count:,} columns, and the limit is {limit:,}. Give it one row for each answer.")


def by_position(frame: DataFrame) -> DataFrame:
    return frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))
