"""A function's name, return type and parameters, as text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from runner.impls.headers.preprocess import Preprocessor
from runner.impls.headers.source import CONDITIONAL, UNUSUAL, split_top_level, statements

TYPE_WORDS = frozenset(
    {"void", "bool", "_Bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}
    | {"__int128", "_Complex", "__complex__"}
)
_NOT_OF_THE_TYPE = re.compile(r"\b(?:struct|enum|class|union|const)\b")
_FUNCTION = re.compile(
    r"(?P<returns>[\w\s*&]*?[\w*&])\s*\b(?P<name>[A-Za-z_]\w*)\s*\((?P<parameters>.*)\)"
    r"[\w\s]*(?:->(?P<trailing>[\w\s*&]+))?"
)
_MACRO_CALLS = re.compile(r"^(?:[A-Z][A-Z0-9_]*\s*\([^()]*\)\s*)+")
_LAUNCH_MACRO = re.compile(r"\bACLRT_LAUNCH_KERNEL\s*\(\s*(\w+)\s*\)")
_FUNCTION_POINTER = re.compile(r"[\w\s*&]+\(\s*\*\s*(?:const\b\s*)?(\w*)\s*\)\s*\(.*\)")
_ARRAY_SIZES = re.compile(r"\[[^\]]*\]")
_NAMED = re.compile(r"(.*[\w*>][\s*]*?)\s*\b([A-Za-z_]\w*)")


@dataclass(frozen=True)
class Parameter:
    type: str  # such as 'uint8_t*'; references and arrays are pointers
    name: str | None = None
    reference: bool = False
    read_only: bool = field(default=False, compare=False)  # a `const` stands before any star

    def __str__(self) -> str:
        spelled = self.type[:-1] + "&" if self.reference else self.type
        return f"{'const ' * self.read_only}{spelled} {self.name or ''}".strip()


@dataclass(frozen=True)
class Prototype:
    name: str
    returns: str  # may begin with export macros
    parameters: tuple[Parameter, ...]
    doubtful: bool = False  # an #if or an attribute inside it may change how it is called

    def __str__(self) -> str:
        return f"{self.returns} {self.name}({', '.join(map(str, self.parameters))})"


def plain_type(text: str) -> str:
    """One spelling of a type: no `const` or `struct`, references as pointers, no spaces round stars."""
    words = " ".join(_NOT_OF_THE_TYPE.sub(" ", text).split())
    return re.sub(r" ?(?:\*|&+) ?", "*", words)


def match_prototype(declaration: str) -> Prototype | None:
    text = _MACRO_CALLS.sub("", _LAUNCH_MACRO.sub(r"aclrtlaunch_\1", declaration))
    match = _FUNCTION.fullmatch(text.replace(CONDITIONAL, ""))
    if match is None or re.match(r"(?:typedef|using|template)\b", text):
        return None
    listed = match["parameters"].strip()
    if listed.startswith("*") or not _is_nested(listed):
        return None
    parameters = () if listed in ("", "void") else tuple(map(parse_parameter, split_top_level(listed)))
    returns = plain_type(match["trailing"] or match["returns"])
    return Prototype(match["name"], returns, parameters, CONDITIONAL in text or UNUSUAL in text)


def _is_nested(text: str) -> bool:
    """Whether the brackets round this text belong together."""
    depth = 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if depth < 0:
            return False
    return depth == 0


def parse_prototype(text: str) -> Prototype:
    """Raises ValueError unless the text declares exactly one function."""
    declarations = [each.text for each in statements(Preprocessor().run(text))]
    if any(re.match(r"template\b", each) for each in declarations):
        raise ValueError('a template has no symbol of its own. Wrap one instance in an extern "C" function.')
    found = [prototype for each in declarations if (prototype := match_prototype(each))]
    if len(found) != 1:
        raise ValueError(
            f"'{' '.join(text.split())}' holds {len(found)} prototypes. Paste exactly one, such as "
            "`void add_do(uint32_t block_dim, void* stream, float* x, int64_t n)`, or give only its name."
        )
    return found[0]


def parse_parameter(text: str) -> Parameter:
    declared = split_top_level(text, "=")[0]
    if callback := _FUNCTION_POINTER.fullmatch(declared):
        return Parameter("void*", callback[1] or None)
    unsized, arrays = _ARRAY_SIZES.subn("", declared)
    spelled = plain_type(unsized)
    named = _NAMED.fullmatch(spelled)
    kind, name = (named[1].strip(), named[2]) if named and named[2] not in TYPE_WORDS else (spelled, None)
    read_only = re.search(r"\bconst\b", declared.partition("*")[0]) is not None
    return Parameter(kind + "*" * min(arrays, 1), name, "&" in unsized, read_only)
