"""The runner's end of a worker. A request is a generator, so that one thread can wait on many workers."""

from __future__ import annotations

import fcntl
import json
import math
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from runner.sweep.crash import describe_loss
from runner.worker.outcome import Outcome
from runner.worker.serve import STAGE_BYTES

T = TypeVar("T")
Waiting = Generator["ProcessWorker", None, T]

_TAIL_BYTES = 2000
_LOGGED_BYTES = 1 << 20  # per request, so that a kernel printing in a loop cannot fill the disk
_CLOSE_S = 5.0
_POLL_S = 0.5  # a child of the worker can keep its socket open after it has died
_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from runner.worker.serve import serve; serve(*map(int, sys.argv[2:]))"
)
# After a golden's matrix product, numpy's BLAS threads would spin on into the timed launches.
_DEFAULT_ENVIRONMENT = {"OPENBLAS_THREAD_TIMEOUT": "18", "PYTHONUNBUFFERED": "1"}


class WorkerLostError(Exception):
    """The worker died or ran out of time, and is gone."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.message)
        self.outcome = outcome


class Worker(ABC):
    def __init__(self) -> None:
        self.on_wait: Callable[[], None] = lambda: None  # called when it starts waiting for a device's lock
        self._output = bytearray()

    @abstractmethod
    def request(self, timeout_s: float, method: str, *arguments: Any) -> Waiting[Any]:
        """Calls a method of the worker's Session."""

    @abstractmethod
    def close(self, gently: bool) -> None: ...

    def is_alive(self) -> bool:
        return True

    def take_output(self) -> str:
        """What the worker has printed since this was last called."""
        text = self._output.decode(errors="replace")
        self._output.clear()
        return text


class LocalWorker(Worker):
    """Runs cases in this process, where a debugger or a profiler can see them."""

    def __init__(self) -> None:
        from runner.worker.session import Session

        super().__init__()
        self._session = Session(lambda stage: None, lambda waiting: self.on_wait() if waiting else None)

    def request(self, timeout_s: float, method: str, *arguments: Any) -> Waiting[Any]:
        yield from ()
        return getattr(self._session, method)(*arguments)

    def close(self, gently: bool) -> None:
        self._session.close()


class ProcessWorker(Worker):
    """A fresh interpreter, because ACL does not survive a fork."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        super().__init__()
        _occupy_standard_files()
        ours, theirs = socket.socketpair()
        with tempfile.TemporaryFile(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as stage:
            self._stage = os.dup(stage.fileno())
        watched, self._lifeline = os.pipe()
        with theirs, os.fdopen(watched, "rb", buffering=0):
            files = (theirs.fileno(), self._stage)
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, json.dumps(list(map(str, sys.path))), *map(str, files)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=(*files, watched),
                env={**_DEFAULT_ENVIRONMENT, **os.environ, **(environment or {})},
                start_new_session=True,  # Ctrl-C is the runner's to handle
            )
            _kill_group_at_end_of(watched, self._process.pid)
        assert self._process.stdout is not None
        self._pipe = self._process.stdout
        os.set_blocking(self._pipe.fileno(), False)
        self._connection = Connection(ours.detach())
        self._tail = b""
        self.files = [self._connection.fileno(), self._pipe.fileno()]
        self.deadline = math.inf

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def request(self, timeout_s: float, method: str, *arguments: Any) -> Waiting[Any]:
        self.deadline = time.monotonic() + timeout_s
        self._tail = b""
        try:
            self._connection.send((method, arguments))
            kind, value = yield from self._reply(timeout_s)
        except (EOFError, OSError):
            raise self._lose(None) from None
        self._drain()
        if kind == "raise":
            raise value
        return value

    def _reply(self, timeout_s: float) -> Waiting[tuple[str, Any]]:
        left_s = timeout_s
        while True:
            yield self
            self._drain()
            if self._connection.poll():
                kind, value = self._connection.recv()
                if kind != "waiting":
                    return kind, value
                if value:  # waiting for the device is not the case's time
                    left_s, self.deadline = self.deadline - time.monotonic(), math.inf
                    self.on_wait()
                else:
                    self.deadline = time.monotonic() + left_s
            elif self._process.poll() is not None and not self._connection.poll():
                raise EOFError
            elif time.monotonic() > self.deadline:
                raise self._lose(timeout_s)

    def _drain(self) -> None:
        data = self._pipe.read(_LOGGED_BYTES)
        if data:
            self._tail = (self._tail + data)[-_TAIL_BYTES:]
            self._output += data[: _LOGGED_BYTES - len(self._output)]
        elif data is not None:  # closed by the worker
            self.files = self.files[:1]

    def _lose(self, timeout_s: float | None) -> WorkerLostError:
        if timeout_s is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_CLOSE_S)
        stage = os.pread(self._stage, STAGE_BYTES, 0).decode().strip() or "start"
        self._kill()
        self._drain()
        code = self._process.returncode
        self.close(gently=False)
        return WorkerLostError(describe_loss(stage, code, timeout_s, self._tail))

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):  # a process stuck in a driver call cannot be reaped
            self._process.wait(_CLOSE_S)

    def close(self, gently: bool) -> None:
        if self._connection.closed:
            return
        if gently:
            with suppress(OSError):
                self._connection.send(("close", (True,)))
                self._connection.poll(_CLOSE_S)
        self._kill()
        self._connection.close()
        self._pipe.close()
        os.close(self._stage)
        os.close(self._lifeline)


def _occupy_standard_files() -> None:
    """If one is closed, a file meant for the worker would get its number and be replaced there."""
    while (file := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(file)


def _kill_group_at_end_of(pipe: int, group: int) -> None:
    """Has the kernel kill a process group once the pipe's writer is gone, as after a SIGKILL.

    The signal for a parent's death would reach only the worker, and not what a launcher forked.
    """
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def drive(tasks: Iterable[Waiting[T]]) -> list[T]:
    """Runs the tasks side by side, each resuming when its worker has news or its time is up."""
    tasks = list(tasks)
    results: dict[int, T] = {}
    waiting: dict[int, ProcessWorker] = {}
    ready = list(range(len(tasks)))
    while True:
        for index in ready:
            try:
                waiting[index] = next(tasks[index])
            except StopIteration as stop:
                results[index] = stop.value
                waiting.pop(index, None)
        if not waiting:
            return [results[index] for index in range(len(tasks))]
        ready = _wait(waiting)


def _wait(waiting: Mapping[int, ProcessWorker]) -> list[int]:
    poller = select.poll()
    for worker in waiting.values():
        for file in worker.files:
            poller.register(file, select.POLLIN)
    left_s = min(worker.deadline for worker in waiting.values()) - time.monotonic()
    news = {file for file, _ in poller.poll(1000 * min(max(left_s, 0), _POLL_S))}
    now = time.monotonic()
    return [
        index
        for index, worker in waiting.items()
        if not news or news & {*worker.files} or now > worker.deadline
    ]
