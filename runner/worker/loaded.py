"""The libraries and Python modules that this process has really loaded."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

from runner.files import file_version, is_installed, is_runner_code


class _LibraryInfo(ctypes.Structure):
    """The start of dl_phdr_info."""

    _fields_ = (
        ("address", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
        ("headers", ctypes.c_void_p),
        ("header_count", ctypes.c_uint16),
        ("loads", ctypes.c_uint64),  # in the whole process, so far
    )


_Visitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(_LibraryInfo), ctypes.c_size_t, ctypes.c_void_p)
_for_each_library = ctypes.CDLL(None).dl_iterate_phdr


class LoadedFiles:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._libraries: list[str] = []
        self._loads = self._modules = 0
        self._visitor = _Visitor(self._visit)
        self.pass_over_installed()

    def pass_over_installed(self) -> None:
        """Python's and the runtime's own files are no part of a case."""
        python = f"{sys.base_prefix}/lib/"  # with libpython, and in a conda environment much else
        self._seen.update(path for path in self._paths() if is_installed(path) or path.startswith(python))
        self._loads = self._modules = 0

    def take_new(self) -> dict[str, str]:
        """The version of each file that was loaded since the last call."""
        paths = [path for path in self._paths() if path not in self._seen]
        self._seen.update(paths)
        return {os.path.abspath(path): version for path in paths if (version := file_version(path))}  # noqa: PTH100

    def _paths(self) -> list[str]:
        """Empty, and quick, if nothing was loaded since the last call."""
        self._libraries = []
        _for_each_library(self._visitor, None)
        if len(sys.modules) == self._modules:
            return self._libraries
        self._modules = len(sys.modules)
        files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
        return [
            *self._libraries,
            *(file for file in files if isinstance(file, str) and not is_runner_code(file)),
        ]

    def _visit(self, library: Any, size: int, unused: Any) -> bool:
        """True ends the walk. The first to be visited is the program itself, which has no name."""
        if name := library.contents.name:
            self._libraries.append(os.fsdecode(name))
            return False
        loads, self._loads = self._loads, library.contents.loads
        return loads == self._loads and not self._libraries
