"""The toolchain of `cuda`."""

from __future__ import annotations

import os
from pathlib import Path

from runner.backends.interface import DeviceInfo, Install
from runner.build.toolchain import Workspace, compile_flags, version_line
from runner.build.tools import Tools, find_compiler
from runner.cases.recipe import Recipe
from runner.errors import BuildError

_ARCHITECTURE_OPTIONS = ("-arch", "--gpu-architecture", "-gencode", "--generate-code")
_WITHOUT_A_GPU = "80"  # its PTX also runs on every later card


class Nvcc:
    launcher_suffix = ".cu"

    def __init__(self, install: Install, device: DeviceInfo | None, chip: str) -> None:
        homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
        places = [*(f"{home}/bin/nvcc" for home in homes if home), "nvcc", "/usr/local/cuda/bin/nvcc"]
        self.compiler = find_compiler("CUDACXX", places, "Install the CUDA toolkit")
        self._architecture = (device and device.architecture) or _WITHOUT_A_GPU

    def target(self) -> object:
        return self._architecture

    def describe(self, tools: Tools) -> str:
        return f"{self.compiler[0]}: {version_line(self.compiler, tools, 'release')}"

    def compile(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        is_chosen = any(flag.startswith(_ARCHITECTURE_OPTIONS) for flag in recipe.flags)
        common = [*self.compiler, *([] if is_chosen else [self._choose_architecture(workspace.tools)])]
        objects = [workspace.folder / f"{index}-{each.stem}.o" for index, each in enumerate(recipe.compiled)]
        for source, compiled in zip(recipe.compiled, objects, strict=True):
            if source.suffix == ".asc":
                raise BuildError(f"{source} is AscendC. Add backend=host, or give `source` for each backend.")
            defaults = [
                default
                for default, option in (("-O3", "-O"), ("-std=c++17", "-std"))
                if not any(flag.startswith(option) for flag in recipe.flags)  # nvcc refuses a second one
            ]
            listing = ["-MD", "-MF", str(compiled.with_suffix(".d")), "-MT", "object"]
            flags = [*defaults, "-Xcompiler", "-fPIC", *compile_flags(recipe), *listing]
            workspace.run([*common, *flags, "-c", source, "-o", compiled])
            workspace.note_depfile(compiled.with_suffix(".d"))
        kind = ["-shared", "-Xlinker", "-Bsymbolic,--no-undefined"] if recipe.shared else []
        workspace.run([*common, *kind, *objects, *recipe.linked, "-o", output, *recipe.flags])

    def _choose_architecture(self, tools: Tools) -> str:
        """The card's own, or for a card newer than the toolkit, the newest whose PTX it can run."""
        known = [word.removeprefix("sm_") for word in tools.run([*self.compiler, "-code-ls"]).stderr.split()]
        older = [int(each) for each in known if each.isdigit() and int(each) <= int(self._architecture)]
        return f"-arch=sm_{max(older, default=self._architecture)}"
