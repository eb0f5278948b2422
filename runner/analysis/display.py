"""How values, figures and cases are spelt in every view. No user's text can act on a terminal."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from runner.analysis.records import Record
from runner.results.row import PARAM_PREFIX

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;]*m")
# Control characters but tab and newline, marks that reverse the direction of text, and what XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LONG_LIST = 24  # characters


def title(column: str) -> str:
    return column.removeprefix(PARAM_PREFIX)


def case_label(record: Record, columns: Sequence[str], short: bool = False) -> str:
    """Such as `aclnn fp16 m=256 n=512`."""
    spell = short_text if short else value_text
    words = [
        spell(record[name]) if name in ("op", "impl", "dtype") else f"{title(name)}={spell(record[name])}"
        for name in columns
        if record[name] is not None
    ]
    return " ".join(words)


def short_text(value: Any) -> str:
    """A long list as `[64x32]` if its items are equal, else as its start and length: `[1,2,3,...](40)`."""
    text = value_text(value)
    if not isinstance(value, tuple) or len(text) <= _LONG_LIST:
        return text
    items = list(map(value_text, value))
    if len(set(items)) == 1 and len(items[0]) <= _LONG_LIST:
        return f"[{items[0]}x{len(items)}]"
    start = text[: text.rfind(",", 0, _LONG_LIST - 8) + 1] or "["
    return f"{start}...]({len(items)})"


def value_text(value: Any) -> str:
    """A value on one line, spelt as in an override."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{','.join(map(value_text, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return printable(str(value)).replace("\n", " ").replace("\t", " ")


def figure_text(value: float | None) -> str:
    """A measurement to three significant digits, or to all of its whole ones."""
    if value is None:
        return ""
    if not 1e-3 <= abs(value) < 1e12:
        return f"{value:#.3g}" if value else "0"
    return f"{value:.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def interval_text(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{figure_text(low)}-{figure_text(high)}"


def printable(text: str) -> str:
    """The text without colour codes, and with other control characters spelt out."""
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def verdict_text(record: Record) -> str:
    """Such as `fail (overrun)` or `error at launch, code 361001`."""
    text = value_text(record["status"])
    if record["reason"]:
        text += f" ({value_text(record['reason'])})"
    if record["stage"]:
        text += f" at {value_text(record['stage'])}"
    if record["error_code"] is not None:
        text += f", code {record['error_code']}"
    return text


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_cases(records: Sequence[Record], labels: Sequence[str], limit: int) -> str:
    named = "; ".join(case_label(record, labels) for record in records[:limit])
    return named if len(records) <= limit else f"{named}; and {len(records) - limit:,} more"
