"""What every view of a sweep states: where and how it ran, its counts, failures and warnings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from runner.analysis.display import case_label, name_cases, printable, value_text, verdict_text
from runner.analysis.records import Record, distinct, group_by, label_columns, param_columns
from runner.results.case_warning import details_in
from runner.results.row import RAN_RIGHT, STATUSES

ADVICE = {
    "not_dumped": "Free some space, or choose another disk with output_dir=PATH, and run the row's `repro`.",
    "over_peak": "From a cold cache, no kernel moves data faster than the memory. If it touches only part of "
    "a tensor, give the op's `bytes`. Else check `peaks.gbps`.",
    "vacuous": "The check proves little: a kernel that ignores its inputs would pass. "
    "Change the inputs, or tighten the rule.",
    "narrow_range": "Such small integers hide an overflow or a narrowing. Give the input a `range`.",
    "bias": "The errors are within tolerance, but lean one way. Check the rounding mode of casts, "
    "constants and counts. An approximate instruction can also be the cause.",
    "inexact": "The errors are within tolerance, but rounding the result does not explain them. "
    "Look for an intermediate in a narrow type. If the op is exact, set check.rule=exact.",
    "nondeterministic": "Outputs differ between launches, though within tolerance. "
    "Unless the kernel sums with atomics, look for a race.",
    "hazard": "The kernel breaks a rule that `check.allow` names, or one on which Huawei's documents are "
    "unclear. Try it on an NPU.",
    "inputs_ignored": "With no golden for new inputs, a remembered result cannot be failed. "
    "Give the op a golden function.",
    "model": "The model computes this differently from the chip. Check the precision on an NPU.",
    "overread": "The kernel reads past the end of a tensor, and does not use what it finds. "
    "That can fault at the end of an allocation; DataCopyPad reads no more than it is told.",
    "returned_view": "The function returned a view of an input, or a broadcast, so its time holds no writing "
    "of the output. Add .contiguous() or .clone() to time that too.",
    "not_in_place": "The output is declared `of` an input, but the function returned a new tensor. "
    "If its callers count on the input being written, return nothing, so that the input is judged.",
    "noisy": "The samples spread widely. Quieten the machine, or raise timing.repeat or timing.rounds.",
    "no_kernel": "The profiler has no kernel of this launch, as for a copy, a collective, or work done "
    "inside the call. So events timed it.",
    "off_stream": "The launcher worked outside the stream that it was given, so the wall clock timed it. "
    "Launch on the `stream` argument.",
}


def nothing_ran(records: Sequence[Record]) -> str | None:
    """The alarm for a sweep that is green though it judged no launch."""
    if not records or not all(each["status"] in ("skipped", "unsupported") for each in records):
        return None
    return f"NO CASE RAN: all were {' or '.join(status_counts(records))}, so nothing was checked or timed."


def status_counts(records: Iterable[Record]) -> dict[str, int]:
    counts = Counter(record["status"] for record in records)
    return {status: counts[status] for status in dict.fromkeys([*STATUSES, *counts]) if counts[status]}


def accepted_without_running(records: Iterable[Record]) -> list[Record]:
    return [each for each in records if each["accepted"] and each["status"] not in RAN_RIGHT]


def group_findings(records: Iterable[Record]) -> list[list[Record]]:
    """Rows that ended alike. One group of each verdict leads, so many mismatches cannot hide one crash."""
    groups = list(group_by(records, ["status", "reason", "stage", "error_code", "message"]).values())
    leading = set({verdict_text(groups[at][0]): at for at in reversed(range(len(groups)))}.values())
    return [groups[at] for at in sorted(range(len(groups)), key=lambda at: at not in leading)]


def group_warnings(records: Iterable[Record]) -> dict[str, list[Record]]:
    warned: dict[str, list[Record]] = {}
    for record in records:
        for warning in record["warnings"] or ():
            warned.setdefault(warning, []).append(record)
    return warned


def warning_details(name: str, records: Sequence[Record], labels: Sequence[str], most: int) -> list[str]:
    """What the first rows with this warning say of it, each after its case."""
    cases: dict[str, list[Record]] = {}
    for record in records:
        for detail in details_in(record["message"], name):
            cases.setdefault(detail, []).append(record)
    lines = [
        f"{name_cases(rows, labels, 1)}: {printable(detail)}" if len(records) > 1 else printable(detail)
        for detail, rows in list(cases.items())[:most]
    ]
    return lines + [f"... and {len(cases) - most:,} more, in the column `message`"] * (len(cases) > most)


def sweep_facts(records: Sequence[Record]) -> list[tuple[str, str]]:
    """What all the rows share, and so a table leaves out."""
    labels = label_columns(records)
    names = ["tag"] if "op" in labels else ["op", "impl", *param_columns(records), "tag"]
    values = {name: distinct(records, name) for name in names if name not in labels}
    fixed = {name: each[0] for name, each in values.items() if len(each) == 1}
    baselines = ", ".join(map(value_text, distinct(records, "baseline")))
    facts = [
        *(("Backend", line) for line in backend_lines(records)),
        ("Model", model_line(records)),
        ("Cases", case_label(fixed, list(fixed))),
        *(("Timing", line) for line in method_lines(records)),
        (
            "Speedup",
            baselines
            and f"against {baselines}" + ", timed in turns" * bool(distinct(records, "speedup_low")),
        ),
    ]
    return [(key, text) for key, text in facts if text]


def backend_lines(records: Sequence[Record]) -> list[str]:
    """Where the cases ran, worded so that nobody takes another device's figures for an NPU's."""
    notes = {"host": " (CPU figures, not NPU)", "cuda": " (GPU figures, not NPU)"}
    lines = []
    for (backend,), rows in group_by(records, ["backend"]).items():
        devices = ", ".join(map(value_text, distinct(rows, "device")))
        if backend is not None:
            lines.append(
                f"{value_text(backend)}{notes.get(str(backend), '')}{' on ' * bool(devices)}{devices}"
            )
    return lines


def model_line(records: Sequence[Record]) -> str:
    rows = [record for record in records if record["model"] is not None]
    if not rows:
        return ""
    impls, chips = (", ".join(map(value_text, distinct(rows, name))) for name in ("impl", "model"))
    timed = " Its times are the model's, and predict nothing about an NPU." * bool(distinct(rows, "time_us"))
    return f"{impls} ran on our CPU model of the {chips}.{timed}"


def method_lines(records: Sequence[Record]) -> list[str]:
    """How the cases were timed: one line for each method used."""
    timed = [record for record in records if record["time_us"] is not None]
    lines = []
    for (timer, cache, statistic), rows in group_by(timed, ["timer", "cache", "statistic"]).items():
        line = f"{timer} timer, {cache} cache, {statistic or 'time'} of {_span(rows, 'repeat')} samples"
        if max(distinct(rows, "rounds"), default=1) > 1:
            line += f" in {_span(rows, 'rounds')} rounds"
        line += f" after {_span(rows, 'warmup')} warm-ups"
        if cache == "hot" and distinct(rows, "pct_peak_gbps"):
            line += ". GB/s may be the cache's, so no share of the memory's peak is given"
        lines.append(value_text(line))
    return lines


def _span(records: Sequence[Record], column: str) -> str:
    values = distinct(records, column) or [0]
    return f"{min(values):,}" if len(values) == 1 else f"{min(values):,} to {max(values):,}"
