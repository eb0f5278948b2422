"""The text of the three files."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from runner.cli.scaffold.draft import Argument, Draft, DraftTensor
from runner.cli.scaffold.function import SLOT, ChosenFunction
from runner.config.tree import PLACEHOLDER
from runner.dtypes import DTYPES
from runner.tensors.limits import telling_range

_COMMENT_COLUMN = 30
_BLOCKS = 8  # every Ascend chip has at least this many AI cores
_ACLNN_DTYPES = ["fp32", "fp16"]  # not every chip has bf16
# Integers that index or count: a wide range would send the kernel out of bounds.
_POSITIONS = re.compile(
    r"(?:^|_)(?:ids?|idx|index|indices|offsets?|len(?:gth)?s?|pos(?:itions)?|labels?|table)(?:_|$)"
)
_YAML_WORDS = re.compile(r"null|true|false|yes|no|on|off", re.IGNORECASE)


@dataclass(frozen=True)
class DraftFiles:
    name: str
    function: ChosenFunction
    draft: Draft
    paths: dict[str, list[str]]  # by the impl's keys: source, library, header and include
    defines: dict[str, str]  # expressions, as YAML

    def files(self) -> dict[str, str]:
        draft = self.draft
        names = [*(tensor.name for tensor in draft.having("input", "in_place")), *draft.params]
        outputs = [
            tensor.name + "_out" * (tensor.role == "in_place")
            for tensor in draft.having("output", "in_place")
        ]
        golden = golden_text(names, outputs)
        return all_files(self.name, self._op_lines(), list(draft.params), golden, draft.block_count or "rows")

    def _op_lines(self) -> Iterator[str]:
        draft, dtypes = self.draft, self._dtypes()
        yield "# Replace each triple question mark, and check the guesses: inputs, outputs and dtypes."
        yield f"name: {self.name}"
        yield f"dtypes: [{', '.join(dtypes)}]" if dtypes else blank_line(0, "dtypes", "such as [fp32, fp16]")
        yield commented("params:", "defaults; add any name that the shapes need")
        yield from (blank_line(1, name, hint) for name, hint in draft.params.items())
        yield commented("inputs:", "uniform in [-1, 1], unless `range` or `init` is given")
        for tensor in draft.having("input", "in_place"):
            yield from self._tensor_lines(tensor, 1, dtypes)
        yield "outputs:"
        for tensor in draft.having("output", "in_place"):
            if tensor.role == "output":
                yield from self._tensor_lines(tensor, 1, dtypes)
            else:
                yield commented(f"  {tensor.name}_out: {{of: {tensor.name}}}", "written in place")
        yield blank_line(0, "golden", f"golden/{self.name}.py:golden, once you have written it")
        yield from self._impl_lines(dtypes)

    def _dtypes(self) -> list[str]:
        if self.function.two_phase:
            return _ACLNN_DTYPES
        named = [each.dtype for each in self.function.versions if each.dtype]
        tensors = [*self.draft.having("output", "in_place"), *self.draft.having("input")]
        pointed = [tensor.pointees[0] for tensor in tensors if tensor.pointees[0]]
        return named or sorted(pointed, key=lambda name: DTYPES[name].kind != "float")[:1]

    def _tensor_lines(self, tensor: DraftTensor, depth: int, dtypes: list[str]) -> Iterator[str]:
        indent = "  " * depth
        yield commented(f"{indent}{tensor.name}:", str(tensor.declared))
        if tensor.declared.type == "aclTensorList*" or tensor.declared.type.endswith("**"):
            yield blank_line(depth + 1, "count", "how many tensors")
        if tensor.role == "scratch":
            yield blank_line(depth + 1, "shape", "its bytes, such as [4096]")
            yield f"{indent}  dtype: uint8"
            if "tiling" in tensor.name:
                yield blank_line(depth + 1, "value", "a name that `setup` gives, holding bytes")
            return
        yield blank_line(depth + 1, "shape", "such as [rows, 2 * cols]")
        own = {
            case: pointee
            for case, pointee in zip(dtypes, tensor.pointees, strict=False)
            if pointee not in (None, case) and not (pointee == "uint16" and case in ("fp16", "bf16"))
        }
        if len(own) == len(dtypes) and len(set(own.values())) == 1:
            yield f"{indent}  dtype: {own[dtypes[0]]}"
        elif own:
            yield f"{indent}  dtype: {{{', '.join(f'{case}: {name}' for case, name in own.items())}}}"
        if tensor.role != "output":
            yield from range_lines(tensor.name, depth + 1, {case: own.get(case, case) for case in dtypes})

    def _impl_lines(self, dtypes: list[str]) -> Iterator[str]:
        function, call = self.function, self.function.call
        yield "impls:"
        yield "  aclnn:" if function.two_phase else "  custom:"
        if self.draft.block_count:
            yield commented(f"    params: {{{self.draft.block_count}: {_BLOCKS}}}", "this impl's own")
        if function.template_values:
            yield commented("    params:", "the template's values")
        yield from (blank_line(3, name, kind) for name, kind in function.template_values.items())
        if SLOT in call and any(each.spelling != each.dtype for each in function.versions):
            spellings = {each.dtype: each.spelling for each in function.versions}
            yield f'    let: {{suffix: "{spellings}[dtype]"}}'
            call = call.replace(SLOT, "{suffix}")
        for key, paths in self.paths.items():
            if listed := ", ".join(map(quoted, paths)):
                yield f"    {key}: {listed}" if len(paths) == 1 else f"    {key}: [{listed}]"
        if self.defines:
            yield "    defines:"
        yield from (f"      {yaml_key(name)}: {value}" for name, value in self.defines.items())
        if self.draft.having("scratch"):
            yield "    tensors:"
        for tensor in self.draft.having("scratch"):
            yield from self._tensor_lines(tensor, 3, dtypes)
        yield from textwrap.wrap(
            str(function.prototype), 100, initial_indent="    # ", subsequent_indent="    #     "
        )
        if function.prototype.kernel:
            yield f"    kernel: {call}"
            yield blank_line(2, "blocks", "how many it is written for, such as 8 or device.vector_cores")
        else:
            yield f"    call: {call}"
        yield "    args:"
        for argument in self.draft.args:
            yield from _argument_lines("      -", argument, 4)


def all_files(
    name: str, op_lines: Iterable[str], params: Sequence[str], golden: str, grid: str = "rows"
) -> dict[str, str]:
    """By their paths below the config folder."""
    row = ", ".join(f"{each}: 16" for each in params[:2]) or "rows: 16"
    experiment = [
        "# @package _global_",
        "defaults:",
        f"  - override /op: {name}",
        "# One case runs for each dtype and row. Without rows, the op's defaults make one.",
        commented("shapes:", f"a line for each row, such as: - {{{row}}}"),
        f"# grid: {{{grid}: [1, 8]}}    # crossed with the rows",
        "# timing: {timer: event, cache: cold, warmup: auto, repeat: auto}",
        "# check: {golden: fp64, rule: auto}",
    ]
    return {
        f"op/{name}.yaml": "\n".join(op_lines) + "\n",
        f"experiment/{name}.yaml": "\n".join(experiment) + "\n",
        f"golden/{name}.py": golden,
    }


def golden_text(names: Sequence[str], outputs: Sequence[str]) -> str:
    result = outputs[0] if len(outputs) == 1 else f"({', '.join(outputs)})"
    return (
        "import numpy as np\n\n\n"
        f"def golden({', '.join(names)}):\n"
        f'    """Returns {result}. It may name any input or parameter; floats arrive as float64."""\n'
        'raise NotImplementedError("the golden is not written. Put an indented `return` in this line")\n'
    )


def range_lines(tensor: str, depth: int, dtypes: dict[str, str]) -> Iterator[str]:
    """`dtypes` has the tensor's, by the case's. Integers would otherwise hold only -1, 0 and 1."""
    ranges = {
        case: str(list(telling_range(DTYPES[name])))
        for case, name in dtypes.items()
        if DTYPES[name].kind in ("int", "uint")
    }
    if ranges and _POSITIONS.search(tensor):
        yield blank_line(depth, "range", 'the values that are valid, such as [0, "rows - 1"]')
    elif ranges:
        by_case = ", ".join(f"{case}: {ranges.get(case, '[-1, 1]')}" for case in dtypes)
        same = len(ranges) == len(dtypes) and len(set(ranges.values())) == 1
        text = next(iter(ranges.values())) if same else f"{{{by_case}}}"
        yield commented(f"{'  ' * depth}range: {text}", "wide, to show an overflow or a narrowing")


def commented(text: str, comment: str) -> str:
    return f"{text:<{_COMMENT_COLUMN - 2}}  # {comment}"


def blank_line(depth: int, key: str, hint: str) -> str:
    return commented(f"{'  ' * depth}{key}: {PLACEHOLDER}", hint)


def quoted(text: str) -> str:
    plain = re.fullmatch(r"(?!\.inf|\.nan)[\w./][\w./-]*\.[a-z]\w*", text, re.ASCII)
    return text if plain else json.dumps(text, ensure_ascii=False)


def yaml_key(name: str) -> str:
    return f'"{name}"' if _YAML_WORDS.fullmatch(name) else name


def _argument_lines(lead: str, argument: Argument, depth: int) -> Iterator[str]:
    if isinstance(argument.value, str):
        yield commented(f"{lead} {argument.value}", argument.declared)
        return
    yield commented(lead, argument.declared)
    for name, member in argument.value.items():
        yield from _argument_lines(f"{'  ' * depth}{yaml_key(name)}:", member, depth + 1)
