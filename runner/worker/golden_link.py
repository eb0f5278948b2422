"""Calls from an impl's worker to the GoldenSession: `link.call(GoldenSession.compare, outputs)`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from socket import socket
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from runner.config.origins import BadKeyError
from runner.errors import CaseError
from runner.worker.bound_case import Mark
from runner.worker.channel import Channel
from runner.worker.golden_session import GoldenSession
from runner.worker.messages import IDLE

P = ParamSpec("P")
T = TypeVar("T")


class GoldenLink(Protocol):
    def call(
        self, method: Callable[Concatenate[GoldenSession, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T: ...


class LocalLink:
    """With isolate=false, all is in one process."""

    def __init__(self, session: GoldenSession) -> None:
        self._session = session

    def call(
        self, method: Callable[Concatenate[GoldenSession, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return method(self._session, *args, **kwargs)


class RemoteLink:
    def __init__(self, end: socket) -> None:
        self._channel = Channel(end)

    def call(
        self, method: Callable[Concatenate[GoldenSession, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            self._channel.send((method, args, kwargs))
            reply: T | Exception = self._channel.receive()
        except (EOFError, OSError):  # the runner sees how it died, and says so in place of this
            raise CaseError("golden", "The golden worker is gone.") from None
        if isinstance(reply, Exception):
            raise reply
        return reply


def answer_calls(session: GoldenSession, end: socket, mark: Mark) -> None:
    """Until the impl's worker closes its end, or dies."""
    channel = Channel(end)
    with end, suppress(EOFError, ConnectionError):
        while True:
            mark(IDLE)
            method, args, kwargs = channel.receive()
            try:
                reply = method(session, *args, **kwargs)
            except (CaseError, BadKeyError) as error:
                reply = error.with_traceback(None)
            except MemoryError as error:
                reply = MemoryError(str(error))
            mark(IDLE)
            del args, kwargs  # which may be gigabytes of outputs
            channel.send(reply)
