"""Quotes the lines of a kernel that a finding names. The row keeps them, since the file will be edited."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

_CONTEXT = 2  # lines before and after
_WIDEST = 200


def quote(places: Iterable[tuple[str, int]]) -> str | None:
    """Each file's name, then its numbered lines, with `>` before those named. None if none can be read."""
    by_file: dict[str, set[int]] = {}
    for file, line in places:
        by_file.setdefault(file, set()).add(line)
    return "\n".join(line for file, named in by_file.items() for line in _quote_file(file, named)) or None


def _quote_file(file: str, named: set[int]) -> list[str]:
    try:
        lines = Path(file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError:
        return []
    near = {number + step for number in named for step in range(-_CONTEXT, _CONTEXT + 1)}
    shown = sorted(near.intersection(range(1, len(lines) + 1)))
    quoted = [file] * bool(shown)
    for number in shown:
        if number != shown[0] and number - 1 not in near:
            quoted.append("  ...")
        mark, text = " >"[number in named], lines[number - 1].expandtabs(4)[:_WIDEST]
        quoted.append(f"{mark} {number:{len(str(shown[-1]))}} | {text}".rstrip())
    return quoted
