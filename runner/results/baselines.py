"""Which row a row's speedup is against."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

_SHARED = ("problem_id", "conditions_id", "backend", "device")
BASELINE_COLUMNS = (*_SHARED, "variant", "impl", "baseline", "time_us", "fingerprint")
Values = Mapping[str, Any]


class Baselines:
    def __init__(self, rows: Iterable[Values]) -> None:
        self._fastest: dict[tuple[Any, ...], Values] = {}
        for row in sorted((row for row in rows if row["time_us"]), key=lambda row: row["time_us"]):
            for key in _keys(row, row["impl"]):
                self._fastest.setdefault(key, row)

    def of(self, row: Values) -> Values | None:
        """The fastest under the same conditions; where there is one, of the same variant."""
        return next((self._fastest[key] for key in _keys(row, row["baseline"]) if key in self._fastest), None)


def _keys(row: Values, impl: str) -> list[tuple[Any, ...]]:
    key = (impl, *(row[name] for name in _SHARED))
    return [(*key, row["variant"]), key] if row["conditions_id"] else [(*key, row["variant"])]
