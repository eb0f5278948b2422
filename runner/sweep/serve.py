"""A worker's main loop: answers the runner's requests, one at a time."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import traceback
from multiprocessing.connection import Connection
from typing import NoReturn

from runner.errors import RunnerError

STAGE_BYTES = 16
_PR_SET_PDEATHSIG = 1
_IONBF = 2


def die_with(parent: int) -> None:
    """Has the kernel kill this process when its parent dies, however that happens."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)


def _unbuffer_printf() -> None:
    """What a kernel printed just before it crashed is what its author wants to read."""
    libc = ctypes.CDLL(None)
    libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None, _IONBF, 0)


def serve(parent: int, socket: int, stage_file: int) -> NoReturn:
    die_with(parent)
    _unbuffer_printf()
    os.set_inheritable(socket, False)
    from runner.sweep.session import Session

    connection = Connection(socket)
    session = Session(
        mark=lambda stage: _mark(stage_file, stage),
        on_wait=lambda waiting: connection.send(("waiting", waiting)),
    )
    method = None
    while method != "close":
        try:
            method, arguments = connection.recv()
        except EOFError:
            break
        try:
            connection.send(("value", getattr(session, method)(*arguments)))
        except RunnerError as error:
            connection.send(("raise", error))
        except Exception:
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(os.EX_SOFTWARE)
    os._exit(0)  # without waiting for threads that users' code left behind


def _mark(stage_file: int, stage: str) -> None:
    os.pwrite(stage_file, stage.encode().ljust(STAGE_BYTES), 0)
