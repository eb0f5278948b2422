"""What a backend provides. Pointers, streams and events are plain integers to the rest of the runner."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from runner.backends.torch_device import TorchDevice
from runner.errors import BackendError, DeviceError, SkippedError

if TYPE_CHECKING:
    from runner.backends.acl.aclnn import Aclnn
    from runner.backends.activity import KernelTrace
    from runner.backends.library import Symbol

Call = Callable[[], int | None]  # a bound C call; a true result is a failure
FILLER = 0x5C  # not zeros, which some memory systems compress or skip
Fact = tuple[str, str]  # a label and its text, as `doctor` prints them


@dataclass(frozen=True)
class Install:
    """A backend's files, as discovery found them."""

    backend: str
    reason: str  # why this backend, in a few words
    root: Path | None = None
    runtime: tuple[Path, ...] = ()  # in load order; the first has the runtime's symbols
    vendors: tuple[Path, ...] = ()  # custom aclnn libraries, in search order
    operators: tuple[Path, ...] = ()  # built-in aclnn libraries of one family, in search order
    includes: tuple[Path, ...] = ()
    environment: tuple[tuple[str, str], ...] = ()  # set before the runtime loads
    notes: tuple[str, ...] = ()  # what was passed over, and why
    is_host: bool = False  # the devices are this CPU and its memory
    traces_kernels: bool = False  # the profiler is attached before any device is opened

    def shortened(self, path: Path | None) -> str:
        """A path as seen from the root, if it lies below."""
        for root in (self.root, self.root.resolve()) if self.root else ():
            if path is not None and path.is_relative_to(root):
                return str(path.relative_to(root))
        return str(path)


@dataclass(frozen=True)
class DeviceInfo:
    backend: str
    id: int
    name: str
    count: int
    cube_cores: int | None
    vector_cores: int | None
    cache_bytes: int | None  # the last level
    memory_bytes: int
    runtime_version: str
    lock_name: str  # equal for devices that disturb each other's timings
    runtime_library: Path | None = None
    is_host: bool = False
    ub_bytes: int | None = None
    architecture: str | None = None  # a GPU's compute capability, as in sm_90
    peak_gbps: float | None = None
    peak_fp16_tflops: float | None = None


def require_device(backend: str, device_id: int, count: int) -> None:
    if device_id >= count:
        raise BackendError(
            f"devices: device {device_id} was not found; backend {backend} has {count}, "
            "numbered from 0. Choose among those, and check which are made visible."
        )


class Eviction(NamedTuple):
    """Empties a device's cache."""

    method: str  # as the column `eviction` names it
    queue: Callable[[int], None]  # takes the stream


class Hold(ABC):
    ran_out = False  # the latest hold ended by itself, before its block did

    @abstractmethod
    def holding(self, stream: int) -> AbstractContextManager[None]:
        """What is queued on the stream within the block starts after it."""


class Device(ABC):
    """Belongs to the thread that opened it. Every method raises DeviceError when a call fails."""

    info: DeviceInfo

    @abstractmethod
    def error(self, stage: str, call: str, code: int) -> DeviceError:
        """The error for a call that just returned `code`, with the runtime's own words."""

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def allocate(self, size: int, pinned: bool = False) -> int: ...

    @abstractmethod
    def free(self, address: int, pinned: bool = False) -> None: ...

    @abstractmethod
    def upload(self, address: int, host: int, size: int) -> None:
        """Like `download`, this waits for no stream."""

    @abstractmethod
    def download(self, host: int, address: int, size: int) -> None: ...

    @abstractmethod
    def queue_copy(self, target: int, source: int, size: int, stream: int) -> None: ...

    @abstractmethod
    def queue_fill(self, address: int, byte: int, size: int, stream: int) -> None: ...

    @abstractmethod
    def queue_delay(self, duration_us: float, stream: int) -> None:
        """Keeps the stream busy for about this long, so that later calls queue up behind it."""

    @abstractmethod
    def create_eviction(self, cache_bytes: int, owner: ExitStack) -> Eviction: ...

    def create_hold(self, owner: ExitStack) -> Hold | None:
        """None where only a delay is to be had."""
        return None

    @abstractmethod
    def capture(self, stream: int, queue: Callable[[], None], owner: ExitStack) -> Call:
        """The bare call that replays whatever `queue` puts on the stream, which does not run now."""

    @abstractmethod
    def kernel_trace(self) -> KernelTrace:
        """Raises CaseError if the profiler's library is missing."""

    @abstractmethod
    def create_stream(self) -> int: ...

    @abstractmethod
    def destroy_stream(self, stream: int) -> None: ...

    @abstractmethod
    def waiter(self, stream: int | None) -> Call:
        """The bare call that waits for a stream, or for the whole device. Timers need no more overhead."""

    @abstractmethod
    def create_event(self) -> int: ...

    @abstractmethod
    def destroy_event(self, event: int) -> None: ...

    @abstractmethod
    def recorder(self, event: int, stream: int) -> Call:
        """The bare call that records an event."""

    @abstractmethod
    def elapsed_us(self, start: int, stop: int) -> float: ...

    @abstractmethod
    def close(self) -> None: ...

    def sync_address(self) -> int:
        """What `device.sync_addr` stands for; 0 where the chip has none."""
        return 0

    def padding_bytes(self, size: int) -> int:
        """How many bytes past its end an allocation of this size owns."""
        return 0

    def allocate_filled(self, size: int, owner: ExitStack) -> int:
        address = self.allocate(size)
        owner.callback(self.free, address)
        self.queue_fill(address, FILLER, size, 0)
        self.synchronize(0)
        return address

    def synchronize(self, stream: int | None = None) -> None:
        if code := self.waiter(stream)():
            raise self.error("sync", "Synchronizing", code)


class Communicator(ABC):
    """One rank's end of a collective."""

    handle: int

    @abstractmethod
    def queue_barrier(self, stream: int) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class Runtime(ABC):
    """A backend's libraries, loaded into this process. A case that needs what they lack is skipped."""

    install: Install

    @abstractmethod
    def device_count(self) -> int: ...

    @abstractmethod
    def open(self, device_id: int) -> Device: ...

    @abstractmethod
    def close(self) -> None: ...

    def find(self, name: str) -> Symbol:
        """One of the runtime's own functions, for a step that names no library."""
        raise SkippedError(
            "symbol", f"{name} names no library, and backend={self.install.backend} has no ACL or HCCL."
        )

    def aclnn(self) -> Aclnn:
        raise SkippedError("symbol", f"backend={self.install.backend} has no aclnn.")

    def connect(self, device_ids: Sequence[int]) -> Sequence[Communicator]:
        raise SkippedError("init", f"backend={self.install.backend} has no HCCL.")


class Backend(Protocol):
    """A kind of device. Only `load` touches a vendor's libraries."""

    name: str
    core_names: tuple[str, ...]  # what a device's cube_cores count, and its vector_cores if those differ
    repair: str  # the next step when a device opens and cannot add
    has_aclnn: bool = False
    torch_device: type[TorchDevice] = TorchDevice

    def find(self, reason: str) -> Install:
        """Raises BackendError with the next step."""

    def load(self, install: Install) -> Runtime: ...

    def tracing_kernels(self, install: Install) -> Install:
        """What workers need for the timer `kernel`."""
        return install

    def describe(self, install: Install, requested: str) -> Iterable[Fact]:
        """`requested` is the config's `backend`."""
        return ()

    def diagnose(self) -> Iterable[str]:
        """What this machine's files show to be wrong, once a device has failed to open."""
        return ()
