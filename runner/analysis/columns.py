"""Which columns a table of results has, and how each cell reads, in a terminal, in Markdown or on a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from runner.analysis.display import figure_text, title, value_text
from runner.analysis.records import Record, distinct

_FIGURE_TITLES = {
    "median_us": "median us",
    "mean_us": "mean us",
    "std_us": "std us",
    "min_us": "min us",
    "gbps": "GB/s",
    "bus_gbps": "bus GB/s",
    "speedup": "speedup",
    "tflops": "TFLOPS",
    "pct_peak_gbps": "% peak GB/s",
    "pct_peak_tflops": "% peak TFLOPS",
}
_OTHER_TITLES = {"time_us": "time us", "next_best": "next best", "vs_next": "vs next", "vs_worst": "vs worst"}
# How readily a narrow table gives up a column: the figures of the limit that does not bind go first.
LAST_RESORT = 1  # a column that goes only when even single spaces between columns do not fit
_MEMORY_BOUND = {
    "max_abs_err": 5,
    "pct_peak_tflops": 4,
    "tflops": 3,
    "pct_peak_gbps": 2,
    "mean_us": LAST_RESORT,
}
_COMPUTE_BOUND = {
    "max_abs_err": 5,
    "pct_peak_gbps": 4,
    "pct_peak_tflops": 3,
    "mean_us": 2,
    "tflops": LAST_RESORT,
}


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    cells: Sequence[str]
    numeric: bool = False
    is_label: bool = False  # says which case the row is, rather than how it went
    dispensable: int = 0  # 0 is always shown; the highest is the first to be left out of a narrow table


def result_columns(
    records: Sequence[Record], labels: Sequence[str], extra: Sequence[str] = ()
) -> list[Column]:
    """The labels, the status, the figures that some row has, and the `extra` columns."""
    figures = [name for name in _FIGURE_TITLES if distinct(records, name)]
    statistics = distinct(records, "statistic")
    if "median" not in statistics and "median_us" in figures:
        figures.remove("median_us")
    if not figures and distinct(records, "max_abs_err"):
        figures = ["max_abs_err"]
    names = dict.fromkeys([*labels, "status", *figures, *extra])
    gbps, tflops = (max(distinct(records, name), default=0) for name in ("pct_peak_gbps", "pct_peak_tflops"))
    required = [*extra] if statistics == ["median"] else [*extra, "mean_us"]
    ranks = (_COMPUTE_BOUND if tflops > gbps else _MEMORY_BOUND) | dict.fromkeys(required, 0)
    return [make_column(records, name, name in labels, ranks.get(name, 0)) for name in names]


def make_column(records: Sequence[Record], name: str, is_label: bool = False, dispensable: int = 0) -> Column:
    values = [record[name] for record in records]
    kinds = set(map(type, values)) - {type(None)}
    measured = kinds == {float} and title(name) == name != "next_best"
    if name == "warnings":
        values = [", ".join(value or ()) for value in values]
    return Column(
        name=name,
        title=value_text((_FIGURE_TITLES | _OTHER_TITLES).get(name, title(name))),
        cells=list(map(figure_text if measured else value_text, values)),
        numeric=bool(kinds) and kinds <= {int, float},
        is_label=is_label,
        dispensable=dispensable,
    )
