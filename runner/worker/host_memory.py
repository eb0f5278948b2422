"""The host's memory: how much there is, how a worker reuses it, and a limit for users' code."""

from __future__ import annotations

import ctypes
import re
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

_KEPT_BYTES = 384 << 20
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # glibc's names for mallopt


def keep_freed_memory() -> None:
    """Has malloc reuse one case's arrays for the next. Fresh pages cost as much as a simple golden does."""
    libc = ctypes.CDLL(None)
    with suppress(AttributeError):  # not glibc
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)


def release_after(tensor_bytes: int) -> None:
    """After a large case, also gives back what lies below memory that is still in use."""
    if 4 * tensor_bytes > _KEPT_BYTES:  # with its goldens, a case takes about four times its tensors
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


def available_host_bytes() -> int:
    """What the machine can still give, within the limits of this process's cgroups."""
    available = _field(Path("/proc/meminfo"), "MemAvailable:") * 1024
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        limit, usage = (
            ("memory.limit_in_bytes", "memory.usage_in_bytes")
            if controllers
            else ("memory.max", "memory.current")
        )
        for level in (Path(group), *Path(group).parents):
            folder = Path(f"/sys/fs/cgroup/{controllers}{level}")
            with suppress(OSError, ValueError):
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                available = min(available, room + _field(folder / "memory.stat", "inactive_file"))
    return available


def _field(path: Path, name: str) -> int:
    match = re.search(rf"^{name}\s+(\d+)", path.read_text(), re.MULTILINE)
    return int(match[1]) if match else 0


@lru_cache(maxsize=1)
def _data_limit(second: int) -> int:
    """Asked once a second, as it takes a millisecond. Our own allocations leave the sum as it is."""
    return _field(Path("/proc/self/status"), "VmData:") * 1024 + available_host_bytes()


@contextmanager
def memory_limit() -> Iterator[None]:
    """Makes users' code meet a MemoryError where its temporaries would exhaust the machine."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    limit = _data_limit(int(time.monotonic()))
    resource.setrlimit(
        resource.RLIMIT_DATA, (limit if soft == resource.RLIM_INFINITY else min(limit, soft), hard)
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
