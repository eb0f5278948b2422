"""The report's charts, as Plotly figures. A chart whose data the sweep lacks is left out."""

from __future__ import annotations

import html
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from runner.analysis.columns import comes_from_memory
from runner.analysis.display import case_label, figure_text, interval_text, title, value_text, verdict_text
from runner.analysis.records import Record, distinct, group_by, label_columns
from runner.analysis.winners import Winner
from runner.results.row import RAN_RIGHT

Json = dict[str, Any]
Measure = Callable[[Record], float | None]

# Okabe and Ito's colours, which stay apart for colour-blind readers, with a darker yellow.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7a00", "#444444")
_SYMBOLS = ("circle", "diamond-open", "square", "triangle-up-open", "cross", "star-open")
_DASHES = ("solid", "dot", "dash", "dashdot")
_GREY, _RED = "#667085", "#b42318"
_MAX_BOXES = 30  # more than this cannot be labelled
_CROWDED = 500  # with more points than this, small markers hide fewer of the others
_MAX_LIMITS = 4  # peaks drawn in one chart
_TOLERANCE_RANGE = (1e-3, 1e6)  # per cent; zero and infinity are drawn at the ends of a log axis


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    caption: str
    data: list[Json]
    layout: Json
    wide: bool = False


@dataclass(frozen=True)
class _Axis:
    title: str
    measure: Measure
    log: bool = False
    suffix: str = ""


_CASE_AXIS = _Axis("case, in the order of the plan", lambda row: row["position"])


def build_charts(records: Sequence[Record], winners: Sequence[Winner]) -> list[Chart]:
    plotter = _Plotter(records, winners)
    charts = [
        _time(plotter),
        _bandwidth(plotter),
        _speedup(plotter),
        _roofline(plotter),
        _tolerance(plotter),
        _spread(plotter),
    ]
    return [chart for chart in charts if chart.data]


class _Plotter:
    """Gives each op, impl and dtype the same look in every chart."""

    def __init__(self, records: Sequence[Record], winners: Sequence[Winner]) -> None:
        self.records = records
        self._beaten = {id(row) for winner in winners for row in winner.rivals}
        self.beaten_note = " Faint dots are settings that lost to a faster one." * bool(self._beaten)
        self.labels = label_columns(records)
        self.size = _size_axis(records, self.labels)
        self._series_by = [name for name in ("op", "impl", "dtype") if name in self.labels]
        self._series = group_by(records, self._series_by)
        self._looks = {}
        self._marker_size = 7 if len(records) <= _CROWDED else 3
        coloured_by = next((name for name in ("op", "dtype") if len(distinct(records, name)) > 1), "impl")
        shaped_by = ["impl", "dtype"] if coloured_by == "op" else ["impl"]
        colours, shapes = distinct(records, coloured_by), list(group_by(records, shaped_by))
        for key, (row, *_) in self._series.items():
            shape = tuple(row[name] for name in shaped_by)
            self._looks[key] = colours.index(row[coloured_by]), shapes.index(shape)

    def colour(self, record: Record) -> str:
        return _COLOURS[self._looks[tuple(record[name] for name in self._series_by)][0] % len(_COLOURS)]

    def scatter(self, x: _Axis, y: _Axis, detail: Callable[[Record], str], joined: bool = True) -> list[Json]:
        """Failed cases come last, so that nothing covers them."""
        faint, solid, failed = [], [], []
        for key, rows in self._series.items():
            shape, colour = self._looks[key][1], self.colour(rows[0])
            name = _plain(case_label(rows[0], self._series_by))
            marker = {"color": colour, "symbol": _SYMBOLS[shape % len(_SYMBOLS)], "size": self._marker_size}
            look = {"name": name, "legendgroup": name, "marker": marker}
            right = [row for row in rows if row["status"] in RAN_RIGHT]
            for trace in self._trace([row for row in right if id(row) in self._beaten], x, y, detail):
                faint.append(
                    trace | look | {"opacity": 0.35, "showlegend": False, "marker": marker | {"size": 4}}
                )
            for trace in self._trace([row for row in right if id(row) not in self._beaten], x, y, detail):
                # A line through many cases of each size would suggest a trend that is not there.
                if joined and 2 * len(set(trace["x"])) > len(trace["x"]):
                    line = {"color": colour, "width": 1.5, "dash": _DASHES[shape % len(_DASHES)]}
                    trace |= {"mode": "lines+markers", "line": line}
                solid.append(trace | look)
        wrong = [row for row in self.records if row["status"] not in RAN_RIGHT]
        for rows in group_by(wrong, ["op", "reason"]).values():
            for trace in self._trace(rows, x, y, detail):
                marker = {"color": _RED, "symbol": "x", "size": 11, "line": {"color": "white", "width": 1}}
                name = _plain(verdict_text(rows[0]))
                failed.append(trace | {"name": name, "marker": marker, "cliponaxis": False})
        return faint + solid + failed

    def _trace(
        self, rows: Sequence[Record], x: _Axis, y: _Axis, detail: Callable[[Record], str]
    ) -> list[Json]:
        """None or one."""
        points = sorted(_points(rows, x, y), key=lambda point: point[0])
        if not points:
            return []
        xs, ys, shown = zip(*points, strict=True)
        trace = {
            "meta": {"op": value_text(rows[0]["op"])},
            "x": xs,
            "y": ys,
            "text": [f"{_plain(case_label(row, self.labels))}<br>{detail(row)}" for row in shown],
            "hoverinfo": "text",
            "mode": "markers",
        }
        return [trace]


