"""Reads from a preprocessed kernel its entry, tiling keys, structs and kinds of core, as CANN does."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from simpleeval import InvalidExpression, simple_eval

from runner.cases.operator_def import dtype_name, graph_codes, loose_name
from runner.cases.templates import c_text
from runner.dtypes import DTYPES
from runner.errors import BuildError

_ENTRY = re.compile(r"([^;{}]*\b__global__\b[^;{}]*?)\bvoid\s+(\w+)\s*\(([^;{}]*)\)\s*\{")
_KEY = re.compile(r"\bTILING_KEY_VAR\s*==\s*(?=\()")
_SUFFIX = re.compile(r"\b(0[xX][\da-fA-F]+|\d+)[uUlL]+\b")
_TEMPLATE_PART = re.compile(r"\s*ASCENDC_TPL_(\w+)_(?:DECL|SEL)\s*(?=\()")
_KERNEL_TYPES = {
    0: "AIV_ONLY",
    1: "AIC_ONLY",
    4: "MIX_AIV_1_0",
    5: "MIX_AIC_1_0",
    6: "MIX_AIC_1_1",
    7: "MIX_AIC_1_2",
}
_LIST, _INPUT, _OUTPUT = 1, 100_000_000, 900_000_000  # ASCENDC_TPL_UI_LIST, _INPUT(0) and _OUTPUT(0)
_MOST_VARIANTS = 4096


@dataclass(frozen=True)
class Variant:
    """What one tiling key launches."""

    key: int | None  # None for any
    template_arguments: str = ""  # with the angle brackets
    kernel_type: str | None = None
    struct: str | None = None  # where it is not the default one


@dataclass(frozen=True)
class _Declared:
    """One parameter of a template entry."""

    kind: str
    name: str
    bits: int
    values: list[int]


class KernelScan:
    """Raises BuildError."""

    def __init__(self, text: str, entry: str) -> None:
        self._text = text
        entries = {name: (head, parameters) for head, name, parameters in _ENTRY.findall(text)}
        fitting = [name for name in entries if loose_name(name) == loose_name(entry)] or list(entries)
        if len(fitting) != 1:
            raise BuildError(
                f"The kernel has no entry named after {entry}. It has: {', '.join(entries) or 'none'}. "
                "Rename one, or name another file in `source`."
            )
        self.entry = fitting[0]
        self.is_template = re.search(r"\btemplate\b", entries[self.entry][0]) is not None
        self.parameter_count = len(_arguments(f"({entries[self.entry][1]})", 0))
        self.default_struct = next((", ".join(each) for each in self._calls("REGISTER_TILING_DEFAULT")), None)
        self.default_type = next((each[0] for each in self._calls("KERNEL_TASK_TYPE_DEFAULT")), None)
        self.reads_key = self.mentions(r"\b(?:TILING_KEY_VAR|ASCENDC_ANY_KEY)\b")
        # Each has a condition for the preprocessor, in quotes.
        self.conditional_structs = [
            (condition.replace('"', " "), ", ".join(struct))
            for condition, *struct in self._calls("REGISTER_TILING_FOR_TILINGKEY")
        ]

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self._text) is not None

    def _calls(self, name: str) -> Iterator[list[str]]:
        return (
            _arguments(self._text, found.end()) for found in re.finditer(rf"\b{name}\s*(?=\()", self._text)
        )

    def variants(self, input_dtypes: Sequence[int], output_dtypes: Sequence[int]) -> list[Variant]:
        if self.is_template:
            tensors = dict(enumerate(input_dtypes, _INPUT)) | dict(enumerate(output_dtypes, _OUTPUT))
            return self._template_variants(tensors)
        texts = [_arguments(self._text, found.end())[0] for found in _KEY.finditer(self._text)]
        texts += [key for keys in self._calls("ASCENDC_ANY_KEY") for key in keys]
        types = {_number(key): kind for key, kind in self._calls("KERNEL_TASK_TYPE")}
        # CANN builds a kernel that asks for no key for key 0 alone, and cannot launch it with another.
        keys: list[int | None] = [*types, None] if self.reads_key else [*types] or [0]
        with suppress(BuildError):  # a constexpr key is beyond the preprocessor
            keys = [*dict.fromkeys(map(_number, texts))] or keys
        return [Variant(key, kernel_type=None if key is None else types.get(key)) for key in keys]

    def _template_variants(self, tensors: dict[int, int]) -> list[Variant]:
        """Those that ASCENDC_TPL_SEL lists, less those for other dtypes than the tensors have."""
        declaration = next(self._calls("ASCENDC_TPL_ARGS_DECL"), None)
        if declaration is None:
            raise BuildError(
                f"{self.entry} is a template. Include the header with its ASCENDC_TPL_ARGS_DECL."
            )
        declared = [_declared(*_template_part(each)) for each in declaration[1:]]
        found: dict[int | None, Variant] = {}
        for selection in self._calls("ASCENDC_TPL_ARGS_SEL"):
            parts = list(map(_template_part, selection))
            struct = next((words[0] for kind, words in parts if kind == "TILING_STRUCT"), None)
            types = [_number(words[0]) for kind, words in parts if kind == "KERNEL_TYPE"]
            chosen = [
                part for part in parts if part[0] not in ("TILING_STRUCT", "KERNEL_TYPE", "DETERMINISTIC")
            ]
            if len(chosen) != len(declared):
                names = ", ".join(each.name for each in declared)
                raise BuildError(
                    f"An ASCENDC_TPL_ARGS_SEL must give values for each of {names}, in that order."
                )
            choices = [_choices(each, *part, tensors) for each, part in zip(declared, chosen, strict=True)]
            for values in itertools.product(*choices):
                variant = _variant(declared, values, types, struct)
                found.setdefault(variant.key, variant)
                if len(found) > _MOST_VARIANTS:
                    raise BuildError(f"ASCENDC_TPL_SEL lists over {_MOST_VARIANTS} kernels. List fewer.")
        return list(found.values())


def _variant(
    declared: Sequence[_Declared], values: Sequence[int], types: list[int], struct: str | None
) -> Variant:
    key = shift = 0
    arguments = []
    for parameter, value in zip(declared, values, strict=True):
        key |= (parameter.values.index(value) if parameter.kind == "UINT" else value) << shift
        shift += parameter.bits
        arguments.append(c_type(value) if parameter.kind == "DATATYPE" else str(value))
        types = [value] if parameter.kind == "KERNEL_TYPE" else types
    kernel_type = f"KERNEL_TYPE_{_KERNEL_TYPES[types[0]]}" if types and types[0] in _KERNEL_TYPES else None
    return Variant(key, f"<{', '.join(arguments)}>", kernel_type, struct)


def c_type(code: int) -> str:
    name = dtype_name(code)
    return c_text(name, None) if name in DTYPES and DTYPES[name].kind != "complex" else "void"


def _template_part(text: str) -> tuple[str, list[str]]:
    found = _TEMPLATE_PART.match(text)
    if found is None:
        raise BuildError(
            f"`{text[:100]}` is not an ASCENDC_TPL_*_DECL or _SEL. Check the list that it stands in."
        )
    return found[1], _arguments(text, found.end())


def _declared(kind: str, words: list[str]) -> _Declared:
    numbers = list(map(_number, words[1:]))
    if kind == "UINT":
        return _Declared(kind, words[0], numbers[0], _listed(numbers[1:]))
    return _Declared(kind, words[0], 1 if kind == "BOOL" else 8, numbers)


def _choices(parameter: _Declared, kind: str, words: list[str], tensors: dict[int, int]) -> list[int]:
    numbers = list(map(_number, words[1:]))
    values = _listed(numbers) if kind == "UINT" else numbers
    for value in set(values) - set(parameter.values):
        raise BuildError(
            f"ASCENDC_TPL_SEL has {parameter.name} = {value}, which ASCENDC_TPL_ARGS_DECL lacks. Add it."
        )
    actual = [tensors[each] for each in parameter.values if each in tensors and parameter.kind == "DATATYPE"]
    return [value for value in values if not actual or value in actual]


def _listed(numbers: list[int]) -> list[int]:
    """After ASCENDC_TPL_UI_RANGE or _MIX come a count of ranges, the ends of each, and any further values."""
    if numbers[0] == _LIST:
        return numbers[1:]
    end = 2 + 2 * numbers[1]
    ranges = zip(numbers[2:end:2], numbers[3:end:2], strict=False)
    return [*(value for first, last in ranges for value in range(first, last + 1)), *numbers[end:]]


def _number(text: str) -> int:
    names = {f"C_{name}": code for name, code in graph_codes().items()} | {"true": 1, "false": 0}
    try:
        return int(simple_eval(_SUFFIX.sub(r"\1", " ".join(text.split())), names=names))
    except (InvalidExpression, SyntaxError, ValueError, TypeError, ArithmeticError):
        raise BuildError(
            f"`{text[:100]}` must be a number for the preprocessor. Write one, or #define it."
        ) from None


def _arguments(text: str, start: int) -> list[str]:
    """Of the call whose parenthesis opens there."""
    found, depth, begin = [], 0, start + 1
    for mark in re.compile(r"[(),]").finditer(text, start):
        depth += {"(": 1, ")": -1, ",": 0}[mark[0]]
        if depth == 0 or (depth == 1 and mark[0] == ","):
            found.append(text[begin : mark.start()].strip())
            begin = mark.end()
        if depth == 0:
            break
    return list(filter(None, found))
