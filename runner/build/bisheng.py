"""The toolchain of `ascend`. Each generation of CANN takes other options, so a tiny kernel tries them."""

from __future__ import annotations

import os
import platform
import tempfile
import threading
from pathlib import Path

from runner.backends.acl.cann import cann_version
from runner.backends.interface import DeviceInfo, Install
from runner.build import ascendc
from runner.build.ascendc_library import build_with_cmake, find_cmake_module
from runner.build.diagnostics import first_error
from runner.build.inputs import scan_includes
from runner.build.toolchain import Workspace, version_line
from runner.build.tools import Tools, find_compiler
from runner.cases.recipe import Recipe
from runner.errors import BuildError, nearest

ROUTES = {
    "asc": "--npu-arch, as CANN 8.3 and later",
    "cce": "-xcce, as CANN 8.0 to 8.2",
    "cmake": "CANN's ascendc_library",
}
# By the start of a chip's name: its --npu-arch, and its --cce-aicore-arch.
_ARCHITECTURES = {
    **dict.fromkeys([f"ascend910b{digit}" for digit in "1234"], ("dav-2201", "dav-c220-vec")),
    "ascend910_93": ("dav-2201", "dav-c220-vec"),
    "ascend310p": ("dav-2002", "dav-m200"),
    "ascend310b": ("dav-3002", "dav-m300"),
    "ascend950": ("dav-3510", "dav-c310"),
    "ascend910": ("dav-1001", "dav-c100"),
}
_CODE_GENERATION = (
    "stack-size=0x8000",
    "function-stack-size=0x8000",
    "record-overflow=true",
    "addr-transform",
    "dcci-insert-for-scalar=false",
)
_COMPILER_FOLDERS = ("bin", "compiler/ccec_compiler/bin", "tools/ccec_compiler/bin", "compiler/bin")
_TILING_LIBRARIES = ("tiling_api", "register", "platform", "graph_base", "ascendalog")
_PROBE = """\
#include "kernel_operator.h"
__global__ __aicore__ void probe(GM_ADDR x) { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); }
extern "C" void launch(void* stream, uint8_t* x) { probe<<<1, nullptr, stream>>>(x); }
"""


