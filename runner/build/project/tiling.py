"""Compiles op_host against our own headers, with the C++ compiler on every backend."""

from __future__ import annotations

import json
import re
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runner.build import ascendc
from runner.build.host import HostToolchain
from runner.build.toolchain import Workspace
from runner.bundle import native_dir
from runner.cases.operator_def import DEFINITIONS
from runner.cases.recipe import Recipe
from runner.errors import BuildError

# A tiling function runs once for a case, so the quickest compile is the best.
_FLAGS = (
    "-std=c++17",
    "-O0",
    "-g",
    "-fPIC",
    "-fvisibility=hidden",
    "-Wno-narrowing",
    "-DASCENDC_PROJECT_HOST",
)
_CANNS_NAME = re.compile(
    r"No such file|file not found"
    r"|(?:no member named|not a member of|in namespace).*\b(?:gert|ge|ops|Ops|fe)\b"
    r"|\b(?:gert|ge|ops|fe|platform_ascendc)::\w+.* has no member|undefined (?:reference|symbol)"
)


def support_folder() -> Path:
    return native_dir() / "ascendc/project"


def caller_recipe() -> Recipe:
    """Our own part of every tiling library."""
    return Recipe((support_folder() / "tiling_call.cpp", support_folder() / "describe.cpp"), shared=False)


@dataclass(frozen=True)
class TilingRecipe(Recipe):
    """Its sources end with the object that `caller_recipe` gives."""

    shared_include: tuple[Path, ...] = ()  # an operator library's own headers, which come after ours
    links_model: bool = False  # which has the Matmul tiler
    is_run: bool = True  # else only its OpDef is read

    def describe(self) -> str:
        return ", ".join(each.name for each in self.compiled)


class TilingToolchain(HostToolchain):
    def compile(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        flags = [*_FLAGS, *recipe.preprocessor_flags, *self.own_statics(workspace.tools)]
        flags += ["-isystem", str(support_folder() / "host"), *ascendc.include_flags(native_dir())]
        if isinstance(recipe, TilingRecipe):
            flags += [word for folder in recipe.shared_include for word in ("-idirafter", str(folder))]
        objects = [workspace.folder / f"{index}-{each.stem}.o" for index, each in enumerate(recipe.compiled)]
        try:
            workspace.in_parallel(
                [
                    partial(self._compile_one, flags, *pair)
                    for pair in zip(recipe.compiled, objects, strict=True)
                ]
            )
            if not isinstance(recipe, TilingRecipe):
                return workspace.run([*self.compiler, "-r", "-nostdlib", *objects, "-o", output])
            kind = ["-shared", "-Wl,-Bsymbolic", "-Wl,--no-undefined" if recipe.is_run else "-Wl,-z,lazy"]
            model = ["-Wl,--as-needed", *ascendc.link_flags(native_dir())] * recipe.links_model
            workspace.run([*self.compiler, *kind, *objects, *recipe.linked, "-o", output, *model])
        except BuildError as error:
            hint = "\nIf that is CANN's and spelt right, the runner's own headers for op_host lack it."
            raise BuildError(f"{error}{hint * bool(_CANNS_NAME.search(str(error)))}") from None
        return _describe(output, workspace)

    def _compile_one(self, flags: list[str], source: Path, compiled: Path, workspace: Workspace) -> None:
        depfile = compiled.with_suffix(".d")
        listing = ["-MD", "-MF", str(depfile), "-MT", "object"]
        workspace.run([*self.compiler, *flags, *listing, "-x", "c++", "-c", source, "-o", compiled])
        workspace.note_depfile(depfile)


def _describe(library: Path, workspace: Workspace) -> None:
    described = library.with_name(DEFINITIONS)
    done = workspace.attempt(
        [sys.executable, "-I", "-S", Path(__file__).with_name("describe.py"), library, described]
    )
    if done.returncode != 0 or not described.is_file():
        raise BuildError(
            f"Making the project's OpDef ended with code {done.returncode}. Check its constructor, "
            f"and the static variables of op_host.\n{done.stderr[-1000:]}".strip()
        )
    if not json.loads(described.read_text("utf-8", "replace"), strict=False)["operators"]:
        raise BuildError("op_host registers no operator. Check the #if round its OP_ADD.")
