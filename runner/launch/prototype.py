"""A function's name, return type and parameters, as text."""

from __future__ import annotations

import re
from dataclasses import dataclass

from runner.launch.source import split_top_level, statements

TYPE_WORDS = frozenset(
    ["void", "bool", "_Bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"]
)
_TAGS = re.compile(r"\b(?:struct|enum|class|union)\b")
_FUNCTION = re.compile(
    r"(?P<returns>[\w\s*&]*?[\w*&])\s*\b(?P<name>[A-Za-z_]\w*)\s*\((?P<parameters>.*)\)[\w\s]*"
)
_MACRO_CALL = re.compile(r"^(?:[A-Z][A-Z0-9_]*\s*\([^()]*\)\s*)+")


@dataclass(frozen=True)
class Parameter:
    type: str  # such as 'uint8_t*'; references and arrays are pointers
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.type} {self.name or ''}".strip()


@dataclass(frozen=True)
class Prototype:
    name: str
    returns: str  # may begin with export macros
    parameters: tuple[Parameter, ...]


def match_prototype(declaration: str) -> Prototype | None:
    match = _FUNCTION.fullmatch(_MACRO_CALL.sub("", declaration))
    if match is None or declaration.startswith(("typedef", "using", "template")):
        return None
    listed = match["parameters"].strip()
    parameters = () if listed in ("", "void") else tuple(map(_parameter, split_top_level(listed)))
    return Prototype(match["name"], " ".join(_TAGS.sub("", match["returns"]).split()), parameters)


def parse_prototype(text: str) -> Prototype:
    """Raises ValueError unless the text declares exactly one function."""
    if "<<<" not in text and re.search(r"\btemplate\s*<", text):
        raise ValueError('a template has no symbol of its own. Wrap one instance in an extern "C" function.')
    found = [prototype for each in statements(text) if (prototype := match_prototype(each.text))]
    if len(found) != 1:
        raise ValueError(
            f"'{' '.join(text.split())}' holds {len(found)} prototypes. Paste exactly one, such as "
            "`void add_do(uint32_t block_dim, void* stream, float* x, int64_t n)`, or give only its name."
        )
    return found[0]


def _parameter(text: str) -> Parameter:
    text = _TAGS.sub("", split_top_level(text, "=")[0])
    text, arrays = re.subn(r"\[[^\]]*\]", "", text)
    text = re.sub(r"&+", "*", text).strip()
    named = re.fullmatch(r"(.*[\w*>][\s*]*?)\s*\b([A-Za-z_]\w*)", text)
    kind, name = (named[1], named[2]) if named and named[2] not in TYPE_WORDS else (text, None)
    return Parameter(re.sub(r"\s*\*\s*", "*", " ".join(kind.split())) + "*" * min(arrays, 1), name)
