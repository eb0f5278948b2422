"""What the runner asks of a worker, and what comes back. The runner imports no more of a worker than this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from socket import socket
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from runner.backends.interface import DeviceInfo, Install
from runner.cases.case import Case, Job
from runner.config.origins import BadKeyError, Origins
from runner.errors import RunnerError
from runner.results.row import Slot
from runner.worker.outcome import Outcome, Workload

if TYPE_CHECKING:
    from runner.worker.session import Session

T = TypeVar("T")

STAGE_BYTES = 16
IDLE = "idle"  # the stage of a golden worker between calls


@dataclass(frozen=True)
class WorkerFiles:
    """Asks the fork server for a worker."""

    requests: socket
    status: socket  # the server sends the worker's pid, and later its exit code
    output: FileIO  # for all that it prints
    stage: FileIO  # where it notes each stage that begins, in case it dies in it


class Request(ABC, Generic[T]):
    @abstractmethod
    def carry_out(self, session: Session) -> T: ...


@dataclass(frozen=True)
class Done(Generic[T]):
    value: T
    loaded: Mapping[str, str]  # the hash of each library and module loaded since the last reply, by path
    read: Mapping[str, str]  # the same for the data files that users' Python has opened


@dataclass(frozen=True)
class Refused:
    error: RunnerError


@dataclass(frozen=True)
class WaitingForLock:
    """May come before the reply: when the wait for a device begins, and when it ends."""

    waiting: bool


@dataclass(frozen=True)
class RestartTimeout:
    """May come before the reply: a further check begins, which has the whole of timeout_s."""


@dataclass(frozen=True)
class Open(Request[DeviceInfo]):
    install: Install
    device_id: int
    copies: Mapping[str, str]  # what to load in place of libraries that were rebuilt during the sweep

    def carry_out(self, session: Session) -> DeviceInfo:
        return session.open(self.install, self.device_id, self.copies)


@dataclass(frozen=True)
class Define(Request[None]):
    """Sent once for each job, so that a request need hold only its cases."""

    job: Job

    def carry_out(self, session: Session) -> None:
        session.jobs[self.job.number] = self.job


@dataclass(frozen=True)
class FunctionUse:
    """A Python function that the config names at `key`, and the names that it may take."""

    key: str
    reference: str
    offered: tuple[str, ...] | None  # None if its caller checks them
    arrays: str = "numpy"


@dataclass(frozen=True)
class Inspected:
    """Of one case."""

    files_hash: str  # of the code and the data files that it names
    golden_functions: tuple[FunctionUse, ...] = ()  # for the golden worker to load
    impl_functions: tuple[FunctionUse, ...] = ()


@dataclass(frozen=True)
class Inspect(Request[list[Inspected]]):
    """Without `with_device`, no library loads and no `setup` runs."""

    cases: Sequence[Case]
    install: Install
    with_device: bool

    def carry_out(self, session: Session) -> list[Inspected]:
        return session.inspect(self)


@dataclass(frozen=True)
class Import(Request[list[str | BadKeyError]]):
    """Loads functions, and hashes their files. That can take longer than a short timeout_s allows."""

    functions: Sequence[FunctionUse]
    origins: Origins
    in_golden_worker: bool

    def carry_out(self, session: Session) -> list[str | BadKeyError]:
        if self.in_golden_worker:
            session.watch_dependencies()
        return session.import_functions(self.functions, self.origins)


@dataclass(frozen=True)
class AvailableDevices:
    """Those that a collective may take its ranks from."""

    listed: tuple[int, ...]
    working: tuple[int, ...]


@dataclass(frozen=True)
class Run(Request[Outcome]):
    """One round of a case."""

    case: Case
    devices: AvailableDevices
    dump_folder: Path
    draw: int = 0  # which set of inputs. Only the first is timed
    is_first: bool = True  # of the case's rounds and trials
    slow_us: float | None = None  # sampling stops early if every sample is over this
    golden_for: Case | None = None  # run only to give the outputs that this other case is judged by
    link: socket | None = None  # to the golden worker; None with isolate=false

    def carry_out(self, session: Session) -> Outcome:
        return session.run(self)


@dataclass(frozen=True)
class Hold(Request[Workload | Outcome]):
    """Binds a case for turns. Like the three requests below, it answers with an Outcome if it fails."""

    case: Case
    devices: AvailableDevices
    import_first: Sequence[Path] = ()  # folders whose modules come before any others

    def carry_out(self, session: Session) -> Workload | Outcome:
        return session.hold(self)


@dataclass(frozen=True)
class Lock(Request[Outcome | None]):
    slot: Slot

    def carry_out(self, session: Session) -> Outcome | None:
        return session.with_held(self.slot, lambda held: held.lock(session.locks))


class TurnTime(NamedTuple):
    time_us: float  # the median of the turn's samples
    off_stream: bool
    core: int


@dataclass(frozen=True)
class Turn(Request[TurnTime | Outcome]):
    slot: Slot
    seconds: float
    core: int | None  # the CPU on which the turn before ended

    def carry_out(self, session: Session) -> TurnTime | Outcome:
        return session.with_held(self.slot, lambda held: held.take_turn(self))


@dataclass(frozen=True)
class Release(Request[Outcome | None]):
    slot: Slot

    def carry_out(self, session: Session) -> Outcome | None:
        return session.release(self.slot)


@dataclass(frozen=True)
class ServeGolden(Request[None]):
    """Answers an impl's worker until that closes the link."""

    link: socket

    def carry_out(self, session: Session) -> None:
        session.serve_golden(self.link)


@dataclass(frozen=True)
class Call(Request[T]):
    """Work of the runner's own, which is no part of any case."""

    function: Callable[..., T]
    arguments: tuple[object, ...] = ()

    def carry_out(self, session: Session) -> T:
        return self.function(*self.arguments)


@dataclass(frozen=True)
class Close(Request[None]):
    def carry_out(self, session: Session) -> None:
        session.close(finalize=True)
