"""Compiles op_kernel for one set of dtypes, with an entry and a launcher for each of its tiling keys."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runner.build import ascendc
from runner.build.ascendc_gaps import explain
from runner.build.host import HostToolchain
from runner.build.project.layout import code_of
from runner.build.project.scan import KernelScan, Variant
from runner.build.project.tiling import support_folder
from runner.build.toolchain import Toolchain, Workspace
from runner.build.tools import Tools
from runner.bundle import native_dir
from runner.cases.operator_def import graph_codes
from runner.cases.recipe import LAUNCHER, Recipe
from runner.errors import BuildError

_MARK = "ascendc_project_begins"
_SCAN_FLAGS = (
    *("-std=c++17", "-E", "-P", "-x", "c++", "-DASCENDC_PROJECT_SCAN", "-include", "ascendc/language.h"),
    *("-D__CCE_AICORE__=220", "-D__NPU_ARCH__=2201", "-D__DAV_C220_VEC__", "-D__DAV_C220_CUBE__"),
)
_CONSTANT_KEY = re.compile(
    r"\bTILING_KEY_VAR\b|(?:#\s*(?:el)?if|\bconstexpr)\b[^\n;{]*\bTILING_KEY_(?:IS|LIST)\b"
)
_LAUNCH = re.compile(r"\b[\w:]+\s*(?:<[^<>;]*>\s*)?<<<[^;]*>>>\s*\([^;]*;")


@dataclass(frozen=True)
class KernelRecipe(Recipe):
    entry: str = ""
    input_dtypes: tuple[int, ...] = ()
    output_dtypes: tuple[int, ...] = ()
    addresses: int = 0  # that the entry takes, with the workspace and the tiling
    structs: str = ""  # their source, if op_host declares them
    struct_names: tuple[tuple[int | None, str], ...] = ()  # by tiling key

    def describe(self) -> str:
        return " ".join(
            [self.sources[0].name, *[each for each in self.defines if each.startswith("DTYPE_")][:3]]
        )


class KernelToolchain:
    """Its output lists the libraries that it wrote, by tiling key."""

    launcher_suffix = ".cpp"

    def __init__(self, device_code: Toolchain, host_code: HostToolchain) -> None:
        self._device_code = device_code
        self._preprocessor = host_code.compiler
        self._is_model = isinstance(device_code, HostToolchain)
        self.compiler = device_code.compiler

    def target(self) -> object:
        return self._device_code.target()

    def describe(self, tools: Tools) -> str:
        return self._device_code.describe(tools)

    def compile(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        assert isinstance(recipe, KernelRecipe)
        scan = self._scan(recipe, workspace)
        if scan.parameter_count != recipe.addresses:
            raise BuildError(
                f"{recipe.sources[0]}: {scan.entry} takes {scan.parameter_count} parameters, but the OpDef "
                f"asks for {recipe.addresses}: its inputs, its outputs, the workspace and the tiling. "
                "Make them agree."
            )
        variants = scan.variants(recipe.input_dtypes, recipe.output_dtypes)
        if not variants:
            raise BuildError(
                f"The ASCENDC_TPL_SEL of {scan.entry} lacks these dtypes, which the OpDef lists. Add them."
            )
        # Where it can, the model compiles all keys at once, and branches at run time.
        is_constant = self._needs_constant_key(recipe, scan, variants, workspace)
        groups = [[each] for each in variants] if is_constant else [variants]
        names = ["libkernel.so", *(f"libkernel_{group[0].key}.so" for group in groups[1:])]
        sources = [_Source(recipe, scan, group, is_constant, self._is_model) for group in groups]
        workspace.in_parallel(
            [
                partial(self._compile, recipe, source, output.with_name(name))
                for source, name in zip(sources, names, strict=True)
            ]
        )
        libraries = [[each.key, name] for group, name in zip(groups, names, strict=True) for each in group]
        output.write_text(
            json.dumps({"dtypes": [*recipe.input_dtypes, *recipe.output_dtypes], "libraries": libraries})
        )

    def _scan(self, recipe: KernelRecipe, workspace: Workspace) -> KernelScan:
        source, expanded, depfile = (workspace.folder / f"scan.{suffix}" for suffix in ("cpp", "ii", "d"))
        _write(source, [*_prelude(), _MARK, f'#include "{recipe.sources[0]}"'])
        macros = [f"-D{name}={value}" for name, value in recipe.macros.items()]
        folders = [f"-I{folder}" for folder in (support_folder() / "kernel", *recipe.header_folders)]
        flags = [*_SCAN_FLAGS, *macros, *folders, *ascendc.include_flags(native_dir())]
        done = workspace.attempt([*self._preprocessor, *flags, "-MD", "-MF", depfile, source, "-o", expanded])
        if done.returncode != 0 and (reason := explain(done.stderr)):
            raise BuildError(reason)
        workspace.check(done)
        workspace.note_depfile(depfile)
        return KernelScan(expanded.read_text("utf-8", "replace").partition(_MARK)[2], recipe.entry)

    def _needs_constant_key(
        self, recipe: KernelRecipe, scan: KernelScan, variants: Sequence[Variant], workspace: Workspace
    ) -> bool:
        folders = [recipe.sources[0].parent, *recipe.header_folders]
        own = (path for path in workspace.read if any(map(path.is_relative_to, folders)))
        try:
            code = "\n".join(map(code_of, own))
        except ValueError as error:
            raise BuildError(str(error)) from None
        has_own_structs = (
            scan.conditional_structs
            or any(each.struct for each in variants)
            or dict(recipe.struct_names).keys() - {None}
        )
        if _CONSTANT_KEY.search(code) or (has_own_structs and scan.mentions(r"\bGET_TILING_DATA\b")):
            return True
        return not self._is_model and scan.reads_key

    def _compile(self, recipe: KernelRecipe, source: _Source, library: Path, workspace: Workspace) -> None:
        # Kept, since findings and debuggers name its lines.
        path = library.with_name(f"{library.stem.removeprefix('lib')}_launch.cpp")
        _write(path, list(source.lines()))
        include = (support_folder() / "kernel", recipe.sources[0].parent, *recipe.include)
        self._device_code.compile(Recipe((path,), include, recipe.defines, recipe.flags), library, workspace)


@dataclass(frozen=True)
class _Source:
    """As CANN's build does, it calls the user's entry as a plain function from an entry of its own."""

    recipe: KernelRecipe
    scan: KernelScan
    variants: Sequence[Variant]
    has_constant_key: bool
    is_model: bool

    def lines(self) -> Iterator[str]:
        yield from _prelude()
        if self._sets_key:
            yield "static thread_local uint64_t ascendc_tiling_key;"
            yield "#define TILING_KEY_VAR ascendc_tiling_key"
        else:
            yield f"#define TILING_KEY_VAR {self.variants[0].key or 0}UL"
        yield from self._struct_lines()
        # The model's build rewrites __global__ itself, and lets an entry have the name of a C function.
        yield '#pragma push_macro("__global__")\n#undef __global__\n#define __global__ inline' * (
            not self.is_model
        )
        yield _without_launches(self.recipe.sources[0])
        yield '#pragma pop_macro("__global__")' * (not self.is_model)
        yield '#pragma pop_macro("KERNEL_TASK_TYPE_DEFAULT")'
        yield f'#line 1 "the launch of {self.scan.entry}"'
        for index, variant in enumerate(self.variants):
            yield self._entry(index, variant)
        yield from self._launcher_lines()

    @property
    def _sets_key(self) -> bool:
        return self.is_model and not self.has_constant_key

    def _struct_lines(self) -> Iterator[str]:
        scan, first, named = self.scan, self.variants[0], dict(self.recipe.struct_names)
        if scan.default_struct is None:
            yield self.recipe.structs
        own = (first.struct or named.get(first.key)) if self.has_constant_key else None
        for condition, struct in scan.conditional_structs * self.has_constant_key:
            yield f"#if !defined(ASCENDC_TILING_STRUCT) && ({condition})"
            yield f"#define ASCENDC_TILING_STRUCT {struct}\n#endif"
        if chosen := own or scan.default_struct or named.get(None):
            yield f"#ifndef ASCENDC_TILING_STRUCT\n#define ASCENDC_TILING_STRUCT {chosen}\n#endif"

    def _entry(self, index: int, variant: Variant) -> str:
        *tensors, workspace, tiling = names = [f"runner_{each}" for each in range(self.recipe.addresses)]
        parameters = [f"GM_ADDR {name}" for name in names] + ["uint64_t runner_key"] * self._sets_key
        parameters += ["uint64_t runner_bytes"] * self.is_model
        kernel_type = variant.kernel_type or self.scan.default_type or self._inferred_type()
        arguments = [*tensors, f"AscendC::GetUserWorkspace({workspace})", tiling]
        statements = [
            *[f"KERNEL_TASK_TYPE_DEFAULT({kernel_type})"] * bool(kernel_type),
            *["ascendc_tiling_key = runner_key"] * self._sets_key,
            *["ascendc::note_workspace_bytes(runner_bytes)"] * self.is_model,
            f"AscendC::SetSysWorkspaceForce({workspace})",
            f"{self.scan.entry}{variant.template_arguments}({', '.join(arguments)})",
        ]
        head = f'extern "C" __global__ __aicore__ void {self.scan.entry}_key{index}({", ".join(parameters)})'
        return f"{head} {{ {'; '.join(statements)}; }}"

    def _inferred_type(self) -> str | None:
        """Bisheng infers none where a file has several entries. The model always does."""
        if self.is_model:
            return None
        if self.scan.mentions(r"\b(?:Mmad|Matmul\w*)\b"):
            return "KERNEL_TYPE_MIX_AIC_1_2"
        syncs_cores = self.scan.mentions(r"\b(?:SyncAll|CrossCoreSetFlag)\b")
        return "KERNEL_TYPE_MIX_AIV_1_0" if syncs_cores else "KERNEL_TYPE_AIV_ONLY"

    def _launcher_lines(self) -> Iterator[str]:
        """After the addresses, `runner_at` has the size of the workspace."""
        arguments = [f"runner_at[{each}]" for each in range(self.recipe.addresses)]
        arguments += ["runner_key"] * self._sets_key
        arguments += [f"uint64_t(runner_at[{self.recipe.addresses}])"] * self.is_model
        yield f'extern "C" __attribute__((visibility("default"))) int {LAUNCHER}('
        yield "    uint64_t runner_key, uint32_t runner_blocks, void* runner_stream, uint8_t** runner_at) {"
        for index, variant in enumerate(self.variants):
            condition = "true" if variant.key is None else f"runner_key == {variant.key}UL"
            launch = f"{self.scan.entry}_key{index}<<<runner_blocks, nullptr, runner_stream>>>"
            yield f"    if ({condition}) {{ {launch}({', '.join(arguments)}); return 0; }}"
        yield "    return 1;\n}"


def _without_launches(source: Path) -> str:
    """msOpGen's files have a launcher for tests. CANN compiles only device code, so it need not be right."""
    text = source.read_text("utf-8-sig", "surrogateescape")
    if not _LAUNCH.search(text):
        return f'#include "{source}"'
    return f'#line 1 "{source}"\n' + _LAUNCH.sub(lambda launch: ";" + "\n" * launch[0].count("\n"), text)


def _prelude() -> Iterator[str]:
    yield '#include "kernel_operator.h"\n#pragma push_macro("KERNEL_TASK_TYPE_DEFAULT")'
    yield '#include "project_kernel.h"'
    for name, code in graph_codes().items():
        yield f"#ifndef {name}\n#define {name} {code}\n#endif"


def _write(path: Path, lines: Sequence[str]) -> None:
    path.write_text("\n".join(filter(None, lines)) + "\n", "utf-8", "surrogateescape")
