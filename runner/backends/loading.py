"""Loads the runtime of an install. A process holds one for life."""

from __future__ import annotations

import os

from runner.backends.interface import Install, Runtime
from runner.errors import BackendError

_loaded: Runtime | None = None


def load_runtime(install: Install) -> Runtime:
    global _loaded
    if _loaded is None:
        os.environ.update(install.environment)
        if install.backend == "cuda":
            from runner.backends.cuda.runtime import CudaRuntime

            _loaded = CudaRuntime(install)
        else:
            from runner.backends.acl.runtime import AclRuntime

            _loaded = AclRuntime(install)
    if (_loaded.install.backend, _loaded.install.root) != (install.backend, install.root):
        raise BackendError(
            f"This process already runs backend {_loaded.install.backend}. Use isolate=true, or restart it."
        )
    return _loaded
