"""Picks the first error out of all that a compiler, a linker or make printed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

_ERROR = re.compile(
    r"(?:^|[:)] )(?:fatal |catastrophic )?error(?: #[\w-]+)?\s*:"
    r"|undefined reference to|undefined symbol|multiple definition of|cannot find -l"
    r"|^\S+ fatal\s*:|^CMake Error"
)
_PLACE = re.compile(r"^(?:In file included from|\s+from)?\s*([^\s:][^:(]*)[:(](\d+)")
_EXCERPT = re.compile(r"\s")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_MOST_LINES = 6
_MOST_CHARACTERS = 400  # of a line; one with templates in it can fill the screen


def first_error(output: str, own_folders: Sequence[Path] = ()) -> str:
    """With the source line that it quotes, and the user's own line if it lies in another's header."""
    lines = _COLOUR.sub("", output).splitlines()
    at = next((index for index, line in enumerate(lines) if _ERROR.search(line)), None)
    if at is None:
        return _shortened([line for line in lines if line.strip()][-_MOST_LINES:])
    end = at + 1
    while end < min(len(lines), at + _MOST_LINES) and _EXCERPT.match(lines[end]):
        end += 1
    chosen = lines[at:end]
    if _PLACE.match(lines[at]) and not _own_place(lines[at], own_folders):
        following = next((index for index in range(end, len(lines)) if _ERROR.search(lines[index])), None)
        nearby = [*reversed(lines[:at]), *lines[end:following]]
        if place := next(filter(None, (_own_place(line, own_folders) for line in nearby)), None):
            chosen.append(f"It was reached from {place}.")
    return _shortened(chosen)


def _own_place(line: str, own_folders: Sequence[Path]) -> str | None:
    place = _PLACE.match(line)
    if place and any(Path(place[1]).is_relative_to(folder) for folder in own_folders):
        return None if "site-packages" in place[1] else f"{place[1]}:{place[2]}"
    return None


def _shortened(lines: Sequence[str]) -> str:
    return "\n".join(
        line if len(line) <= _MOST_CHARACTERS else f"{line[:_MOST_CHARACTERS]}..." for line in lines
    )
