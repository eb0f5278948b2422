"""Finds the header that declares a function, and reads it with the headers that it includes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from runner.errors import nearest
from runner.launch.source import strip_comments
from runner.spec.text import read_text

_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
_CALLED = re.compile(r"\b((?:acl|Hccl)\w+)\s*\(")
_SUBFOLDERS = ("", "aclnnop", "aclnnop/level2", "acl", "hccl")


def read_headers(path: Path) -> list[str]:
    """The header's text, then that of the headers beside it that it includes."""
    texts: dict[Path, str] = {}
    waiting = [path]
    while waiting:
        header = waiting.pop(0).resolve()
        if header not in texts and header.is_file():
            texts[header] = read_text(header)
            waiting += [header.parent / name for name in _INCLUDE.findall(texts[header])]
    return list(texts.values())


def find_header(function: str, includes: tuple[Path, ...]) -> Path | None:
    """File names do not tell which ops a header declares, so they only order the search."""
    likely = function.lower().removesuffix("getworkspacesize")
    for folder in includes:
        headers = sorted(_headers(folder), key=lambda header: header.stem.replace("_", "") != likely)
        for header in headers:
            if function in _declared(header):
                return header
    return None


def nearest_op(name: str, includes: tuple[Path, ...]) -> str:
    declared = (each for folder in includes for header in _headers(folder) for each in _declared(header))
    ops = [each.removesuffix("GetWorkspaceSize") for each in declared if each.endswith("GetWorkspaceSize")]
    return nearest(name, [op for op in ops if op != name])


def _headers(folder: Path) -> Iterator[Path]:
    for subfolder in _SUBFOLDERS:
        yield from sorted((folder / subfolder).glob("*.h"))


@cache
def _declared(header: Path) -> frozenset[str]:
    try:
        return frozenset(_CALLED.findall(strip_comments(header.read_text(errors="replace"))))
    except OSError:
        return frozenset()
