"""Chooses a backend and finds its files. Nothing is loaded here."""

from __future__ import annotations

import importlib.util
import os
from dataclasses import replace
from pathlib import Path

from runner.backends.acl.cann import find_cann, read_tree
from runner.backends.acl.driver import npu_nodes
from runner.backends.acl.operators import listed_vendors
from runner.backends.interface import Install
from runner.bundle import native_dir
from runner.errors import BackendError


def host_root() -> Path:
    return native_dir() / "hostacl"


def discover(backend: str) -> Install:
    if backend == "cuda":
        return Install("cuda", "as requested")
    if backend == "ascend":
        return find_cann("as requested")
    if backend == "host":
        return _host("as requested")
    nodes = npu_nodes()
    if not nodes:
        return _host("no NPU found")
    try:
        return find_cann(f"found {nodes[0]}")
    except BackendError as error:
        raise BackendError(f"{nodes[0]} shows an NPU. {error} To use the CPU, add backend=host.") from None


def _host(reason: str) -> Install:
    """hostacl is laid out like CANN. CANN's own vendor packages hold NPU code, so they stay out."""
    install = read_tree("host", reason, host_root(), listed_vendors("HOSTACL_CUSTOM_OPP_PATH"))
    return replace(install, is_host=True, environment=_blas_environment())


def _blas_environment() -> tuple[tuple[str, str], ...]:
    package = importlib.util.find_spec("scipy_openblas32")
    if "HOSTACL_BLAS" in os.environ or package is None or package.origin is None:
        return ()
    found = Path(package.origin).parent.glob("lib/libscipy_openblas*.so")
    return tuple(("HOSTACL_BLAS", str(path)) for path in found)
