"""A worker's main loop: answers the runner's requests, one at a time."""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
import traceback
from functools import partial
from typing import Any, NoReturn

from runner import loops
from runner.backends.acl import api as acl_api
from runner.errors import RunnerError
from runner.worker.channel import Channel
from runner.worker.data_files import watch_data_files
from runner.worker.functions import import_without_bytecode
from runner.worker.host_memory import keep_freed_memory
from runner.worker.messages import (
    STAGE_BYTES,
    Close,
    Refused,
    Request,
    RestartTimeout,
    WaitingForLock,
    WorkerFiles,
)
from runner.worker.session import Session

_IONBF = 2


def warm_up() -> None:
    """Does once, before any fork, what each worker would do first."""
    import ml_dtypes  # noqa: F401

    loops.declarations()
    acl_api.declare(acl_api.RUNTIME + acl_api.OPTIONAL)


def serve(files: WorkerFiles) -> NoReturn:
    with files.output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(files.output.fileno(), stream.fileno())
    _unbuffer_printf()
    keep_freed_memory()
    import_without_bytecode()
    watch_data_files()
    try:
        _answer(files)
    except BaseException:
        traceback.print_exc()
        os._exit(os.EX_SOFTWARE)
    os._exit(0)  # without waiting for threads that users' code left behind


def _answer(files: WorkerFiles) -> None:
    channel = Channel(files.requests)
    files.stage.write(b" " * STAGE_BYTES)
    session = Session(
        mark=partial(_mark, os.getpid(), mmap.mmap(files.stage.fileno(), STAGE_BYTES)),
        on_wait=lambda waiting: channel.send(WaitingForLock(waiting)),
        restart_timeout=lambda: channel.send(RestartTimeout()),
    )
    request: Request[Any] | None = None
    while not isinstance(request, Close):
        try:
            request = channel.receive()
        except EOFError:
            return
        assert request is not None
        try:
            channel.send(session.answer(request))
        except RunnerError as error:
            channel.send(Refused(error))


def _unbuffer_printf() -> None:
    """What a kernel printed just before it crashed is what its author wants to read."""
    libc = ctypes.CDLL(None)
    libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None, _IONBF, 0)


def _mark(worker: int, shared: mmap.mmap, stage: str) -> None:
    if os.getpid() != worker:  # a launcher forked, and its child returned too: only one may answer
        os._exit(0)
    shared[:] = stage.encode().ljust(STAGE_BYTES)
