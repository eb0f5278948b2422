"""Starts workers, through one fork server for each environment."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from runner.worker.channel import Channel

if TYPE_CHECKING:
    from runner.sweep.process import WorkerProcess

_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from runner.worker.fork_server import main; main(int(sys.argv[2]))"
)
# After a golden's matrix product, numpy's BLAS threads would spin on into the timed launches.
_DEFAULT_ENVIRONMENT = {"OPENBLAS_THREAD_TIMEOUT": "18", "PYTHONUNBUFFERED": "1"}


class _ForkServer:
    """A fresh interpreter: the runner's own process may hold threads, and whatever its caller imported."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        _occupy_standard_files()
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, json.dumps(list(map(str, sys.path))), str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=(theirs.fileno(),),
                env={**_DEFAULT_ENVIRONMENT, **os.environ, **environment},
                start_new_session=True,  # Ctrl-C is the runner's to handle
            )
        self.channel = Channel(ours)

    def close(self) -> None:
        self.channel.socket.close()
        self.process.kill()
        self.process.wait()


class WorkerStarter:
    """A context manager. Close the workers first."""

    def __init__(self) -> None:
        self._servers: dict[frozenset[tuple[str, str]], _ForkServer] = {}

    def __enter__(self) -> WorkerStarter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_ready(self, overrides: Iterable[object] = ()) -> None:
        """Has the workers' modules imported meanwhile, unless the command asks for no workers."""
        if not any(str(override).lower().endswith("isolate=false") for override in overrides):
            self._server({})

    @property
    def is_ready(self) -> bool:
        return bool(self._servers)

    def start(self, environment: Mapping[str, str]) -> WorkerProcess:
        """`environment` is what must be set before a process starts."""
        from runner.sweep.process import WorkerProcess  # slow to import, and `get_ready` comes first

        return WorkerProcess(self._server(environment).channel)

    def _server(self, environment: Mapping[str, str]) -> _ForkServer:
        key = frozenset(environment.items())
        if key in self._servers and self._servers[key].process.poll() is not None:
            self._servers.pop(key).close()
        if key not in self._servers:
            self._servers[key] = _ForkServer(environment)
        return self._servers[key]

    def close(self) -> None:
        while self._servers:
            self._servers.popitem()[1].close()


def _occupy_standard_files() -> None:
    """If one is closed, a file meant for a worker would get its number and be replaced there."""
    while (file := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(file)
