"""File locks that let work share a device, and give it to one process alone while that one times."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from runner.errors import BackendError

# Not $TMPDIR: it differs between users and between Slurm jobs, and all must meet in one place.
_DEFAULT_FOLDER = "/tmp/ascend-op-runner-locks"
_EVERYONE_MAY_ADD = 0o1777
_EVERYONE_MAY_READ = 0o644


def _open(name: str) -> int:
    folder = Path(os.environ.get("RUNNER_LOCK_DIR") or _DEFAULT_FOLDER)
    path = folder / name
    try:
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            folder.chmod(_EVERYONE_MAY_ADD)
        # Another user's file in a sticky folder may be opened, but not with O_CREAT.
        with suppress(FileExistsError):
            created = os.open(path, os.O_CREAT | os.O_EXCL)
            os.fchmod(created, _EVERYONE_MAY_READ)
            return created
        return os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    except OSError as error:
        raise BackendError(
            f"The device lock {path} cannot be opened ({error.strerror}). Set RUNNER_LOCK_DIR to a folder "
            "that all users of this machine can write."
        ) from None


class DeviceLocks:
    """The kernel releases these when the process dies, so a crash blocks nobody."""

    def __init__(self, on_wait: Callable[[bool], None]) -> None:
        self._on_wait = on_wait
        self._files: dict[str, tuple[int, int]] = {}

    @contextmanager
    def shared(self, names: Iterable[str]) -> Iterator[Callable[[bool], None]]:
        """Yields a switch between sharing the devices (False) and having them alone (True)."""
        files = [self._pair(name) for name in sorted(set(names))]  # one order for all, so no deadlock

        def release() -> None:
            for _, lock in files:
                fcntl.flock(lock, fcntl.LOCK_UN)

        def switch(alone: bool) -> None:
            release()
            for turnstile, lock in files:
                # Whoever waits holds the turnstile, so that a stream of sharers cannot starve a timer.
                self._take(turnstile, fcntl.LOCK_EX)
                try:
                    self._take(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
                finally:
                    fcntl.flock(turnstile, fcntl.LOCK_UN)

        try:
            switch(False)
            yield switch
        finally:
            release()

    def _pair(self, name: str) -> tuple[int, int]:
        if name not in self._files:
            self._files[name] = _open(f"{name}.turnstile"), _open(f"{name}.lock")
        return self._files[name]

    def _take(self, file: int, mode: int) -> None:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            self._on_wait(True)
            fcntl.flock(file, mode)
            self._on_wait(False)

    def close(self) -> None:
        for pair in self._files.values():
            for file in pair:
                os.close(file)
        self._files.clear()
