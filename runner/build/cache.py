"""Finished builds, kept by content and shared between sweeps.

An entry is a folder KEY-HASH, where KEY stands for the recipe and the toolchain, and HASH for the files that
were read. It is made under another name and renamed when whole. Whoever uses or makes an entry holds a lock
on one byte of the lock file, which the kernel drops with the process; only unlocked entries are removed.
"""

from __future__ import annotations

import fcntl
import json
import os
import secrets
import shutil
import struct
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from runner.build.inputs import Inputs
from runner.cases.case import digest
from runner.errors import BuildError
from runner.files import cache_root

_DEFAULT_MIB = 1024
_INPUTS = "inputs.json"
_UNFINISHED = "unfinished"
_ENTRY = f"{'[0-9a-f]' * 16}-{'[0-9a-f]' * 16}"  # nothing else in the folder is ours to remove


def cache_folder() -> Path:
    if given := os.environ.get("RUNNER_BUILD_CACHE"):
        return Path(given).absolute()
    return cache_root() / "builds"


def size_limit() -> int:
    given = os.environ.get("RUNNER_BUILD_CACHE_MIB") or str(_DEFAULT_MIB)
    if not (given.isascii() and given.isdigit()):
        raise BuildError(f"RUNNER_BUILD_CACHE_MIB={given} is not a whole number. Correct or unset it.")
    return int(given) << 20


class BuildCache:
    """What it has handed out stays until `close`."""

    def __init__(self) -> None:
        self.folder = cache_folder()
        self._limit = size_limit()
        self.folder.mkdir(parents=True, exist_ok=True)
        self._locks = self._open_locks()

    def _open_locks(self) -> int:
        return os.open(self.folder / "locks", os.O_RDWR | os.O_CREAT, 0o666)

    def close(self) -> None:
        os.close(self._locks)

    def find(self, key: str) -> Path | None:
        for entry in self.folder.glob(f"{key}-*"):
            with suppress(OSError, ValueError, TypeError, AttributeError):
                record = json.loads((entry / _INPUTS).read_bytes())
                if not Inputs(**record["inputs"]).is_current():
                    continue
                _lock(self._locks, entry, fcntl.F_RDLCK)
                if _sizes(entry) == record["sizes"]:  # a power cut can leave a file empty
                    os.utime(entry)
                    return entry
                self._remove(entry)
        return None

    def start(self) -> Path:
        """An empty folder to build in."""
        folder = self.folder / f"{_UNFINISHED}-{secrets.token_hex(8)}"
        _lock(self._locks, folder, fcntl.F_RDLCK)
        folder.mkdir()
        return folder

    def keep(self, key: str, finished: Path, inputs: Inputs | None) -> Path:
        """Renames a folder into an entry. One without inputs is never found, and only holds a log."""
        entry = self.folder / f"{key}-{digest(inputs and asdict(inputs))}"
        if inputs is not None:
            (finished / _INPUTS).write_text(json.dumps({"inputs": asdict(inputs), "sizes": _sizes(finished)}))
        _lock(self._locks, entry, fcntl.F_RDLCK)
        if inputs is None or self.find(key) != entry:
            with suppress(FileNotFoundError):
                self._remove(entry)
        try:
            finished.rename(entry)
        except OSError:
            if not entry.is_dir():  # else another sweep was first with the same build
                raise
        return entry

    def trim(self) -> None:
        """Removes what killed builds left, and the longest unused entries beyond the size limit."""
        locks = self._open_locks()  # opened anew, so that our own locks count too
        try:
            entries = []
            for entry in self.folder.glob(_ENTRY):
                with suppress(OSError):
                    size = sum(file.stat().st_size for file in entry.rglob("*"))
                    entries.append((entry.stat().st_mtime, size, entry))
            excess = sum(size for _, size, _ in entries) - self._limit
            for _, size, entry in sorted(entries):
                if excess > 0 and self._remove_unused(entry, locks):
                    excess -= size
            for folder in self.folder.glob(f"{_UNFINISHED}-{'[0-9a-f]' * 16}"):
                self._remove_unused(folder, locks)
        finally:
            os.close(locks)

    def _remove_unused(self, entry: Path, locks: int) -> bool:
        try:
            _lock(locks, entry, fcntl.F_WRLCK, wait=False)
            self._remove(entry)
        except OSError:
            return False
        return True

    def _remove(self, entry: Path) -> None:
        """The rename makes it vanish at once."""
        shutil.rmtree(entry.rename(self.folder / f"{_UNFINISHED}-{secrets.token_hex(8)}"), ignore_errors=True)


def _sizes(entry: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in entry.iterdir() if file.name != _INPUTS}


def _lock(file: int, entry: Path, kind: int, wait: bool = True) -> None:
    one_byte = struct.pack("hhqqi4x", kind, os.SEEK_SET, zlib.crc32(entry.name.encode()), 1, 0)
    fcntl.fcntl(file, fcntl.F_OFD_SETLKW if wait else fcntl.F_OFD_SETLK, one_byte)
