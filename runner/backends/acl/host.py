"""The backend `host`: hostacl, on this CPU."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from runner.backends.acl.ascend import describe_tree, load_acl
from runner.backends.acl.cann import find_root, read_tree
from runner.backends.acl.operators import listed_vendors
from runner.backends.interface import Backend, Fact, Install
from runner.bundle import native_dir
from runner.errors import BackendError


def host_root() -> Path:
    return native_dir() / "hostacl"


class Host(Backend):
    name = "host"
    core_names = ("thread",)
    repair = "Build the runner's libraries again: `make clean run`."
    has_aclnn = True
    load = staticmethod(load_acl)

    def find(self, reason: str) -> Install:
        """hostacl is laid out like CANN. CANN's own vendor packages hold NPU code, so they stay out."""
        install = read_tree(self.name, reason, host_root(), listed_vendors("HOSTACL_CUSTOM_OPP_PATH"))
        return replace(install, is_host=True, environment=_blas_environment())

    def describe(self, install: Install, requested: str) -> Iterator[Fact]:
        yield "hostacl", str(install.root)
        yield from describe_tree(install)
        if requested == "auto":
            with suppress(BackendError):
                yield "note", f"CANN is in {find_root()}. If you expect an NPU, run doctor backend=ascend."


def _blas_environment() -> tuple[tuple[str, str], ...]:
    package = importlib.util.find_spec("scipy_openblas32")
    if "HOSTACL_BLAS" in os.environ or package is None or package.origin is None:
        return ()
    found = Path(package.origin).parent.glob("lib/libscipy_openblas*.so")
    return tuple(("HOSTACL_BLAS", str(path)) for path in found)
