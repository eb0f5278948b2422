"""HCCL communicators between the devices of one process."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from runner.backends.acl import api as acl_api
from runner.backends.acl.api import ffi
from runner.backends.interface import Communicator, Install
from runner.backends.library import address_of, load_library
from runner.errors import DeviceError, UnsupportedError


class Hccl:
    def __init__(self, install: Install, take_error_text: Callable[[], str]) -> None:
        path = install.runtime[0].with_name("libhccl.so")
        if not path.is_file():
            raise UnsupportedError("library", f"There is no {path}. Install CANN's HCCL package.")
        self.library = load_library(path, shared=True)
        self._api = self.library.bind(acl_api.declare(acl_api.HCCL))
        self._take_error_text = take_error_text

    def call(self, stage: str, name: str, *arguments: Any) -> None:
        if code := getattr(self._api, name)(*arguments):
            meaning = self._api.HcclGetErrorString(code)
            words = [f"{name} failed with {code}", os.fsdecode(ffi.string(meaning)) if meaning else ""]
            raise DeviceError(stage, ": ".join(filter(None, [*words, self._take_error_text()])), code)

    def connect(self, device_ids: Sequence[int]) -> list[Communicator]:
        handles = ffi.new("HcclComm[]", len(device_ids))
        self.call("init", "HcclCommInitAll", len(device_ids), list(device_ids), handles)
        return [_HcclCommunicator(self, address_of(handle)) for handle in handles]


class _HcclCommunicator(Communicator):
    def __init__(self, hccl: Hccl, handle: int) -> None:
        self._hccl = hccl
        self.handle = handle

    def queue_barrier(self, stream: int) -> None:
        self._hccl.call("launch", "HcclBarrier", ffi.cast("void*", self.handle), ffi.cast("void*", stream))

    def close(self) -> None:
        self._hccl.call("cleanup", "HcclCommDestroy", ffi.cast("void*", self.handle))