def _time(plotter: _Plotter) -> Chart:
    y = _Axis("time (µs)", lambda row: row["time_us"], log=True)
    data = plotter.scatter(plotter.size, y, lambda row: f"{figure_text(row['time_us'])} µs")
    statistic = " or ".join(map(value_text, distinct(plotter.records, "statistic"))) or "time"
    return Chart(
        "time",
        "Time",
        f"The {statistic} of each case. Lower is better.{plotter.beaten_note}",
        data,
        _layout(plotter.size, y, data),
    )


def _bandwidth(plotter: _Plotter) -> Chart:
    y = _Axis("GB/s", lambda row: row["gbps"] or None)
    data = plotter.scatter(plotter.size, y, lambda row: f"{figure_text(row['gbps'])} GB/s")
    peaks = distinct(filter(comes_from_memory, plotter.records), "peak_gbps")[:_MAX_LIMITS]
    layout = _layout(plotter.size, y, data) | _levels({peak: f"peak {figure_text(peak)}" for peak in peaks})
    caption = f"Bytes moved over time. Higher is better.{_hot_note(plotter)}"
    return Chart("bandwidth", "Bandwidth", caption, data, layout)


def _hot_note(plotter: _Plotter) -> str:
    is_hot = "hot" in distinct(plotter.records, "cache")
    return " With a hot cache the data need not come from memory, so its peak is no limit." * is_hot


def _speedup(plotter: _Plotter) -> Chart:
    y = _Axis("speedup", lambda row: row["speedup"] if row["impl"] != row["baseline"] else None, suffix="×")
    data = plotter.scatter(
        plotter.size,
        y,
        lambda row: (
            f"{figure_text(row['speedup'])}× {interval_text(row['speedup_low'], row['speedup_high'])}"
        ),
    )
    baselines = ", ".join(map(value_text, distinct(plotter.records, "baseline")))
    layout = _layout(plotter.size, y, data) | _levels({1: "baseline"})
    return Chart("speedup", "Speedup", f"Against {baselines}. Above the line is faster.", data, layout)


def _roofline(plotter: _Plotter) -> Chart:
    def intensity(row: Record) -> float | None:
        known = all(row[name] for name in ("flops", "bytes", "peak_gbps", "peak_tflops"))
        return row["flops"] / row["bytes"] if known else None

    x, y = _Axis("FLOP per byte", intensity, log=True), _Axis("TFLOPS", lambda row: row["tflops"], log=True)
    data = plotter.scatter(x, y, lambda row: f"{figure_text(row['tflops'])} TFLOPS", joined=False)
    xs = [value for trace in data for value in trace["x"]]
    roofs = group_by(filter(intensity, plotter.records), ["peak_gbps", "peak_tflops"]) if data else {}
    for rows in list(roofs.values())[:_MAX_LIMITS]:
        slope, ceiling = rows[0]["peak_gbps"] / 1000, rows[0]["peak_tflops"]
        corners = [min(*xs, ceiling / slope) / 2, ceiling / slope, max(*xs, ceiling / slope) * 4]
        data.append(
            {
                "name": "peak" if len(roofs) == 1 else _plain(f"peak {value_text(rows[0]['dtype'])}"),
                "x": corners,
                "y": [min(ceiling, corner * slope) for corner in corners],
                "mode": "lines",
                "hoverinfo": "name+y",
                "line": {"color": _GREY if len(roofs) == 1 else plotter.colour(rows[0]), "width": 1},
            }
        )
    caption = f"The slope is peak bandwidth; the ceiling is peak compute.{_hot_note(plotter)}"
    return Chart("roofline", "Roofline", caption, data, _layout(x, y, data))


def _tolerance(plotter: _Plotter) -> Chart:
    worst = max(distinct(plotter.records, "tolerance_used"), default=0)
    log = worst > 2  # on a linear axis, one gross error would flatten all the others
    low, high = _TOLERANCE_RANGE if log else (0, math.inf)

    def used(row: Record) -> float | None:
        share = row["tolerance_used"]
        return None if share is None or not worst else min(max(100 * share, low), high)

    y = _Axis("share of tolerance", used, log=log, suffix="%")
    # A failed case may have no size, and it is the one that must not be left out.
    judged = [row for row in plotter.records if used(row) is not None]
    x = plotter.size if len(_points(judged, plotter.size, y)) == len(judged) else _CASE_AXIS
    data = plotter.scatter(x, y, lambda row: f"{figure_text(100 * row['tolerance_used'])}%", joined=False)
    layout = _layout(x, y, data) | _levels({100: "tolerance"}, log)
    caption = "The largest error of each case. Above the line fails."
    if any(row["status"] not in RAN_RIGHT and row["tolerance_used"] <= 1 for row in judged):
        caption += " A red cross below it failed for another reason."
    return Chart("tolerance", "Error against tolerance", caption, data, layout)


