"""A preprocessed AscendC source as the tokens of the user's files, each of which can be replaced."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_CORE_MACROS = re.compile(rb"__DAV_(?:C220_)?(?:VEC|CUBE)__")
# In the user's words, joined by spaces.
_CUBE_WORK = re.compile(
    r" (?:Mmad|Fixpipe|LoadData|LoadDataWithTranspose|MatmulImpl|ascendc_uses_matmul\w*"
    r"|\w*Position :: (?:[ABC][12]|CO1)) "
)
_CUBE_MARK = re.compile(r" (?:__cube__|__mix__ \( [^0]\w*|KERNEL_TYPE_(?:MIX_)?AIC_\w+) ")
LITERAL = r"""R"(?P<end>[^\s()\\]*)\(.*?\)(?P=end)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'"""
_LINE_MARKER = re.compile(r'^# (\d+) "((?:\\.|[^"\\])*)"([ \d]*)$', re.MULTILINE)
_TOKEN = re.compile(rf"^#[^\n]*|{LITERAL}|\d[\w.']*|\w+|<<<(?!<)|::|\S", re.DOTALL | re.MULTILINE)


class Expanded:
    """A preprocessed source."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans = list(_users_spans(text))
        self.files = {
            Path(os.fsdecode(name.encode("latin-1"))) for name, _, _ in self.spans if name[0] != "<"
        }
        self.tokens = [
            Token(token[0], token.start())
            for _, start, end in self.spans
            for token in _TOKEN.finditer(text, start, end)
            if token[0][0] != "#"
        ]
        self.words = [token.text for token in self.tokens]
        self.joined = f" {' '.join(self.words)} "
        self.has_cube_work = _CUBE_WORK.search(self.joined) is not None
        self.has_cube_code = self.has_cube_work or _CUBE_MARK.search(self.joined) is not None

    def asks_macros(self) -> bool:
        return any(_CORE_MACROS.search(path.read_bytes()) for path in self.files if path.is_file())


@dataclass
class Token:
    text: str
    start: int
    new: str | None = None

    def remove(self) -> None:
        self.new = "" if self.new is None else self.new.removesuffix(self.text)

    def wrap(self, before: str = "", after: str = "") -> None:
        self.new = before + (self.text if self.new is None else self.new) + after


def _users_spans(expanded: str) -> Iterator[tuple[str, int, int]]:
    """The file, start and end of all text but that of system headers, which is most of it."""
    markers = list(_LINE_MARKER.finditer(expanded))
    system = {marker[2] for marker in markers if {"1", "3"} <= set(marker[3].split())}
    for marker, end in zip(
        markers, [*(marker.start() for marker in markers[1:]), len(expanded)], strict=True
    ):
        if marker[2] not in system:
            yield marker[2], marker.end(), end


def place_of(expanded: str, offset: int) -> str:
    *_, marker = _LINE_MARKER.finditer(expanded, 0, offset)
    line = int(marker[1]) + expanded.count("\n", marker.end(), offset) - 1
    return f"{marker[2]}:{line}"


def partner(words: Sequence[str], at: int) -> int:
    """Where the bracket at this index is closed, or was opened."""
    other, step = {"(": (")", 1), ")": ("(", -1), "<": (">", 1), ">": ("<", -1)}[words[at]]
    index = at + step
    while words[index] != other:
        if index < 0:
            raise IndexError(index)
        is_nested = words[index] == words[at] or words[index] == ("(" if step > 0 else ")")
        index = (partner(words, index) if is_nested else index) + step
    return index


def end_of_body(words: Sequence[str], at: int) -> int:
    depth = 1
    while depth > 0:
        at += 1
        depth += (words[at] == "{") - (words[at] == "}")
    return at


def split_list(words: Sequence[str], opening: int) -> Iterator[range]:
    """The items between the bracket at this index and its partner."""
    depth, start, closing = 0, opening + 1, partner(words, opening)
    for end in range(start, closing + 1):
        if end == closing or (depth == 0 and words[end] == ","):
            yield range(start, end)
            start = end + 1
        depth += (words[end] in "(<{") - (words[end] in ")>}")
