"""Keeps a sweep to the builds that it started with, though the user rebuilds meanwhile."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runner.cases.case import digest
from runner.files import LARGEST_HASHED, file_version, is_installed
from runner.sweep.keys import WorkerKey


@dataclass(frozen=True)
class _Pin:
    version: str
    inode: int
    content: bytes | None  # None if it is too large to keep


class PinnedBuilds:
    """The user's libraries as the first worker of each key loaded them, with those that they link to."""

    def __init__(self) -> None:
        self._pins: dict[WorkerKey, dict[str, _Pin]] = defaultdict(dict)
        self._contents: dict[str, bytes] = {}  # by version
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def add(self, key: WorkerKey, loaded: Mapping[str, str], vendor: Path | None) -> list[str]:
        """Returns those that a worker has loaded in another version than the pinned one."""
        pins = self._pins[key]
        for path in loaded.keys() - pins.keys():
            is_vendors = vendor is not None and Path(path).resolve().is_relative_to(vendor.resolve())
            if not (path.endswith(".py") or is_installed(path) or is_vendors):
                with suppress(OSError):
                    pins[path] = self._read(path, loaded[path])
        return [path for path, version in loaded.items() if path in pins and pins[path].version != version]

    def _read(self, path: str, version: str) -> _Pin:
        status = Path(path).stat()
        if version not in self._contents and status.st_size <= LARGEST_HASHED:
            content = Path(path).read_bytes()
            if file_version(path) == version:
                self._contents[version] = content
        return _Pin(version, status.st_ino, self._contents.get(version))

    def content(self, version: str) -> bytes | None:
        return self._contents.get(version)

    def is_rebuilt(self, key: WorkerKey) -> bool:
        return any(file_version(path) != pin.version for path, pin in self._pins[key].items())

    def is_overwritten(self, key: WorkerKey) -> bool:
        """A linker makes a new file, but `cp` writes into the one that running workers have mapped."""
        for path, pin in self._pins[key].items():
            with suppress(OSError):
                if file_version(path) != pin.version and Path(path).stat().st_ino == pin.inode:
                    return True
        return False

    def write_copies(self, key: WorkerKey) -> dict[str, str]:
        """The copy of each pinned library. They share a folder, so that they find each other."""
        copies: dict[str, str] = {}
        with suppress(OSError):
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="runner-builds-")
            folder = Path(self._folder.name, digest(key))
            folder.mkdir(exist_ok=True)
            for path, pin in self._pins[key].items():
                copy = folder / Path(path).name
                if pin.content is not None and str(copy) not in copies.values():
                    if not copy.exists():
                        copy.write_bytes(pin.content)
                    copies[path] = str(copy)
        return copies

    def close(self) -> None:
        if self._folder is not None:
            self._folder.cleanup()


def preferring(copies: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    """An environment in which the loader looks among the copies first."""
    if not copies:
        return dict(environment)
    before = {**os.environ, **environment}.get("LD_LIBRARY_PATH")
    folder = str(Path(next(iter(copies.values()))).parent)
    return {**environment, "LD_LIBRARY_PATH": f"{folder}:{before}" if before else folder}
