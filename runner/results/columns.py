"""Which columns a table of results has, and how each cell reads, in a terminal, in Markdown or on a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from runner.results.records import Record, distinct
from runner.results.text import figure_text, title, value_text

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
# Where space is short, the first of these is the first to go. The mean goes only if the median stands in.
_DISPENSABLE = ("max_abs_err", "pct_peak_tflops", "pct_peak_gbps", "tflops", "mean_us")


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
    required = [*extra] if statistics == ["median"] else [*extra, "mean_us"]
    return [make_column(records, name, is_label=name in labels, required=name in required) for name in names]


def make_column(
    records: Sequence[Record], name: str, is_label: bool = False, required: bool = True
) -> Column:
    values = [record[name] for record in records]
    kinds = set(map(type, values)) - {type(None)}
    measured = kinds == {float} and title(name) == name != "next_best"
    if name == "warnings":
        values = [", ".join(value or ()) for value in values]
    optional = name in _DISPENSABLE and not required
    return Column(
        name=name,
        title=value_text((_FIGURE_TITLES | _OTHER_TITLES).get(name, title(name))),
        cells=list(map(figure_text if measured else value_text, values)),
        numeric=bool(kinds) and kinds <= {int, float},
        is_label=is_label,
        dispensable=len(_DISPENSABLE) - _DISPENSABLE.index(name) if optional else 0,
    )