class Bisheng:
    launcher_suffix = ".cpp"

    def __init__(self, install: Install, device: DeviceInfo | None, chip: str) -> None:
        assert install.root is not None
        self._root = install.root
        self._libraries = install.runtime[0].parent
        self._chip = device.name if device else chip
        places = [*(str(self._root / folder / "bisheng") for folder in _COMPILER_FOLDERS), "bisheng"]
        self.compiler = find_compiler("BISHENG", places, f"Install CANN's toolkit in {self._root}")
        self._chosen = os.environ.get("RUNNER_BISHENG_ROUTE") or None
        if self._chosen not in (None, *ROUTES):
            raise BuildError(
                f"RUNNER_BISHENG_ROUTE={self._chosen} is not known. {nearest(self._chosen, ROUTES)}"
            )
        self._probed: tuple[str, bool] | None = None
        self._probing = threading.Lock()

    def target(self) -> object:
        return self._root.resolve(), cann_version(self._root), self._chip, self._chosen

    def describe(self, tools: Tools) -> str:
        with tempfile.TemporaryDirectory() as folder:
            route, _ = self._probe(Workspace(tools, Path(folder)))
        return (
            f"{self.compiler[0]}: {version_line(self.compiler, tools, 'version')}; builds by {ROUTES[route]}"
        )

    def compile(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        includes = scan_includes(recipe)
        workspace.read.update(includes)
        # Only ascendc_library writes these headers.
        has_stubs = any(name.startswith("aclrtlaunch_") for names in includes.values() for name in names)
        route, lists_headers = ("cmake", False) if has_stubs else self._probe(workspace)
        folders = recipe.header_folders
        device_code = [source for source in recipe.compiled if ascendc.is_ascendc(source, folders)]
        if route == "cmake":
            libraries = [f"-L{self._libraries}", *self._tiling_libraries()]
            return build_with_cmake(recipe, device_code, self._root, self._chip, libraries, output, workspace)
        depfile = workspace.folder / "headers.d"
        listing = ["-MD", "-MF", str(depfile)] * lists_headers
        workspace.run([*self._command(route, recipe, device_code, output), *listing])
        if depfile.exists():
            workspace.note_depfile(depfile)
        return None

    def _command(self, route: str, recipe: Recipe, device_code: list[Path], output: Path) -> list[str | Path]:
        """One for all sources: it is bisheng's link that packs the device code in."""
        npu_arch, cce_arch = self._architecture()
        if route == "asc":
            options, libraries = [f"--npu-arch={npu_arch}"], []
        else:
            api = self._root / "compiler/tikcpp/tikcfw"
            if ascendc.has_cube_code(device_code, recipe.header_folders):
                cce_arch = cce_arch.removesuffix("-vec")
            options = [f"--cce-aicore-arch={cce_arch}", "--cce-auto-sync"]
            options += [word for each in _CODE_GENERATION for word in ("-mllvm", f"-cce-aicore-{each}")]
            options += [f"-I{folder}" for folder in (api, api / "impl", api / "interface")]
            libraries = ["-lruntime", "-lascendcl", "-lstdc++"]
        sources: list[str | Path] = []
        for source in recipe.compiled:
            sources += [
                "-x",
                route if source in device_code else "c" if source.suffix == ".c" else "c++",
                source,
            ]
        return [
            *self.compiler,
            *["-O2", *["-std=c++17"] * all(source.suffix != ".c" for source in recipe.compiled)],
            *(["-shared", "-fPIC"] if recipe.shared else []),
            *recipe.preprocessor_flags,
            *options,
            *(f"-I{folder}" for folder in self._include_folders()),
            *sources,
            *(["-x", "none", *map(str, recipe.linked)] if recipe.linked else []),
            *["-o", str(output), *recipe.flags, f"-L{self._libraries}"],
            *[*self._tiling_libraries(), *libraries, "-lm", "-ldl"],
        ]

    def _architecture(self) -> tuple[str, str]:
        for start, names in _ARCHITECTURES.items():
            if self._chip.lower().startswith(start):
                return names
        raise BuildError(f"bisheng's name for the chip {self._chip} is not known. Compile with `build`.")

    def _include_folders(self) -> list[Path]:
        tiling = self._root / f"{platform.machine()}-linux/ascendc/include/highlevel_api"
        return [self._root / "include", *filter(Path.is_dir, [self._root / "include/aclnn", tiling])]

    def _tiling_libraries(self) -> list[str]:
        """Those that this release has."""
        return [f"-l{name}" for name in _TILING_LIBRARIES if any(self._libraries.glob(f"lib{name}.[as]*"))]

    def _probe(self, workspace: Workspace) -> tuple[str, bool]:
        """The route, and whether it takes -MD."""
        with self._probing:
            self._probed = self._probed or self._try_routes(workspace)
        return self._probed

    def _try_routes(self, workspace: Workspace) -> tuple[str, bool]:
        source, trial = workspace.folder / "probe.cpp", Workspace(workspace.tools, workspace.folder)
        source.write_text(_PROBE)
        for route in ("asc", "cce"):
            if self._chosen in (None, route):
                command = self._command(route, Recipe((source,)), [source], source.with_suffix(".so"))
                for listing in (["-MD", "-MF", str(source.with_suffix(".d"))], []):
                    if trial.attempt([*command, *listing]).returncode == 0:
                        return route, bool(listing)
        if self._chosen in (None, "cmake") and find_cmake_module(self._root):
            return "cmake", False
        workspace.transcript += trial.transcript
        raise BuildError(
            f"{self.compiler[0]} compiles a tiny kernel for {self._chip} in none of the ways that are known. "
            f"Source CANN's set_env.sh, or compile with `build`.\n{first_error(trial.printed)}",
        )
