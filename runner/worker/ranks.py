"""The devices that run a case, each with the thread that it belongs to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from runner.backends.interface import Communicator, Runtime
from runner.errors import BackendError, CaseError, SkippedError
from runner.timing.instruments import Instruments

T = TypeVar("T")
_GRACE_S = 1.0  # for the other ranks to meet the same error, or to finish


def require_device(backend: str, device_id: int, count: int) -> None:
    if device_id >= count:
        raise BackendError(
            f"devices: device {device_id} was not found; backend {backend} has {count}, "
            "numbered from 0. Choose among those, and check which are made visible."
        )


class RetiredError(CaseError):
    """A collective lacks devices because some were retired."""


@dataclass(frozen=True)
class Roster:
    """The devices that a collective may take its ranks from."""

    listed: tuple[int, ...]
    working: tuple[int, ...]

    def take(self, ranks: int) -> tuple[int, ...]:
        if len(self.listed) < ranks:
            raise SkippedError("requires", f"needs {ranks} devices, and `devices` lists {len(self.listed)}")
        if len(self.working) < ranks:
            retired = [each for each in self.listed if each not in self.working]
            raise RetiredError(
                "init", f"needs {ranks} devices, and {retired} were retired. Repair them, then use resume=."
            )
        return self.working[:ranks]


class Station:
    """A device, with what outlives a case."""

    def __init__(self, runtime: Runtime, device_id: int) -> None:
        self.device = runtime.open(device_id)
        self.communicator: Communicator | None = None
        self._owner = ExitStack()
        self._owner.callback(self.device.close)
        self.stream = self._new_stream()
        self.instruments = Instruments(self.device, self._owner)

    def _new_stream(self) -> int:
        stream = self.device.create_stream()
        self._owner.callback(self.device.destroy_stream, stream)
        return stream

    @cached_property
    def second_stream(self) -> int:
        return self._new_stream()

    def close(self) -> None:
        if self.communicator is not None:
            self.communicator.close()
        self._owner.close()


class Team:
    """One station on the calling thread."""

    stuck = False  # a rank failed while others were still waiting for it

    def __init__(self, stations: Sequence[Station]) -> None:
        self.stations = list(stations)

    def each(self, work: Callable[[int], T]) -> list[T]:
        """Runs `work(rank)` for every rank at once."""
        return [work(0)]


class Collective(Team):
    """One thread per device, as HCCL requires."""

    def __init__(self, runtime: Runtime, device_ids: Sequence[int]) -> None:
        self.device_ids = tuple(device_ids)
        self._threads = [ThreadPoolExecutor(1) for _ in device_ids]
        super().__init__(self.each(lambda rank: Station(runtime, device_ids[rank])))
        for station, communicator in zip(self.stations, runtime.connect(device_ids), strict=True):
            station.communicator = communicator

    def each(self, work: Callable[[int], T]) -> list[T]:
        futures = [thread.submit(work, rank) for rank, thread in enumerate(self._threads)]
        done, running = wait(futures, return_when=FIRST_EXCEPTION)
        if running:
            self.stuck = bool(wait(running, timeout=_GRACE_S).not_done)
        for rank, future in enumerate(futures):
            error = future.exception() if future in done else None
            if isinstance(error, CaseError):
                raise type(error)(error.stage, f"rank {rank}: {error.message}", error.code) from None
            if error is not None:
                raise error
        return [future.result() for future in futures]

    def close(self) -> None:
        self.each(lambda rank: self.stations[rank].close())
        for thread in self._threads:
            thread.shutdown()
