"""Which of a project's files make its tiling and its kernel for the 910B. Raises ValueError."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from runner.build.inputs import refuse_utf_16
from runner.cases.operator_def import OperatorDef, chip_family, loose_name

_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")
_OUTPUT_FOLDERS = ("build", "build_out", "outputs", "__pycache__")
_OTHER_FOLDERS = ("op_api", "op_graph", "framework", "examples", "tests", *_OUTPUT_FOLDERS)
# Huawei's libraries mark each architecture's files. The 910B's is arch22, and was arch32.
_OTHER_CHIPS = re.compile(r"(?:^|_)(?:arch(?!22|32)\d\d|apt)$")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ENTRY = re.compile(r"\b__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\(")
_REGISTERS = re.compile(r"\b(?:OP_ADD|IMPL_OP_OPTILING|TilingContext)\b")
_OTHER_JOBS = re.compile(r'\bIMPL_OP_INFERSHAPE\b|#\s*include\s*["<](?:opdev|aclnn)|\bint\s+main\s*\(')
_KERNEL_SOURCES = re.compile(r"add_kernel_sources\s*\(([^)]*)\)")


def code_of(path: Path) -> str:
    """Without comments."""
    try:
        refuse_utf_16(path)
        return _COMMENT.sub(" ", path.read_text("utf-8", "surrogateescape"))
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None


class Layout:
    """A project without op_host/ and op_kernel/ has both parts in its own folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._host, self._kernel = (
            folder / part if (folder / part).is_dir() else folder for part in ("op_host", "op_kernel")
        )
        self.has_script = (folder / "build.sh").is_file()
        self.host_sources = tuple(path for path in self._sources(self._host) if _is_host_code(code_of(path)))
        if not any("OP_ADD" in code_of(path) for path in self.host_sources):
            raise ValueError(
                f"no source in {self._host} has an OP_ADD. Name the folder that holds op_host and op_kernel."
            )

    def _sources(self, part: Path) -> list[Path]:
        files = _files(part, _OTHER_FOLDERS) if part != self.folder else sorted(part.glob("*"))
        return [
            path
            for path in files
            if path.suffix in _SUFFIXES
            and not any(map(_OTHER_CHIPS.search, path.relative_to(part).with_suffix("").parts))
        ]

    @property
    def include(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([self._host, self._kernel, self.folder]))

    @property
    def kernel_include(self) -> tuple[Path, ...]:
        return (self._kernel,)

    @cached_property
    def library_include(self) -> tuple[Path, ...]:
        """The shared headers of the operator library that it lies in, if any."""
        for parent in self.folder.parents:
            if (parent / "CMakeLists.txt").is_file() or (parent / "cmake").is_dir():
                shared = [parent / "common" / name for name in ("inc", "include")]
                if found := [path for path in shared if path.is_dir()]:
                    return (*found, *(path / "op_host" for path in found), parent)
        return ()

    def all_files(self) -> tuple[Path, ...]:
        """What its build.sh may read."""
        return tuple(_files(self.folder, _OUTPUT_FOLDERS))

    def kernel_source(self, operator: OperatorDef, chip: str) -> Path:
        """The file that CMake names for the chip, or else the one with the operator's entry."""
        entries = {
            path: found for path in self._sources(self._kernel) if (found := _ENTRY.findall(code_of(path)))
        }
        wanted, stem = loose_name(entry_name(operator)), operator.settings.get("opFile.value", operator.name)
        named = [path for path, names in entries.items() if wanted in map(loose_name, names)]
        for candidates in (
            [path for path in self._named_in_cmake(chip) if path.is_file()],
            named,
            [path for path in named or entries if loose_name(path.stem) == loose_name(stem)],
            list(entries),
        ):
            if len(candidates) == 1:
                return candidates[0]
        listed = ", ".join(str(path.relative_to(self.folder)) for path in named or entries)
        problem = f"several files may be its kernel: {listed}" if entries else f"{self._kernel} has no kernel"
        raise ValueError(f"for {operator.name} on the {chip}, {problem}. Name the file in `source`.")

    def _named_in_cmake(self, chip: str) -> Iterator[Path]:
        for folder in dict.fromkeys([self.folder, self._kernel]):
            if (lists := folder / "CMakeLists.txt").is_file():
                for call in _KERNEL_SOURCES.findall(re.sub(r"#.*", "", lists.read_text("utf-8", "replace"))):
                    words = call.replace('"', " ").split()
                    if "KERNEL_SRC" in words[:-1] and chip_family(chip) in words:
                        yield self._kernel / words[words.index("KERNEL_SRC") + 1]


def entry_name(operator: OperatorDef) -> str:
    """But for its underscores and capitals."""
    return operator.settings.get("opInterface.value", operator.name)


def _is_host_code(code: str) -> bool:
    return not _ENTRY.search(code) and bool(_REGISTERS.search(code) or not _OTHER_JOBS.search(code))


def _files(folder: Path, skipped: tuple[str, ...]) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if name not in skipped and not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
