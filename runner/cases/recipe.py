"""What to compile, and what came of it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

LAUNCHER = "runner_launch"  # the function that is written for a bare kernel
LINKED_SUFFIXES = (".o", ".a", ".so")


@dataclass(frozen=True)
class Recipe:
    """Its paths are absolute."""

    sources: tuple[Path, ...]
    include: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    flags: tuple[str, ...] = ()
    kernel: str | None = None  # a bare kernel, with its template arguments
    shared: bool = True  # else a program

    @property
    def compiled(self) -> list[Path]:
        return [source for source in self.sources if source.suffix not in LINKED_SUFFIXES]

    @property
    def linked(self) -> list[Path]:
        return [source for source in self.sources if source.suffix in LINKED_SUFFIXES]

    @property
    def preprocessor_flags(self) -> list[str]:
        return [*(f"-I{folder}" for folder in self.include), *(f"-D{each}" for each in self.defines)]

    @property
    def header_folders(self) -> list[Path]:
        """Those of `include` and of the flags."""
        stated = self.option_values("-I", "-isystem", "-iquote")
        return [*self.include, *(Path(each).absolute() for each in stated)]

    @property
    def macros(self) -> dict[str, str]:
        """Those of `defines` and of the flags."""
        parts = (each.partition("=") for each in (*self.defines, *self.option_values("-D")))
        return {name: value if equals else "1" for name, equals, value in parts}

    def option_values(self, *options: str) -> list[str]:
        """What follows each in the flags, in the same word or as the next."""
        pairs = zip(self.flags, (*self.flags[1:], ""), strict=False)
        return [
            flag.removeprefix(option) or following
            for flag, following in pairs
            for option in options
            if flag.startswith(option)
        ]

    def describe(self) -> str:
        return " ".join([self.kernel or self.sources[0].name, *self.defines])


@dataclass(frozen=True)
class ProjectBuild:
    tiling: Path  # the library that op_host gave
    operator: str
    chip: str
    is_package: bool  # made by its own build.sh, and called through aclnn
    kernels: Path | None = None  # a file that lists what else was built
    refusal: str | None = None  # why nothing else was


@dataclass(frozen=True)
class Build:
    """What a worker is told of a case's source, project or `build` command."""

    recipe: Recipe | None = None  # whose sources declare the impl's functions
    library: Path | None = None  # None: look for the impl's `library`
    is_ascendc: bool = False
    error: str | None = None
    project: ProjectBuild | None = None
