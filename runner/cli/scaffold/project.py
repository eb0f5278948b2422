"""Drafts an op from an operator project's OpDef."""

from __future__ import annotations

import json
import keyword
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from runner.backends.acl.chips import DEFAULT_CHIP
from runner.backends.discovery import discover
from runner.build.cache import BuildCache
from runner.build.compiler import Compiler, cache_error
from runner.build.project.builder import Output, ProjectBuilder
from runner.build.project.layout import Layout
from runner.build.toolchain import Toolchain
from runner.build.tools import Tools
from runner.cases.operator_def import (
    AttributeDef,
    Definitions,
    OperatorDef,
    TensorDef,
    dtype_name,
    format_code,
)
from runner.cases.recipe import Recipe
from runner.cli.scaffold.draft import TAKEN
from runner.cli.scaffold.texts import (
    all_files,
    blank_line,
    commented,
    golden_text,
    quoted,
    range_lines,
    yaml_key,
)
from runner.dtypes import DTYPES
from runner.errors import ConfigError


def read_operator(folder: Path, options: Recipe, stated: str | None, op_name: str) -> OperatorDef:
    """Compiles op_host, which the first sweep then finds in the cache. Raises BuildError and ConfigError."""
    tools = Tools({})

    def compile_all(
        recipes: Sequence[Recipe], toolchain: Callable[[], Toolchain], name: str | None = None
    ) -> dict[Recipe, Output]:
        compiler = Compiler(toolchain(), cache, tools, name)
        return {each: compiler.find(each) or compiler.compile(each) for each in recipes}

    try:
        layout = Layout(folder.resolve())
    except ValueError as error:
        raise ConfigError(f"--project: {error}") from None
    try:
        with closing(BuildCache()) as cache:
            (library,) = ProjectBuilder(discover("host"), None, compile_all).tiling_libraries(
                [(layout, options)]
            )
            assert isinstance(library, Path)
            definitions = Definitions(library)
    except OSError as error:
        raise cache_error(error) from None
    finally:
        tools.stop()
    try:
        return definitions.operator(definitions.choose(stated, op_name), DEFAULT_CHIP)
    except ValueError as error:
        raise ConfigError(f"--operator: {error}") from None


