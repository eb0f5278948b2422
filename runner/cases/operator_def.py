"""An operator project's OpDef, as native/ascendc/project/describe.cpp writes it down."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from runner.bundle import native_dir
from runner.cases.tensors import Tensor
from runner.dtypes import DTYPES
from runner.errors import UnsupportedError, nearest

DEFINITIONS = "operators.json"  # lies beside the tiling library
_DTYPE_NAMES = {"fp64": "DOUBLE", "fp32": "FLOAT", "fp16": "FLOAT16"}
_DTYPE_NAMES |= {"fp8_e4m3": "FLOAT8_E4M3FN", "fp8_e5m2": "FLOAT8_E5M2"}
_PLAIN_FORMATS = ("nd", "ncl", "nchw", "nhwc", "ncdhw")  # all are stored alike
_MOST_LISTED = 12


@cache
def graph_codes() -> dict[str, int]:
    """The numbers of DT_FLOAT, FORMAT_ND and so on."""
    header = (native_dir() / "ascendc/include/graph/c_types.h").read_text()
    return {name: int(code) for name, code in re.findall(r"\bX\((\w+), (\d+)", header)}


def dtype_code(name: str) -> int:
    return graph_codes()[f"DT_{_DTYPE_NAMES.get(name, name.upper())}"]


def format_code(name: str) -> int:
    return graph_codes()["FORMAT_FRACTAL_NZ" if name == "nz" else f"FORMAT_{name.upper()}"]


def dtype_name(code: int) -> str:
    """CANN's own name for a type that the runner lacks."""
    ours = (name for name in DTYPES if dtype_code(name) == code)
    return next(ours, None) or next(name for name, own in graph_codes().items() if own == code)


def loose_name(name: str) -> str:
    """AddCustom and add_custom are one name."""
    return name.replace("_", "").lower()


@dataclass(frozen=True)
class TensorDef:
    name: str
    is_optional: bool
    is_list: bool
    dtypes: list[int]  # one for each combination, unless any goes with any
    takes_any_dtype: bool
    follows: str  # the input whose dtype it has
    formats: list[int]
    takes_any_format: bool
    is_read: bool  # by the tiling function
    takes_views: bool
    reports_shape: bool
    initial_values: list[float]  # what CANN fills an output with: one, or one for each combination

    def dtypes_in(self, combination: int) -> list[int]:
        return _in_combination(self.dtypes, combination, self.takes_any_dtype)

    def takes_format(self, name: str, combination: int) -> bool:
        listed = _in_combination(self.formats, combination, self.takes_any_format) or [format_code("nd")]
        return any(format_code(each) in listed for each in (_PLAIN_FORMATS if name != "nz" else [name]))


def _in_combination(codes: list[int], combination: int, takes_any: bool) -> list[int]:
    return codes if takes_any or len(codes) == 1 else codes[combination : combination + 1]


@dataclass(frozen=True)
class AttributeDef:
    name: str
    type: str  # bool, int, float or text, after any number of "list of "
    is_optional: bool
    default: Any


@dataclass(frozen=True)
class Combination:
    """One of those that the OpDef lists. It has a code for each input and output, present or not."""

    index: int
    dtypes: tuple[int, ...]
    formats: tuple[int, ...]


