"""The files that the code in a golden worker depends on, as audit events and the loader show them."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from runner.files import file_version, is_installed, is_runner_code
from runner.worker.callers import calling_file
from runner.worker.loaded import LoadedFiles

_UNFOLLOWED = {  # what these lead to cannot be told again later
    *("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "socket.connect"),
    *("os.listdir", "os.scandir", "sqlite3.connect"),
}
_NOT_FILES = ("/proc/", "/sys/", "/dev/")


class Dependencies:
    """Watches this process for good, from before the user's first import."""

    def __init__(self, ignored: Path) -> None:
        self.is_doubtful = False
        self._versions: dict[str, str | None] = {}  # as when first read; None for a file that was missing
        self._ignored = (*_NOT_FILES, f"{ignored}/")
        self._loaded = LoadedFiles()
        self._in_golden = False
        self._own = threading.local()
        sys.addaudithook(self._on_event)

    @contextmanager
    def of_golden(self) -> Iterator[None]:
        """Meanwhile an installed package's doings count as the user's own do."""
        self._in_golden = True
        try:
            yield
        finally:
            self._in_golden = False

    def versions(self) -> Mapping[str, str | None]:
        with self._unwatched():
            self._versions = {**self._loaded.take_new(), **self._versions}
        return self._versions

    def match(self, saved: Mapping[str, str | None]) -> bool:
        """Whether the saved files are unchanged, and no other code of the user's has taken one's place."""
        known = self.versions()
        if any(path.endswith((".py", ".so")) and not is_installed(path) for path in known.keys() - saved):
            return False
        with self._unwatched():
            return all(known.get(path, was) == was == file_version(path) for path, was in saved.items())

    @contextmanager
    def _unwatched(self) -> Iterator[None]:
        self._own.is_reading = True
        try:
            yield
        finally:
            self._own.is_reading = False

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if not isinstance(path, int) and flags & os.O_ACCMODE != os.O_WRONLY:
                self._note(os.fsdecode(path))
        elif event == "exec":  # cached bytecode is run without a look at its source
            self._note(getattr(arguments[0], "co_filename", "<"))
        elif event in _UNFOLLOWED:
            self.is_doubtful |= self._is_the_users(sys._getframe(1))

    def _note(self, name: str) -> None:
        if name.startswith("<") or "/__pycache__/" in name or getattr(self._own, "is_reading", False):
            return
        path = os.path.abspath(name)  # noqa: PTH100
        if (
            path.startswith(self._ignored)
            or is_runner_code(path)
            or (is_installed(path) and not self._in_golden)
        ):
            return
        if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (Path's may raise)
            self.is_doubtful = True  # reading a pipe to hash it would empty it
            return
        with self._unwatched():
            version = file_version(path)
        self.is_doubtful |= self._versions.setdefault(path, version) != version

    def _is_the_users(self, frame: FrameType | None) -> bool:
        """Importing a package may list folders and start programs, and its files stand for that."""
        file = calling_file(frame)
        return file is not None and (self._in_golden or not is_runner_code(file))
