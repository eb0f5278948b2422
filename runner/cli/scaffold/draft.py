"""Guesses what each of a launcher's parameters is: the stream, a tensor, a parameter of the op."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass, field
from typing import Any

from runner.cli.scaffold.function import ChosenFunction
from runner.config.tree import PLACEHOLDER
from runner.dtypes import parse_dtype
from runner.impls.binding import plain_name
from runner.impls.headers.prototype import HALVES, STREAM_TYPES, Parameter

_BLOCK_COUNTS = ("blockdim", "blocknum", "numblocks", "blocks", "blockcount", "corenum", "aicorenum")
_WORKSPACE_SIZES = ("workspacesize", "workspacebytes")
_FIXED_POINTERS = {"l2ctrl": "null", "fftsaddr": "device.sync_addr", "syncaddr": "device.sync_addr"}
_SCRATCH = re.compile(r"workspace|scratch|tiling|te?mp_?buf")
_OUTPUT = re.compile(r"(?:^|_)(?:out|output|dst|result)s?\d*(?:_|$)")
_DECORATION = re.compile(r"(?<=.)(?:_optional|_gm|_device|_dev)+$")
# The runner's own names, its functions, and words that YAML reads as values.
TAKEN = (
    *("dtype", "stream", "backend", "device", "suffix", "ctype", "np", "inf", "nan", "i"),
    *("null", "true", "false", "yes", "no", "on", "off"),
)
_TENSOR_HANDLES = ("aclTensor*", "aclTensorList*")
_LISTS = ("aclIntArray*", "aclFloatArray*", "aclBoolArray*", "aclScalarList*")


@dataclass(frozen=True)
class Argument:
    value: str | dict[str, Argument]
    declared: str  # as the header has it


@dataclass
class DraftTensor:
    name: str
    declared: Parameter
    pointees: list[str | None]  # the dtype that each version of the function points to
    role: str = "input"  # or output, in_place, scratch


@dataclass
class Draft:
    params: dict[str, str] = field(default_factory=dict)  # with a hint at each one's form
    block_count: str | None = None
    tensors: list[DraftTensor] = field(default_factory=list)
    args: list[Argument] = field(default_factory=list)

    def having(self, *roles: str) -> list[DraftTensor]:
        return [tensor for tensor in self.tensors if tensor.role in roles]


class RoleGuesser:
    def __init__(self, function: ChosenFunction) -> None:
        self._function = function
        self._known = function.declarations
        self._draft = Draft()
        self._names = {*TAKEN, *function.template_values}

    def draft(self) -> Draft:
        columns = list(zip(*(each.prototype.parameters for each in self._function.versions), strict=True))
        for position, versions in enumerate(columns[:-2] if self._function.two_phase else columns):
            name = versions[0].name or self._unnamed(position)
            self._draft.args.append(Argument(self._value(name, versions), str(versions[0])))
        self._choose_outputs()
        return self._draft

    def _unnamed(self, position: int) -> str:
        """By convention a launcher begins with the block count and the stream."""
        first, *others = (each.type for each in self._function.prototype.parameters)
        if position < 2 and first == "uint32_t" and others[:1] in (["void*"], ["aclrtStream"]):
            return ("block_dim", "stream")[position]
        return f"arg{position + 1}"

    def _value(self, name: str, versions: tuple[Parameter, ...]) -> str | dict[str, Argument]:
        declared, plain = versions[0], plain_name(name)
        kind = declared.type
        if kind in STREAM_TYPES or (kind == "void*" and plain.endswith("stream")):
            return "stream"
        if plain in _FIXED_POINTERS:
            return _FIXED_POINTERS[plain]
        if name.endswith("Optional") and kind.endswith("*"):
            return "null"
        if kind == "aclDataType":
            return "dtype"
        if record := self._known.record(kind.removesuffix("*")):
            if record.kind != "enum":
                return self._struct(kind.removesuffix("*"))
            return self._parameter(name, f"a number or an enumerator of {kind.removesuffix('*')}")
        if self._known.has_record(kind.removesuffix("*")):
            self._known.ctype(kind.removesuffix("*"))  # tells why its layout is not known
        if kind in _LISTS or kind in ("aclScalar*", "char*") or declared.reference:
            return self._parameter(name, f"{declared.type}, as {_form(kind)}")
        if kind.endswith("*") or kind == "CUdeviceptr":
            return self._tensor(name, versions)
        return self._scalar(name, declared)

    def _scalar(self, name: str, declared: Parameter) -> str:
        workspaces = [tensor for tensor in self._draft.having("scratch") if "workspace" in tensor.name]
        if plain_name(name) in _WORKSPACE_SIZES and workspaces:
            return f"nbytes({workspaces[0].name})"
        launches = not self._function.prototype.kernel
        if plain_name(name) in _BLOCK_COUNTS and launches and self._draft.block_count is None:
            self._draft.block_count = self._claim(name)
            return self._draft.block_count
        return self._parameter(name, declared.type)

    def _parameter(self, name: str, hint: str) -> str:
        claimed = self._claim(name)
        self._draft.params[claimed] = hint
        return claimed

    def _struct(self, name: str) -> str | dict[str, Argument]:
        self._known.ctype(name)  # refuses a layout that cannot be told
        record = self._known.record(name)
        if record is None or record.kind == "union":
            return PLACEHOLDER
        fields = {}
        for each in (each for each in record.fields if each.name):
            declared = Parameter(each.type, each.name, read_only=each.read_only)
            sizes = "".join(f"[{size}]" for size in each.sizes)
            value: str | dict[str, Argument]
            if each.sizes:
                value = self._parameter(each.name, f"{each.type}{sizes}, as a list")
            elif each.type.endswith("*") and self._known.record(each.type.rstrip("*")):
                value = PLACEHOLDER  # it may point to its own kind
            else:
                value = self._value(each.name, (declared,) * len(self._function.versions))
            fields[each.name] = Argument(value, f"{declared}{sizes}")
        return fields

    def _tensor(self, name: str, versions: tuple[Parameter, ...]) -> str:
        base = versions[0].type.rstrip("*")
        if versions[0].type not in _TENSOR_HANDLES and not self._known.is_known(base):
            self._known.ctype(versions[0].type)  # refuses a template
            if "tiling" in f"{base} {name}".lower():
                return PLACEHOLDER
        tensor = DraftTensor(self._claim(name), versions[0], [self._pointee(each) for each in versions])
        if _SCRATCH.search(tensor.name):
            tensor.role = "scratch"
        elif name.endswith("Ref") and self._function.two_phase:
            tensor.role = "in_place"
        self._draft.tensors.append(tensor)
        return tensor.name

    def _pointee(self, parameter: Parameter) -> str | None:
        """None for bytes and void, which stand for any type."""
        base = parameter.type.rstrip("*")
        if base in HALVES:
            return HALVES[base]
        ctype: Any = self._known.ctype(base) if self._known.is_known(base) else None
        if ctype is None or ctype.kind != "primitive" or ctype.cname in ("uint8_t", "unsigned char", "char"):
            return None
        if ctype.cname in ("float", "double", "_Bool"):
            return parse_dtype(ctype.cname.strip("_")).name
        unsigned = int(self._known.ffi.cast(ctype, -1)) > 0
        return f"{'u' * unsigned}int{8 * self._known.ffi.sizeof(ctype)}"

    def _choose_outputs(self) -> None:
        """`const` tells in C. In aclnn headers it does not, so names come first there."""
        tensors = self._draft.having("input")
        writable = [tensor for tensor in tensors if not tensor.declared.read_only]
        named = [tensor for tensor in tensors if _OUTPUT.search(tensor.name)]
        by_const = writable if len(writable) < len(tensors) else []
        if self._function.two_phase:
            outputs = named + by_const
        else:
            outputs = by_const or [tensor for tensor in named if tensor in writable]
        if not outputs and not self._draft.having("in_place"):
            outputs = tensors[-1:]
        for tensor in outputs:
            tensor.role = "in_place" if len(tensors) == 1 == len(self._draft.tensors) else "output"

    def _claim(self, name: str) -> str:
        """A name that is free, and good in YAML, in expressions and in Python."""
        snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
        free = _DECORATION.sub("", snake)
        while free in self._names or keyword.iskeyword(free):
            free += "_"
        self._names |= {free, f"{free}_out"} if name.endswith("Ref") else {free}
        return free


def _form(kind: str) -> str:
    return "a list" if kind in _LISTS else "text" if kind == "char*" else "a number"
