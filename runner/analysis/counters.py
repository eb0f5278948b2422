"""What the AscendC model counts. A count has no noise, so any difference is a change in the kernel."""

from __future__ import annotations

from runner.analysis.records import Record

COUNTERS = ("gm_read_bytes", "gm_write_bytes", "ub_peak_bytes", "block_imbalance")


def counter_changes(a: Record, b: Record) -> list[tuple[str, str, str]]:
    """Each counter that differs, with its two values as text. None compare across chips."""
    if a["model"] != b["model"]:
        return []
    both = [name for name in COUNTERS if a[name] != b[name] and None not in (a[name], b[name])]
    texts = [(name, _text(a[name]), _text(b[name])) for name in both]
    return [(name, old, new) for name, old, new in texts if old != new]


def _text(count: float) -> str:
    return f"{count:,}" if isinstance(count, int) else f"{count:.4g}"