def _spread(plotter: _Plotter) -> Chart:
    sampled = [row for row in plotter.records if len(row["samples_us"] or ()) > 1 and row["median_us"]]
    caption = "Quartiles and extremes of each case's samples, relative to its median."
    if len(sampled) > _MAX_BOXES:
        caption += f" These are the {_MAX_BOXES} widest of {len(sampled):,}."
        sampled.sort(key=lambda row: -(row["noise"] or (row["std_us"] or 0) / row["median_us"]))
    data = [_box(row, plotter) | {"y": [at]} for at, row in enumerate(sampled[:_MAX_BOXES])]
    names = [_plain(case_label(row, plotter.labels, short=True)) for row in sampled[:_MAX_BOXES]]
    layout = {
        "xaxis": {"title": {"text": "distance from the median"}, "ticksuffix": "%", "zeroline": True},
        "yaxis": {
            "tickvals": list(range(len(names))),
            "ticktext": names,
            "range": [len(names) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
        },
        "showlegend": False,
    }
    return Chart("spread", "Sample spread", caption, data, layout, wide=True)


def _box(record: Record, plotter: _Plotter) -> Json:
    shares = [100 * (sample / record["median_us"] - 1) for sample in record["samples_us"]]
    shares = [share for share in shares if math.isfinite(share)] or [0.0]
    quartiles = statistics.quantiles(shares, method="inclusive") if len(shares) > 1 else shares * 3
    marks = zip(
        ("lowerfence", "q1", "median", "q3", "upperfence"),
        (min(shares), *quartiles, max(shares)),
        strict=True,
    )
    return {name: [round(value, 2)] for name, value in marks} | {
        "type": "box",
        "orientation": "h",
        "meta": {"op": value_text(record["op"])},
        "hoverinfo": "x",
        "line": {"color": plotter.colour(record), "width": 1.2},
    }


def _size_axis(records: Sequence[Record], labels: Sequence[str]) -> _Axis:
    """Bytes moved; in a sweep of one size, the first number that does vary."""
    numbers = [name for name in labels if all(type(each) in (int, float) for each in distinct(records, name))]
    if numbers and len(distinct(records, "bytes")) <= 1:
        return _Axis(_plain(value_text(title(numbers[0]))), lambda row: row[numbers[0]])
    if any(distinct(records, "bytes")):
        return _Axis("bytes moved", lambda row: row["bytes"], log=True, suffix="B")
    return _CASE_AXIS


def _points(rows: Sequence[Record], x: _Axis, y: _Axis) -> list[tuple[float, float, Record]]:
    points = []
    for row in rows:
        at_x, at_y = x.measure(row), y.measure(row)
        if at_x is not None and at_y is not None and _fits(at_x, x) and _fits(at_y, y):
            points.append((float(at_x), float(f"{at_y:.5g}"), row))
    return points


def _fits(value: float, axis: _Axis) -> bool:
    return (0 if axis.log else -1e300) < value < 1e300


def _layout(x: _Axis, y: _Axis, data: Sequence[Json]) -> Json:
    layout = {}
    for name, axis in (("x", x), ("y", y)):
        values = [value for trace in data for value in trace[name]] or [1]
        ticks: Json = {"rangemode": "tozero"} if name == "y" else {}
        if axis.log:
            decades = math.log10(max(values) / min(values))
            ticks = {"type": "log", "tickformat": ".3~s" if axis.suffix == "B" else ",.3~r"}
            ticks |= (
                {"dtick": 1}
                if decades > 2
                else {"dtick": "D2", "minorloglabels": "complete"}
                if decades > 0.7
                else {}
            )
        layout[f"{name}axis"] = {"title": {"text": axis.title}, "ticksuffix": axis.suffix, **ticks}
    return layout


def _levels(levels: dict[float, str], log: bool = False) -> Json:
    """Labelled horizontal lines."""
    line = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "line": {"color": _GREY, "width": 1, "dash": "dash"},
    }
    note = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    shown = {y: text for y, text in levels.items() if 0 < y < math.inf}
    return {
        "shapes": [line | {"y0": y, "y1": y} for y in shown],
        "annotations": [note | {"y": math.log10(y) if log else y, "text": text} for y, text in shown.items()],
    }


def _plain(text: str) -> str:
    """Plotly reads a subset of HTML in every label."""
    return html.escape(text, quote=False)
