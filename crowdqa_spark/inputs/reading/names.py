"""Each table's columns, and how they are found among the input's."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from crowdqa_spark.errors import Refusal, nearest
from crowdqa_spark.inputs.reading.request import Request

LISTED_NAMES = 30


class Kind(Enum):
    ID = auto()
    CHOICE = auto()
    LEVEL = auto()
    TEXT = auto()
    NUMBER = auto()
    TIME = auto()
    AS_GIVEN = auto()


@dataclass(frozen=True)
class Wanted:
    kind: Kind
    usual: str = ""  # other names, taken when the product's own is absent
    last_resort: str = ""  # names that often mean something else, taken when the usual ones are absent too
    required: bool = False


_QUESTION = Wanted(Kind.ID, "task task_id item item_id question qid", required=True)
_PARTICIPANT = Wanted(
    Kind.ID,
    "participant worker worker_id user user_id annotator annotator_id rater rater_id respondent respondent_id "
    "player player_id performer",
    required=True,
)
_CHOICE = Wanted(Kind.CHOICE, "label answer", "response vote", required=True)
_APP = Wanted(Kind.ID, "app package package_name", required=True)

TABLES: dict[str, dict[str, Wanted]] = {
    "answers": {
        "question_id": _QUESTION,
        "participant_id": _PARTICIPANT,
        "choice": _CHOICE,
        "confidence": Wanted(Kind.AS_GIVEN),
        "answered_at": Wanted(Kind.TIME, "timestamp submitted_at", "created_at"),
        "response_ms": Wanted(Kind.NUMBER, "response_time_ms"),
    },
    "questions": {
        "question_id": Wanted(Kind.ID, "task task_id item item_id qid", "id question", required=True),
        "correct_choice": Wanted(
            Kind.CHOICE, "truth gold true_label gold_label ground_truth correct_answer", "key label answer"
        ),
        "level": Wanted(Kind.LEVEL),
        "topic": Wanted(Kind.TEXT),
        "program_id": Wanted(Kind.ID),
        "asked_at": Wanted(Kind.TIME),
        "text": Wanted(Kind.TEXT, "question_text", "question"),
    },
    "installs": {
        "participant_id": _PARTICIPANT,
        "app_id": _APP,
        "event": Wanted(Kind.TEXT, "event_type"),
        "event_at": Wanted(Kind.TIME, "timestamp event_time", "installed_at created_at"),
    },
    "apps": {"app_id": _APP, "category": Wanted(Kind.TEXT, "genre", required=True)},
    "groups": {
        "participant_id": _PARTICIPANT,
        "group": Wanted(Kind.TEXT, "group_id group_name", required=True),
        "weight": Wanted(Kind.NUMBER),
    },
    "hits": {
        "question_id": _QUESTION,
        "choice": _CHOICE,
        "hits": Wanted(Kind.NUMBER, required=True),
        "choice_hits": Wanted(Kind.NUMBER),
    },
    "corpus": {"text": Wanted(Kind.TEXT, "document content body", required=True)},
}


def plain(name: str) -> str:
    """`Worker ID`, `workerId` and `worker_id` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def kind_of(table: str, column: str) -> Kind:
    return TABLES[table][column].kind if column in TABLES[table] else Kind.TEXT


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED_NAMES:,} more" if len(names) > LISTED_NAMES else ""
    return ", ".join(repr(name[:200]) for name in names[:LISTED_NAMES]) + more


def candidates(column: str, names: Sequence[str], request: Request) -> list[str]:
    """The names that have the best claim to be this column."""
    if (mapped := request.options.columns.get(column)) is not None:
        exact = [name for name in names if name == mapped]
        return (exact or [name for name in names if plain(name) == plain(mapped) != ""]) if mapped else []
    wanted = TABLES[request.table].get(column, Wanted(Kind.TEXT))
    # Beside `id`, `question` is the text; so names of last resort are tried one by one.
    for tier in (column, wanted.usual, *wanted.last_resort.split()):
        spellings = set(map(plain, tier.split()))
        if found := [name for name in names if plain(name) in spellings]:
            return found
    return []


def find_columns(
    names: Sequence[str], origin: str, request: Request, only: Collection[str] | None = None
) -> dict[str, str]:
    """The product's name to the input's, for the columns that are there. Those the user mapped are settled first."""
    table, mapped = request.table, request.options.columns
    for column in mapped:
        if column not in TABLES[table] and not (table == "questions" and column.startswith("choice_")):
            closest = nearest(column, TABLES[table])
            raise Refusal(f"There is no setting '{table}.columns.{column}'. Did you mean '{table}.columns.{closest}'?")
    found: dict[str, str] = {}
    for column in dict.fromkeys([*mapped, *TABLES[table]]):
        if only is not None and column not in only:
            continue
        free = names if column in mapped else [name for name in names if name not in found.values()]
        match candidates(column, free, request):
            case [name]:
                found[column] = name
            case [] if mapped.get(column):
                raise Refusal(
                    f"{origin} has no column {mapped[column]!r}, which {table}.columns.{column} names. "
                    f"Its columns are {listed(names)}."
                )
            case [_, _, *_] as several:
                raise Refusal(
                    f"{origin}: {column} could be any of the columns {listed(several)}. "
                    + (
                        f"Choose one, as in --set {table}.columns.{column}={several[0]!r}."
                        if len(set(several)) > 1
                        else "Rename all but one of them."
                    )
                )
    return found


def require_columns(found: Collection[str], names: Sequence[str], origin: str, table: str, hint: str = "") -> None:
    if missing := [column for column, wanted in TABLES[table].items() if wanted.required and column not in found]:
        mend = " ".join(f"--set {table}.columns.{column}=NAME" for column in missing)
        raise Refusal(
            f"{origin} has no column for {', '.join(missing)}. Its columns are {listed(names)}.\n"
            f"Say which is which with {mend}.{hint}"
        )