@dataclass(frozen=True)
class OperatorDef:
    name: str
    inputs: list[TensorDef]
    attributes: list[AttributeDef]
    outputs: list[TensorDef]
    chips: list[str]
    settings: dict[str, str]  # of ExtendCfgInfo
    has_tiling: bool

    @property
    def tensors(self) -> list[TensorDef]:
        return [*self.inputs, *self.outputs]

    @property
    def combinations(self) -> range:
        return range(max([1, *(len(each.dtypes) for each in self.tensors if not each.takes_any_dtype)]))

    def is_in_place(self, output: TensorDef) -> bool:
        return any(output.name == each.name for each in self.inputs)

    def combination_for(self, given: Sequence[Sequence[Tensor]]) -> Combination:
        """`given` has the tensors of each input and output. Raises UnsupportedError."""
        for index in self.combinations:
            if found := self._fitted(index, given):
                return found
        present = [(each, tensors) for each, tensors in zip(self.tensors, given, strict=True) if tensors]
        wanted = ", ".join(f"{each.name}: {_describe(tensors)}" for each, tensors in present)
        listed = dict.fromkeys(
            ", ".join("|".join(map(dtype_name, each.dtypes_in(index))) or each.follows for each, _ in present)
            for index in self.combinations
        )
        shown = [f"({each})" if len(present) > 1 else each for each in list(listed)[:_MOST_LISTED]]
        shown += ["..."] * (len(listed) > _MOST_LISTED)
        raise UnsupportedError(
            "tiling", f"The OpDef of {self.name} does not list ({wanted}). It lists {', '.join(shown)}."
        )

    def _fitted(self, index: int, given: Sequence[Sequence[Tensor]]) -> Combination | None:
        dtypes: list[int] = []
        formats = []
        for each, tensors in zip(self.tensors, given, strict=True):
            followed = [
                code for other, code in zip(self.inputs, dtypes, strict=False) if other.name == each.follows
            ]
            allowed = followed or each.dtypes_in(index)
            codes = {dtype_code(tensor.dtype.name) for tensor in tensors} or set(allowed[:1])
            if len(codes) != 1 or not codes <= set(allowed):
                return None
            if not followed and not all(each.takes_format(tensor.format, index) for tensor in tensors):
                return None
            dtypes += codes
            formats.append(format_code(tensors[0].format if tensors else "nd"))
        return Combination(index, tuple(dtypes), tuple(formats))


def _describe(tensors: Sequence[Tensor]) -> str:
    return "|".join(dict.fromkeys(each.dtype.name + " nz" * (each.format == "nz") for each in tensors))


def chip_family(chip: str) -> str:
    """As AddConfig names it. A plain Ascend910B is of the first generation."""
    found = re.match(r"ascend(?:910b(?=\d)|910_93|\d+(?:(?<=310)[pb])?)", chip.lower())
    return found[0] if found else chip.lower()


class Definitions:
    """Of all the operators and tiling structs of one project."""

    def __init__(self, tiling_library: Path) -> None:
        text = tiling_library.with_name(DEFINITIONS).read_text("utf-8", "replace")
        described = json.loads(text, strict=False)
        self._operators: dict[str, Any] = described["operators"]
        self.names: list[str] = list(self._operators)
        self.fields: list[dict[str, Any]] = described["fields"]
        self.classes: dict[str, str] = described["classes"]  # a struct, by OPERATOR or OPERATOR_KEY

    def choose(self, stated: str | None, op_name: str) -> str:
        """The operator that is named, or the only one, or the op's namesake. Raises ValueError."""
        if stated is None and len(self.names) == 1:
            return self.names[0]
        for name in self.names:
            if loose_name(name) == loose_name(stated or op_name):
                return name
        if stated is None:
            raise ValueError(
                f"is missing, and the project defines several: {', '.join(self.names)}. Name one."
            )
        raise ValueError(f"the project does not define '{stated}'. {nearest(stated, self.names)}")

    def operator(self, name: str, chip: str) -> OperatorDef:
        described = self._operators[name]
        config = described["chips"].get(chip_family(chip), {})
        inputs, outputs = (
            _tensors(described["tensors"][group], config.get(group, [])) for group in ("inputs", "outputs")
        )
        return OperatorDef(
            name,
            [
                replace(each, is_read=each.is_read or at in described["read_inputs"])
                for at, each in enumerate(inputs)
            ],
            [
                AttributeDef(**each | {"default": json.loads(each["default"], strict=False)})
                for each in described["attributes"]
            ],
            outputs,
            list(described["chips"]),
            config.get("settings", {}),
            described["has_tiling"],
        )


def _tensors(common: Sequence[Mapping[str, Any]], of_chip: Sequence[Mapping[str, Any]]) -> list[TensorDef]:
    """What a chip's config says of a tensor counts over the OpDef's own."""
    common, own = common or of_chip, {each["name"]: each for each in of_chip}
    stated = [{key: value for key, value in own.get(each["name"], {}).items() if value} for each in common]
    return [TensorDef(**{**each, **changes}) for each, changes in zip(common, stated, strict=True)]
