"""The small files that users' Python reads, such as a table of tuned tiles."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from runner.files import LARGEST_HASHED, file_version, is_installed, is_runner_code
from runner.worker.callers import calling_file

_opened: set[Path] = set()
_reported: set[Path] = set()


def watch_data_files() -> None:
    """For the life of this process."""
    sys.addaudithook(_on_event)


def data_files() -> list[str]:
    return sorted(str(each) for each in _opened if os.path.isfile(each))  # noqa: PTH113 (Path's may raise)


def take_new_data_files() -> dict[str, str]:
    """The version of each that was first read since the last call."""
    new = _opened - _reported
    _reported.update(new)
    return {path: version for path in map(str, new) if (version := file_version(path))}


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_ACCMODE != os.O_RDONLY:
        return
    module = calling_file(sys._getframe().f_back)  # None for what an import opens, which is code
    if module and not is_runner_code(module):
        try:
            path = Path(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100
            if _is_in_project(path, Path(module)) and path.stat().st_size <= LARGEST_HASHED:
                _opened.add(path)
        except (OSError, ValueError):
            return


def _is_in_project(path: Path, module: Path) -> bool:
    """The caches of Triton and its like lie elsewhere, or in hidden folders."""
    return not is_installed(str(path)) and any(
        path.is_relative_to(folder) and "/." not in f"/{path.relative_to(folder)}"
        for folder in (Path.cwd(), module.parent)
    )
