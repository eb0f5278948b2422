"""Finds which of a backend's headers declares a function."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from runner.errors import nearest
from runner.impls.headers.includes import COMMENT

_CALLED = re.compile(r"\b((?:acl|Hccl)\w+)\s*\(")
_SUBFOLDERS = ("", "aclnnop", "aclnnop/level2", "acl", "hccl")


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
        return frozenset(_CALLED.findall(COMMENT.sub(" ", header.read_text(errors="replace"))))
    except OSError:
        return frozenset()
