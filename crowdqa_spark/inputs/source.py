"""What a reader hands to the checks."""

from dataclasses import dataclass, field
from enum import StrEnum

from pyspark.sql import DataFrame


class Reason(StrEnum):
    """Why a row of answers is set aside."""

    BROKEN_RECORD = "broken record"
    MISSING_ID = "missing id"
    NOT_OFFERED = "choice not offered"
    BLANK_CHOICE = "blank choice"
    SEVERAL_CHOICES = "several choices"
    REJECTED = "rejected or cancelled work"
    REPEATED = "repeated answer"
    SUPERSEDED = "superseded by a later answer"
    CONFLICTING = "conflicting answers with no time to tell"


# The rest are ordinary, and never count toward `gates.max_malformed_share`.
MALFORMED = (Reason.BROKEN_RECORD, Reason.MISSING_ID, Reason.NOT_OFFERED)


@dataclass(frozen=True)
class Source:
    """One input table, with the product's column names and types, and not yet checked.

    Ids are text or integers. Choices and keys are text, integers, booleans or fractions. Blanks and NaN are null, and
    text has no surrounding space. Times are instants. `level` is an integer where it can be, and otherwise text.
    Optional columns that the input lacks are absent. Answers may have two more columns: `reason`, for rows that the
    reader already knows to be unusable, and `detail`, which says where a broken record is and what it held.
    """

    rows: DataFrame
    name: str  # what messages call it: a path with no credentials, or "the answers DataFrame"
    estimated_rows: int  # sizes partitions only, so a factor of two does no harm
    file_format: str = "DataFrame"
    layout: str = "long"
    columns: dict[str, str] = field(default_factory=dict)  # the product's name to the input's
    questions: DataFrame | None = None  # keys and texts that an export of answers carries
    confidence_order: list[str] | None = None  # where the layout fixes it
    notes: tuple[str, ...] = ()  # what users should know about how it was read
