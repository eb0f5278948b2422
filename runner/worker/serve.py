"""A worker's main loop: answers the runner's requests, one at a time."""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import traceback
from functools import partial
from multiprocessing.connection import Connection
from typing import NoReturn

from runner.errors import RunnerError
from runner.worker.host_memory import keep_freed_memory

STAGE_BYTES = 16
_IONBF = 2


def _unbuffer_printf() -> None:
    """What a kernel printed just before it crashed is what its author wants to read."""
    libc = ctypes.CDLL(None)
    libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None, _IONBF, 0)


def serve(socket: int, stage_file: int) -> NoReturn:
    _unbuffer_printf()
    os.set_inheritable(socket, False)
    keep_freed_memory()
    gc.disable()  # imports make much that lasts and no garbage
    from runner.worker.session import Session

    gc.freeze()
    gc.enable()
    connection = Connection(socket)
    session = Session(
        mark=partial(_mark, os.getpid(), stage_file),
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


def _mark(worker: int, stage_file: int, stage: str) -> None:
    if os.getpid() != worker:  # a launcher forked, and its child returned too: only one may answer
        os._exit(0)
    os.pwrite(stage_file, stage.encode().ljust(STAGE_BYTES), 0)
