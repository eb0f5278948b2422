"""C's integer constant expressions, as far as they mean the same in Python."""

from __future__ import annotations

import re
from collections.abc import Mapping

from runner.cases.expressions import Scope

_SUFFIXED = re.compile(r"\b(0[xX][0-9a-fA-F]+|\d+)[uUlL]+\b")
_OCTAL = re.compile(r"\b0([0-7]+)\b")
# No casts, comparisons or `~`, whose results depend on C's types or on its precedence.
_ARITHMETIC = re.compile(r"(?:[\w\s()+\-*/%|&^]|<<|>>)+")


def c_integer(text: str, known: Mapping[str, int]) -> int:
    """Raises ValueError for whatever is not plain arithmetic on literals and known constants."""
    python = _OCTAL.sub(r"0o\1", _SUFFIXED.sub(r"\1", text)).replace("/", "//")
    try:
        value = Scope(known).evaluate(python) if _ARITHMETIC.fullmatch(text) else None
    except ValueError:
        value = None
    if not isinstance(value, int):
        raise ValueError(f"the value of '{text.strip()}' is not known")
    return value
