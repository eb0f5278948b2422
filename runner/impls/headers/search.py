"""Finds the header that declares a function, and reads it with the headers that it includes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from runner.config.text_file import read_text
from runner.errors import nearest
from runner.impls.headers.preprocess import strip_comments

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
_KEPT_INCLUDE = re.compile(r"#include <<(.+)>>")  # a form that stripping comments and literals leaves alone
_CALLED = re.compile(r"\b((?:acl|Hccl)\w+)\s*\(")
_SUBFOLDERS = ("", "aclnnop", "aclnnop/level2", "acl", "hccl")


def read_header(path: Path) -> str:
    """The header's text, with each header beside it that it includes put in place once."""
    seen: set[Path] = set()

    def read(header: Path) -> str:
        if header.resolve() in seen or not header.is_file():
            return ""
        seen.add(header.resolve())
        text = strip_comments(_INCLUDE.sub(r"#include <<\1>>", read_text(header)))
        return _KEPT_INCLUDE.sub(lambda include: read(_locate(include[1], header)), text)

    return read(path)


def _locate(name: str, includer: Path) -> Path:
    """Headers in include/x/ name their neighbours as "y.h" or as "x/y.h"."""
    beside = includer.parent / name
    return beside if beside.is_file() or "/" not in name else includer.resolve().parent.parent / name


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
