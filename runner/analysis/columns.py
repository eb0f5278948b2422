"""Which columns a table of results has, and how each cell reads, in a terminal, in Markdown or on a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from runner.analysis.display import figure_text, interval_text, short_text, title, value_text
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
# With fewer operations to a byte than this, the memory bounds a kernel on every device.
_LEAST_FLOPS_PER_BYTE = 2


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    cells: Sequence[str]
    numeric: bool = False
    is_label: bool = False  # says which case the row is, rather than how it went
    dispensable: int = 0  # 0 is always shown; the highest is the first to be left out of a narrow table
    short_cells: Sequence[str] | None = None  # where some hold long lists


def comes_from_memory(record: Record) -> bool:
    """With a hot cache it need not, so a share of the memory's peak would mean nothing."""
    return bool(record["cache"] != "hot")


def result_columns(
    records: Sequence[Record], labels: Sequence[str], extra: Sequence[str] = ()
) -> list[Column]:
    """The labels, the status, the figures that some row has, and the `extra` columns."""
    if "pct_peak_gbps" not in extra:
        records = [row if comes_from_memory(row) else row | {"pct_peak_gbps": None} for row in records]
    figures = [name for name in _FIGURE_TITLES if distinct(records, name)]
    if not any(map(_has_telling_flops, records)):
        figures = [name for name in figures if not name.endswith("tflops")]
    statistics = distinct(records, "statistic")
    if "median" not in statistics and "median_us" in figures:
        figures.remove("median_us")
    if not figures and distinct(records, "max_abs_err"):
        figures = ["max_abs_err"]
    names = dict.fromkeys([*labels, "status", *figures, *extra])
    gbps, tflops = (max(distinct(records, name), default=0) for name in ("pct_peak_gbps", "pct_peak_tflops"))
    required = [*extra] if statistics == ["median"] else [*extra, "mean_us"]
    ranks = (_COMPUTE_BOUND if tflops > gbps else _MEMORY_BOUND) | dict.fromkeys(required, 0)
    columns = [make_column(records, name, name in labels, ranks.get(name, 0)) for name in names]
    if "speedup" in names and "speedup_low" not in names and distinct(records, "speedup_low"):
        cells = [interval_text(row["speedup_low"], row["speedup_high"]) for row in records]
        interval = Column("speedup_low", "interval", cells, numeric=True, dispensable=2)
        columns.insert(list(names).index("speedup") + 1, interval)
    return [replace(column, short_cells=None) if column.name in extra else column for column in columns]


def _has_telling_flops(record: Record) -> bool:
    if record["model"]:
        return False
    return bool(record["tflops"] and 1000 * record["tflops"] >= _LEAST_FLOPS_PER_BYTE * (record["gbps"] or 0))


def make_column(records: Sequence[Record], name: str, is_label: bool = False, dispensable: int = 0) -> Column:
    values = [record[name] for record in records]
    kinds = set(map(type, values)) - {type(None)}
    measured = kinds == {float} and title(name) == name != "next_best"
    if name == "warnings":
        values = [", ".join(value or ()) for value in values]
    if name == "kernel_shares":
        values = [", ".join(f"{share:.0%}" for share in value or ()) for value in values]
    return Column(
        name=name,
        title=value_text((_FIGURE_TITLES | _OTHER_TITLES).get(name, title(name))),
        cells=list(map(figure_text if measured else value_text, values)),
        numeric=bool(kinds) and kinds <= {int, float},
        is_label=is_label,
        dispensable=dispensable,
        short_cells=_short_cells(values) if is_label and tuple in kinds else None,
    )


def _short_cells(values: Sequence[Any]) -> list[str] | None:
    """Different lists that would read alike are numbered."""
    alike: dict[str, list[Any]] = {}
    for value in dict.fromkeys(values):
        alike.setdefault(short_text(value), []).append(value)
    texts = {
        value: f"{text}#{number}" if len(own) > 1 else text
        for text, own in alike.items()
        for number, value in enumerate(own, 1)
    }
    is_shorter = any(text != value_text(value) for value, text in texts.items())
    return [texts[value] for value in values] if is_shorter else None
