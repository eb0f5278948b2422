"""Imports what workers need, once, and then forks a worker whenever the runner asks.

It never loads a vendor's library or a user's code, so each worker starts clean, and in milliseconds.
"""

from __future__ import annotations

import gc
import os
import signal
import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn

from runner.worker.channel import Channel
from runner.worker.messages import WorkerFiles


def main(descriptor: int) -> None:
    gc.disable()  # imports make much that lasts and no garbage
    from runner.worker.serve import serve, warm_up

    warm_up()
    gc.freeze()
    gc.enable()
    requests = Channel(socket.socket(fileno=descriptor))
    statuses: dict[int, Channel] = {}
    signal.signal(signal.SIGCHLD, lambda *_: _report_exits(statuses))
    while True:
        try:
            files: WorkerFiles = requests.receive()
        except (EOFError, OSError):
            _end(statuses)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # until the worker is in `statuses`
        if not (pid := os.fork()):
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            for each in (requests.socket, files.status, *(status.socket for status in statuses.values())):
                each.close()
            os.setpgid(0, 0)
            serve(files)
        statuses[pid] = Channel(files.status)
        with suppress(OSError):
            os.setpgid(pid, pid)  # so that whatever a launcher forks can be killed with it
            statuses[pid].send(pid)
        files.requests.close()
        files.output.close()
        files.stage.close()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])


def _end(workers: Iterable[int]) -> NoReturn:
    """The runner is gone, perhaps by SIGKILL."""
    for pid in list(workers):
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    os._exit(0)


def _report_exits(statuses: dict[int, Channel]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            status = statuses.pop(ended[0])
            with status.socket, suppress(OSError):
                status.send(os.waitstatus_to_exitcode(ended[1]))
