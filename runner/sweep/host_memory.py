"""How much memory the host can give, and a limit that holds users' code to it."""

from __future__ import annotations

import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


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


@contextmanager
def memory_limit() -> Iterator[None]:
    """Makes users' code meet a MemoryError where its temporaries would exhaust the machine."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    limit = _field(Path("/proc/self/status"), "VmData:") * 1024 + available_host_bytes()
    resource.setrlimit(
        resource.RLIMIT_DATA, (limit if soft == resource.RLIM_INFINITY else min(limit, soft), hard)
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
