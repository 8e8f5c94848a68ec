"""Which table is being read, and its settings."""

from dataclasses import dataclass

from crowdqa_spark.settings import Settings, Table


@dataclass(frozen=True)
class Request:
    table: str
    settings: Settings

    @property
    def options(self) -> Table:
        options: Table = getattr(self.settings, self.table)
        return options

    @property
    def layout(self) -> str | None:
        """The layout that this table's own setting asks for."""
        return getattr(self.options, "format", None)
