"""What a job's cases are expanded from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


class CaseSource(Protocol):
    """Rows of parameters. Each is crossed with the grid, the dtypes and the impls.

    The same config must give the same rows, since `resume` and every shard ask again.
    """

    @property
    def key(self) -> str:
        """The config key that is blamed for a wrong row."""

    def count(self, dtypes: int) -> int:
        """Its rows times their dtypes. Asked first, so that too large a sweep is refused at once."""

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        """A parameter that a row lacks takes its default. May raise BadKeyError."""


@dataclass(frozen=True)
class ListedRows:
    """As written in YAML, or read from a CSV file."""

    rows: Sequence[Mapping[str, Any]]
    key: str = "shapes"

    def count(self, dtypes: int) -> int:
        return sum(1 if row.get("dtype") else dtypes for row in self.rows)

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        return iter(self.rows)
