"""The runner's end of a worker."""

from __future__ import annotations

import io
import math
import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from runner.sweep.crash import crash_outcome
from runner.sweep.tasks import Task, Wait, readable
from runner.worker.channel import Channel
from runner.worker.messages import STAGE_BYTES, Close, Done, Refused, Request, RestartTimeout, WorkerFiles
from runner.worker.outcome import Outcome

T = TypeVar("T")

_TAIL_BYTES = 2000
_LOGGED_BYTES = 1 << 20  # per request, so that a kernel printing in a loop cannot fill the disk
_CLOSE_S = 5.0  # a process that is stuck in a driver call cannot be waited for


class WorkerLostError(Exception):
    """The worker died or ran out of time, and is gone."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.message)
        self.outcome = outcome


class WorkerProcess:
    def __init__(self, fork_server: Channel) -> None:
        self._files = ExitStack()
        own = self._files.enter_context
        (requests, their_requests), (status, their_status) = socket.socketpair(), socket.socketpair()
        reader, writer = os.pipe()
        os.set_blocking(reader, False)
        self._channel, self._status = Channel(own(requests)), Channel(own(status))
        self._pipe = own(io.FileIO(reader))
        in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        self._stage = own(tempfile.TemporaryFile(buffering=0, dir=in_memory))  # noqa: SIM115
        with their_requests, their_status, io.FileIO(writer, "w") as output, suppress(OSError):
            fork_server.send(WorkerFiles(their_requests, their_status, output, self._stage))
        self._pid: int | None = None
        self._exit_code: int | None = None
        self._output = bytearray()
        self._tail = b""

    @property
    def stage(self) -> str:
        return os.pread(self._stage.fileno(), STAGE_BYTES, 0).decode().strip() or "start"

    def is_alive(self, patience_s: float = 0.0) -> bool:
        while self._exit_code is None and readable([self._status.socket.fileno()], patience_s):
            try:
                number = self._status.receive()
            except (EOFError, OSError):  # the fork server was killed, and nobody is left to tell
                self._exit_code = -signal.SIGKILL
                break
            if self._pid is None:
                self._pid = number
            else:
                self._exit_code = number
        return self._exit_code is None

    def send(self, request: Request[Any]) -> None:
        self._tail = b""
        with suppress(OSError):  # `reply` finds out why
            self._channel.send(request)

    def reply(
        self, timeout_s: float, on_wait: Callable[[], None], beside: Sequence[WorkerProcess] = ()
    ) -> Task[Done[Any]]:
        """Raises WorkerLostError, or what the request raised. The workers `beside` it may print meanwhile."""
        deadline, left_s = time.monotonic() + timeout_s, timeout_s
        replies, status = self._channel.socket.fileno(), self._status.socket.fileno()
        while True:
            pipes = {each._pipe.fileno(): each for each in (self, *beside) if not each._pipe.closed}
            yield Wait([replies, status, *pipes], deadline)
            news = readable([replies, status, *pipes])
            for pipe in news & pipes.keys():
                pipes[pipe]._drain()
            if replies not in news:
                if status in news and not self.is_alive():
                    raise self.lose()
                if time.monotonic() >= deadline:
                    raise self.lose(timeout_s)
                continue
            try:
                message = self._channel.receive()
            except (EOFError, OSError):
                raise self.lose() from None
            if isinstance(message, Done):
                return message
            if isinstance(message, Refused):
                raise message.error
            if isinstance(message, RestartTimeout):
                deadline = time.monotonic() + timeout_s
            elif message.waiting:  # waiting for the device is not the case's time
                left_s, deadline = deadline - time.monotonic(), math.inf
                on_wait()
            else:
                deadline = time.monotonic() + left_s

    def _drain(self) -> None:
        data = None if self._pipe.closed else self._pipe.read(_LOGGED_BYTES)
        if data:
            self._tail = (self._tail + data)[-_TAIL_BYTES:]
            self._output += data[: _LOGGED_BYTES - len(self._output)]
        elif data is not None:  # closed by the worker
            self._pipe.close()

    def take_output(self) -> str:
        """What the worker has printed since this was last called."""
        text = self._output.decode(errors="replace")
        self._output.clear()
        return text

    def lose(self, timeout_s: float | None = None) -> WorkerLostError:
        """Closes a worker that has died, or else has used up `timeout_s`."""
        if timeout_s is None:
            self.is_alive(_CLOSE_S)
        stage = self.stage
        self.close(gently=False)
        assert self._exit_code is not None
        return WorkerLostError(crash_outcome(stage, self._exit_code, timeout_s, self._tail))

    def close(self, gently: bool) -> None:
        if self._stage.closed:
            return
        if self.is_alive() and gently:
            self.send(Close())
            readable([self._channel.socket.fileno()], _CLOSE_S)
        if self._pid is not None:  # else it has yet to start, and will find its socket closed
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)
            self.is_alive(_CLOSE_S)
        self._exit_code = -signal.SIGKILL if self._exit_code is None else self._exit_code
        self._drain()
        self._files.close()
