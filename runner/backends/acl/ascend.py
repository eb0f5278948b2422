"""The backend `ascend`: CANN, on an NPU."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from runner.backends.acl.cann import MSPTI, cann_version, find_cann
from runner.backends.acl.driver import driver_problems, driver_root, driver_version, npu_nodes
from runner.backends.interface import Backend, Fact, Install, Runtime
from runner.backends.torch_device import TorchNpu


def load_acl(install: Install) -> Runtime:
    from runner.backends.acl.runtime import AclRuntime

    return AclRuntime(install)


def describe_tree(install: Install) -> Iterator[Fact]:
    yield "operators", " ".join(path.name for path in install.operators) or "none"
    yield "vendors", "\n".join(map(str, install.vendors)) or "none"
    yield "headers", "\n".join(map(install.shortened, install.includes)) or "none"
    yield from (("note", note) for note in install.notes)


class Ascend(Backend):
    name = "ascend"
    core_names = ("AI core", "vector core")
    repair = "Check that the driver, the toolkit and its operators are of releases that belong together."
    has_aclnn = True
    torch_device = TorchNpu
    find = staticmethod(find_cann)
    load = staticmethod(load_acl)
    diagnose = staticmethod(driver_problems)

    def tracing_kernels(self, install: Install) -> Install:
        """Huawei's documentation has MSPTI preloaded. The loader finds it through LD_LIBRARY_PATH."""
        if not install.runtime[0].with_name(MSPTI).is_file():
            return install
        preload = f"{MSPTI} {os.environ.get('LD_PRELOAD', '')}".strip()
        return replace(
            install, environment=(*install.environment, ("LD_PRELOAD", preload)), traces_kernels=True
        )

    def describe(self, install: Install, requested: str) -> Iterator[Fact]:
        assert install.root is not None
        driver = driver_version()
        yield "CANN", f"{cann_version(install.root) or 'unknown version'} in {install.root}"
        yield "driver", f"{driver} in {driver_root()}" if driver else "unknown version"
        yield "NPU files", " ".join(map(str, npu_nodes())) or "none"
        yield from describe_tree(install)
