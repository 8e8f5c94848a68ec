"""Options that several commands share."""

import glob
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crowdqa_spark.errors import Refusal
lazy from crowdqa_spark.settings import Settings, make_settings, parse_assignment

SMALL_INPUT_BYTES = 4_000_000


def _path(text: str) -> Any:
    return Option(metavar="PATH", help=text, show_default=False)


Answers = Annotated[str, _path("The answers: a file, a folder, a glob, a URI or table:db.name.")]
Questions = Annotated[str | None, _path("The questions, with their keys, levels and topics.")]
Installs = Annotated[str | None, _path("Who has which app. Needs --apps.")]
Apps = Annotated[str | None, _path("Each app's category.")]
Groups = Annotated[str | None, _path("Any other memberships, such as country or team.")]
Hits = Annotated[str | None, _path("Hit counts for the search method.")]
Corpus = Annotated[str | None, _path("Documents in which the search method counts hits.")]
Out = Annotated[str, Option(metavar="DIR", help="The folder to write to.", show_default=False)]
Published = Annotated[
    str, Argument(metavar="DIR", help="An output folder, or one run's own folder.", show_default=False)
]
AsOf = Annotated[str | None, Option(metavar="DATE", help="Count what happened up to the end of this day.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
Assignments = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting. Repeatable.")]


def given(**locations: str | None) -> dict[str, str]:
    for name, location in locations.items():
        if location == "":
            raise Refusal(f"--{name} is empty. Give a path; a shell variable may be unset.")
    return {name: location for name, location in locations.items() if location is not None}


def read_settings(config: Path | None, assignments: list[str] | None, as_of: str | None) -> Settings:
    try:
        from_file = tomllib.loads(config.read_text(encoding="utf-8-sig")) if config else None
    except (OSError, ValueError) as error:
        raise Refusal(f"--config {config} cannot be read: {error}.\nGive a TOML file in UTF-8.") from None
    day = {} if as_of is None else {"window.as_of": as_of}
    return make_settings(from_file, *map(parse_assignment, assignments or []), day)


def looks_small(locations: Iterable[str]) -> bool:
    """Whether the inputs are local and so small that Java's quick compiler beats its thorough one."""
    size = 0
    for location in locations:
        if ":" in location:
            return False
        for match in map(Path, glob.iglob(location)):  # noqa: PTH207 (Path.glob takes no absolute pattern)
            for file in match.rglob("*") if match.is_dir() else [match]:
                size += file.stat().st_size if file.is_file() else 0
                if size > SMALL_INPUT_BYTES:
                    return False
    return True
