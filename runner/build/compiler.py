"""Compiles recipes for one backend, through the cache."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path

from runner.backends.interface import DeviceInfo, Install
from runner.build.bisheng import Bisheng
from runner.build.cache import BuildCache, cache_folder
from runner.build.host import HostToolchain
from runner.build.inputs import Inputs, files_in_flags, refuse_utf_16
from runner.build.nvcc import Nvcc
from runner.build.toolchain import Toolchain, Workspace, own_folders
from runner.build.tools import Tools
from runner.cases.case import digest
from runner.cases.recipe import Recipe
from runner.errors import BuildError
from runner.files import file_sha256

TOOLCHAINS: dict[str, Callable[[Install, DeviceInfo | None, str], Toolchain]] = {
    "host": HostToolchain,
    "ascend": Bisheng,
    "cuda": Nvcc,
}
LOG = "build.log"
WARNINGS = "warnings.txt"
_VARIABLES = (
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"),
    *("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"),
)
_ATTEMPTS = 3  # at a source that is saved again while it compiles


class Compiler:
    """Its methods raise BuildError, and any thread may call them."""

    def __init__(
        self, toolchain: Toolchain, cache: BuildCache, tools: Tools, name: str | None = None
    ) -> None:
        """`name` is that of every output, in place of the recipe's own."""
        self._name = name
        self._toolchain = toolchain
        self._cache = cache
        self._tools = tools
        programs = [Path(found).resolve() for word in toolchain.compiler if (found := shutil.which(word))]
        self._identity = digest(
            toolchain.compiler,
            [(program, program.stat().st_size, program.stat().st_mtime_ns) for program in programs],
            toolchain.target(),
            [os.environ.get(name) for name in _VARIABLES],
            _own_version(),
        )

    def _key(self, recipe: Recipe) -> str:
        """Flags may hold relative paths."""
        return digest(self._identity, asdict(recipe), recipe.flags and Path.cwd())

    def find(self, recipe: Recipe) -> Path | None:
        """The library or program, if it is built already."""
        entry = self._cache.find(self._key(recipe))
        return entry and entry / self._output_name(recipe)

    def _output_name(self, recipe: Recipe) -> str:
        return self._name or (f"lib{recipe.sources[0].stem}.so" if recipe.shared else "program")

    def compile(self, recipe: Recipe) -> Path:
        try:
            for _ in range(_ATTEMPTS):
                if output := self._attempt(recipe):
                    return output
        except OSError as error:
            raise cache_error(error) from None
        raise BuildError(f"{recipe.sources[0]} or a header keeps changing while it compiles. Run again.")

    def _attempt(self, recipe: Recipe) -> Path | None:
        folder = self._cache.start()
        try:
            kept = folder / "kept"
            kept.mkdir()
            started_ns = kept.stat().st_ctime_ns  # by the file system's clock
            workspace = Workspace(self._tools, folder, own_folders(recipe))
            try:
                self._build(recipe, kept / self._output_name(recipe), workspace)
            except BuildError as error:
                raise self._with_log(error, recipe, workspace) from None
            read = {*workspace.read, *recipe.sources, *files_in_flags(recipe)}
            inputs = Inputs.of(
                [str(path) for path in read if not path.is_relative_to(folder)], map(str, own_folders(recipe))
            )
            if inputs.changed_between(started_ns, _now_ns(folder)):
                return None
            (kept / LOG).write_text(workspace.transcript, "utf-8", "replace")
            (kept / WARNINGS).write_text(workspace.printed, "utf-8")
            return self._cache.keep(self._key(recipe), kept, inputs) / self._output_name(recipe)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _build(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        try:
            for source in recipe.compiled:
                refuse_utf_16(source)
        except ValueError as error:
            raise BuildError(str(error)) from None
        if recipe.kernel is not None:
            from runner.build.bare_kernel import with_launcher  # which loads a C++ parser

            try:
                recipe = with_launcher(recipe, output.with_name(f"launcher{self._toolchain.launcher_suffix}"))
            except BuildError:
                self._toolchain.compile(recipe, output, workspace)  # a syntax error can hide the kernel
                raise
        self._toolchain.compile(recipe, output, workspace)
        if not output.is_file():
            raise BuildError(f"{self._toolchain.compiler[0]} wrote no output. Check `flags`.")

    def _with_log(self, error: BuildError, recipe: Recipe, workspace: Workspace) -> BuildError:
        if not workspace.transcript:
            return error
        failed = workspace.folder / "failed"
        failed.mkdir()
        (failed / LOG).write_text(workspace.transcript, "utf-8", "replace")
        log = self._cache.keep(self._key(recipe), failed, None) / LOG
        message = str(error).replace(f"{workspace.folder}/", "")
        return BuildError(f"{message}\nThe commands and all that they printed: {log}")


def cache_error(error: OSError) -> BuildError:
    return BuildError(
        f"{error.filename or cache_folder()}: {error.strerror}. Builds are kept in {cache_folder()}; "
        "RUNNER_BUILD_CACHE names another folder."
    )


def _now_ns(folder: Path) -> int:
    os.utime(folder)
    return folder.stat().st_ctime_ns


@cache
def _own_version() -> list[str]:
    """Of the code that builds, and of that which decides how a launcher takes a kernel's parameters."""
    package = Path(__file__).parents[1]
    patterns = ("build/**/*.py", "impls/bare_kernel.py", "impls/headers/*.py")
    return [file_sha256(path) for pattern in patterns for path in sorted(package.glob(pattern))]
