"""What a backend's compiler provides, and the folder in which it does one build."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from runner.build.diagnostics import first_error
from runner.build.inputs import read_depfile
from runner.build.tools import Tools
from runner.cases.recipe import Recipe
from runner.errors import BuildError

_LINKER_PREFIXES = ("-l", "-L", "-Wl,")
_LINKER_OPTIONS = ("-l", "-L", "-Xlinker")  # whose value is the next word


@dataclass
class Workspace:
    tools: Tools
    folder: Path  # for whatever is not kept
    own_folders: Sequence[Path] = ()  # where the user's files are
    transcript: str = ""  # each command, and what it printed
    printed: str = ""
    read: set[Path] = field(default_factory=set)

    def attempt(self, command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
        done = self.tools.run(command)
        self.transcript += f"$ {shlex.join(done.args)}\n{done.stderr}"
        self.printed += done.stderr
        return done

    def run(self, command: Sequence[str | Path]) -> None:
        self.check(self.attempt(command))

    def check(self, done: subprocess.CompletedProcess[str]) -> None:
        if done.returncode != 0:
            silent = f"{done.args[0]} ended with code {done.returncode}, and printed nothing."
            raise BuildError(first_error(done.stderr, self.own_folders) or silent)

    def in_parallel(self, parts: Sequence[Callable[[Workspace], None]]) -> None:
        """Each part gets a workspace of its own. Raises the first one's error."""
        spaces = [
            Workspace(self.tools, self.folder / f"part-{at}", self.own_folders) for at in range(len(parts))
        ]
        for space in spaces:
            space.folder.mkdir()
        try:
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
                list(threads.map(lambda part, space: part(space), parts, spaces))
        finally:
            for space in spaces:
                self.transcript += space.transcript
                self.printed += space.printed
                self.read |= space.read

    def note_depfile(self, depfile: Path) -> None:
        """nvcc also lists the names in #line, which need not be files."""
        self.read.update(filter(Path.exists, read_depfile(depfile)))


class Toolchain(Protocol):
    """Making one runs nothing, and raises BuildError if the compiler is missing."""

    compiler: list[str]
    launcher_suffix: str  # of the file that is written for a bare kernel

    def target(self) -> object:
        """All else that its output depends on."""

    def compile(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        """Notes in the workspace which files it read. Raises BuildError."""

    def describe(self, tools: Tools) -> str:
        """For `doctor`. Raises BuildError."""


def own_folders(recipe: Recipe) -> list[Path]:
    return [*(source.parent for source in recipe.sources), *recipe.header_folders]


def compile_flags(recipe: Recipe) -> list[str]:
    """The user's, less those that only the linker takes."""
    flags = recipe.flags
    return recipe.preprocessor_flags + [
        flag
        for earlier, flag in zip(("", *flags), flags, strict=False)
        if not {earlier, flag} & set(_LINKER_OPTIONS)
        and not flag.startswith(_LINKER_PREFIXES)
        and not flag.endswith((".o", ".a", ".so"))
    ]


def version_line(compiler: Sequence[str], tools: Tools, holding: str = "") -> str:
    lines = tools.run([*compiler, "--version"]).stderr.splitlines()
    return next((line.strip() for line in lines if holding in line and line.strip()), "unknown version")
