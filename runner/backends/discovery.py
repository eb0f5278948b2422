"""Chooses a backend, finds its files, and loads its runtime."""

from __future__ import annotations

import os

from runner.backends.acl.ascend import Ascend
from runner.backends.acl.driver import npu_nodes
from runner.backends.acl.host import Host
from runner.backends.cuda.backend import Cuda
from runner.backends.interface import Backend, Install, Runtime
from runner.errors import BackendError

BACKENDS: dict[str, Backend] = {each.name: each for each in (Ascend(), Host(), Cuda())}
_loaded: Runtime | None = None


def choose(requested: str) -> tuple[Backend, str]:
    """The backend that a config means, and why."""
    if requested != "auto":
        return BACKENDS[requested], "as requested"
    nodes = npu_nodes()
    return (BACKENDS[Ascend.name], f"found {nodes[0]}") if nodes else (BACKENDS[Host.name], "no NPU found")


def discover(requested: str) -> Install:
    """Loads nothing."""
    backend, reason = choose(requested)
    try:
        return backend.find(reason)
    except BackendError as error:
        if requested == "auto" and (nodes := npu_nodes()):
            raise BackendError(
                f"{nodes[0]} shows an NPU. {error} To use the CPU, add backend=host."
            ) from None
        raise


def load_runtime(install: Install) -> Runtime:
    """A process holds one for life."""
    global _loaded
    if _loaded is None:
        os.environ.update(install.environment)
        _loaded = BACKENDS[install.backend].load(install)
    if (_loaded.install.backend, _loaded.install.root) != (install.backend, install.root):
        raise BackendError(
            f"This process already runs backend {_loaded.install.backend}. Use isolate=true, or restart it."
        )
    return _loaded
