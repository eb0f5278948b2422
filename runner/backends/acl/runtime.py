"""The Runtime over ACL. CANN and hostacl both run through this code."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from runner.backends.acl.aclnn import Aclnn
from runner.backends.acl.calls import AclCalls
from runner.backends.acl.device import AclDevice
from runner.backends.acl.hccl import Hccl
from runner.backends.interface import Communicator, Device, Install, Runtime
from runner.backends.library import Symbol
from runner.errors import CaseError


class AclRuntime(Runtime):
    def __init__(self, install: Install) -> None:
        self.install = install
        self._calls = AclCalls(install)
        if install.traces_kernels:
            _ = self._calls.mspti  # it subscribes

    def device_count(self) -> int:
        return self._calls.device_count()

    def open(self, device_id: int) -> Device:
        return AclDevice(self._calls, device_id)

    def find(self, name: str) -> Symbol:
        libraries = [self._hccl.library] if name.startswith("Hccl") else self._calls.libraries
        for library in libraries:
            if symbol := library.find(name):
                return symbol
        raise CaseError("symbol", f"{libraries[0].path} has no {name}. Name its file in `library`.")

    def aclnn(self) -> Aclnn:
        return self._aclnn

    @cached_property
    def _aclnn(self) -> Aclnn:
        return Aclnn(self.install, self._calls.error, self._calls.take_error_text)

    @cached_property
    def _hccl(self) -> Hccl:
        return Hccl(self.install, self._calls.take_error_text)

    def connect(self, device_ids: Sequence[int]) -> Sequence[Communicator]:
        return self._hccl.connect(device_ids)

    def close(self) -> None:
        self._calls.call("cleanup", "aclFinalize")