class ProjectFiles:
    def __init__(
        self,
        name: str,
        operator: OperatorDef,
        paths: dict[str, list[str]],
        defines: dict[str, str],
        names_operator: bool,
    ) -> None:
        self._name = name
        self._operator = operator
        self._paths = paths
        self._defines = defines  # expressions, as YAML
        self._names_operator = names_operator
        self._taken = set(TAKEN)
        self._inputs = {self._claim(each.name): each for each in operator.inputs}
        self._outputs = {
            self._claim(each.name + "_out" * operator.is_in_place(each)): each for each in operator.outputs
        }
        self._attributes = {self._claim(each.name): each for each in operator.attributes}
        tensors = self._inputs | self._outputs
        self._switches = {
            name: self._claim(f"has_{name}") for name, each in tensors.items() if each.is_optional
        }
        self._dtypes = self._dtypes_by_case()

    def _claim(self, name: str) -> str:
        free = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
        while free in self._taken or free.lower() in TAKEN or keyword.iskeyword(free):
            free += "_"
        self._taken.add(free)
        return free

    def _dtypes_by_case(self) -> dict[str, dict[str, str]]:
        """A case's dtype is the first tensor's. The others are of the first combination that has it."""
        found: dict[str, dict[str, str]] = {}
        tensors = self._inputs | self._outputs
        for index in self._operator.combinations:
            for code in self._operator.tensors[0].dtypes_in(index) if tensors else ():
                chosen: dict[str, int] = {}
                for name, each in tensors.items():
                    followed = [chosen[other] for other in chosen if tensors[other].name == each.follows]
                    listed = followed or each.dtypes_in(index) or [code]
                    chosen[name] = code if code in listed else listed[0]
                names = {name: dtype_name(each) for name, each in chosen.items()}
                if set(names.values()) <= DTYPES.keys():
                    found.setdefault(dtype_name(code), names)
        return found

    def files(self) -> dict[str, str]:
        golden = golden_text([*self._inputs, *self._attributes], list(self._outputs))
        return all_files(self._name, self._op_lines(), [], golden)

    def _op_lines(self) -> Iterator[str]:
        yield f"# Drafted from the OpDef of {self._operator.name}. Replace each triple question mark."
        yield f"name: {self._name}"
        yield (
            f"dtypes: [{', '.join(self._dtypes)}]"
            if self._dtypes
            else blank_line(0, "dtypes", "such as [fp32, fp16]")
        )
        yield commented("params:", "defaults; add any name that the shapes need")
        yield from (_attribute_line(name, each) for name, each in self._attributes.items())
        yield from (
            commented(f"  {switch}: true", f"{name} is optional") for name, switch in self._switches.items()
        )
        yield commented("inputs:", "uniform in [-1, 1], unless `range` or `init` is given")
        for name, each in self._inputs.items():
            yield from self._tensor_lines(name, each)
            if each.is_read:
                yield blank_line(2, "value", "the tiling function reads it; or give a `range`")
            else:
                yield from range_lines(name, 2, {case: own[name] for case, own in self._dtypes.items()})
        yield "outputs:"
        for name, each in self._outputs.items():
            if written := [other for other, given in self._inputs.items() if given.name == each.name]:
                yield commented(f"  {name}: {{of: {written[0]}}}", "written in place")
            else:
                yield from self._tensor_lines(name, each)
        yield blank_line(0, "golden", f"golden/{self._name}.py:golden, once you have written it")
        yield from self._impl_lines()

    def _tensor_lines(self, name: str, tensor: TensorDef) -> Iterator[str]:
        yield f"  {name}:"
        if name in self._switches:
            yield f"    when: {self._switches[name]}"
        if tensor.is_list:
            yield blank_line(2, "count", "how many tensors")
        yield blank_line(2, "shape", "such as [rows, 2 * cols]")
        if set(tensor.formats) == {format_code("nz")}:
            yield "    format: nz"
        own = {case: names[name] for case, names in self._dtypes.items()}
        if len(set(own.values())) == 1 and list(own) != list(own.values()):
            yield f"    dtype: {next(iter(own.values()))}"
        elif differing := [f"{case}: {dtype}" for case, dtype in own.items() if case != dtype]:
            yield f"    dtype: {{{', '.join(differing)}}}"

    def _impl_lines(self) -> Iterator[str]:
        yield "impls:\n  custom:"
        for key, paths in self._paths.items():
            if listed := ", ".join(map(quoted, paths)):
                yield f"    {key}: {listed}" if len(paths) == 1 else f"    {key}: [{listed}]"
        if self._names_operator:
            yield f"    operator: {quoted(self._operator.name)}"
        if self._defines:
            yield "    defines:"
        yield from (f"      {yaml_key(name)}: {value}" for name, value in self._defines.items())
        outputs = {name: each for name, each in self._outputs.items() if not self._operator.is_in_place(each)}
        parameters: dict[str, TensorDef | AttributeDef] = {**self._inputs, **self._attributes, **outputs}
        if renamed := [
            f"{json.dumps(each.name)}: {name}" for name, each in parameters.items() if name != each.name
        ]:
            yield commented(f"    args: {{{', '.join(renamed)}}}", "the others bind by name")


def _attribute_line(name: str, attribute: AttributeDef) -> str:
    if not attribute.is_optional:
        return blank_line(1, name, attribute.type)
    return commented(f"  {name}: {_yaml(attribute.default, attribute.type)}", attribute.type)


def _yaml(value: Any, kind: str) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_yaml(each, kind) for each in value)}]"
    if kind.endswith("float"):
        if not math.isfinite(value):
            return str(value).replace("inf", ".inf").replace("nan", ".nan")
        return str(_shortest(value))
    return json.dumps(value, ensure_ascii=False).replace("${", "\\\\${")


def _shortest(value: float) -> float:
    """The fewest digits that give the same float."""
    return float(str(DTYPES["fp32"].numpy.type(value)))
