"""The toolchain of `host`: the C++ compiler, for C, C++ and AscendC on the model."""

from __future__ import annotations

import os
from pathlib import Path

from runner.backends.interface import DeviceInfo, Install
from runner.build import ascendc
from runner.build.ascendc_gaps import explain
from runner.build.toolchain import Workspace, compile_flags, version_line
from runner.build.tools import Tools, find_compiler
from runner.bundle import native_dir
from runner.cases.recipe import Recipe
from runner.errors import BuildError

_PLAIN = ("-O3", "-g", "-fPIC", "-pthread")
# The library's own functions win over the C library's of the same name.
_LIBRARY = ("-shared", "-Wl,-Bsymbolic")
# Else GCC makes a class's constants one in the whole process, and each variant gets those of the first.
_OWN_STATICS = "-fno-gnu-unique"
_OPERATORS = ("-lopapi", "-lnnopbase", "-lhccl")


class HostToolchain:
    launcher_suffix = ".asc"

    def __init__(self, install: Install, device: DeviceInfo | None, chip: str) -> None:
        self.compiler = find_compiler("CXX", ["c++", "g++", "clang++"], "Install g++ or clang")

    def target(self) -> object:
        return native_dir()

    def describe(self, tools: Tools) -> str:
        return f"{self.compiler[0]}: {version_line(self.compiler, tools)}"

    def compile(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        include, stubs = recipe.header_folders, workspace.folder / "stubs"
        on_model = [source for source in recipe.compiled if ascendc.is_ascendc(source, include)]
        ascendc.write_stubs(on_model, stubs, include)
        flags = [*compile_flags(recipe), f"-I{stubs}", *ascendc.include_flags(native_dir())]
        flags += self.own_statics(workspace.tools)
        objects = [workspace.folder / f"{index}-{each.stem}.o" for index, each in enumerate(recipe.compiled)]
        for source, compiled in zip(recipe.compiled, objects, strict=True):
            compile_one = self._compile_ascendc if source in on_model else self._compile_plain
            compile_one(source, compiled, flags, workspace)
            workspace.note_depfile(compiled.with_suffix(".d"))
        # A sanitizer's runtime comes with the program that loads the library.
        is_whole = not any(flag.startswith("-fsanitize") for flag in recipe.flags)
        kind = [*_LIBRARY, *["-Wl,--no-undefined"] * is_whole] if recipe.shared else []
        runtime = ["-Wl,--as-needed", *ascendc.link_flags(native_dir()), *_OPERATORS, "-ldl"]
        workspace.run(
            [*self.compiler, *kind, *objects, *recipe.linked, "-o", output, *recipe.flags, *runtime]
        )

    def own_statics(self, tools: Tools) -> list[str]:
        tried = tools.run([*self.compiler, _OWN_STATICS, "-Werror", "-E", "-x", "c++", os.devnull])
        return [_OWN_STATICS] * (tried.returncode == 0)

    def _compile_ascendc(self, source: Path, compiled: Path, flags: list[str], workspace: Workspace) -> None:
        depfile = compiled.with_suffix(".d")
        done = ascendc.compile_object(self.compiler, source, compiled, flags, depfile, workspace.attempt)
        if done.returncode != 0 and (reason := explain(done.stderr)):
            raise BuildError(reason)
        workspace.check(done)

    def _compile_plain(self, source: Path, compiled: Path, flags: list[str], workspace: Workspace) -> None:
        if source.suffix == ".cu":
            raise BuildError(f"{source} is CUDA. Add backend=cuda, or give `source` for each backend.")
        language = ["-x", "c"] if source.suffix == ".c" else ["-std=c++17", "-x", "c++"]
        listing = ["-MD", "-MF", str(compiled.with_suffix(".d")), "-MT", "object"]
        workspace.run([*self.compiler, *_PLAIN, *language, *flags, *listing, "-c", source, "-o", compiled])
