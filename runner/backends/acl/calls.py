"""ACL's runtime library, initialised, and the one place where its statuses become errors."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

from runner.backends.acl import api as acl_api
from runner.backends.acl import codes as acl_codes
from runner.backends.acl.api import ffi
from runner.backends.activity import KernelTrace
from runner.backends.interface import Install
from runner.backends.library import load_library
from runner.errors import BackendError, DeviceError


class AclCalls:
    def __init__(self, install: Install) -> None:
        self.install = install
        self.libraries = [load_library(path, shared=True) for path in install.runtime]
        library = self.libraries[0]
        if missing := [name for name in acl_api.REQUIRED if library.find(name) is None]:
            raise BackendError(f"{library.path} lacks {', '.join(missing)}. Install CANN 8.1 or later.")
        declared: Any = acl_api.declare(acl_api.RUNTIME + acl_api.OPTIONAL)
        # A profiler replaces ACL's functions by preloading its own, which only the global scope finds.
        self.api = declared.dlopen(None) if os.environ.get("LD_PRELOAD") else library.bind(declared)
        code = self.api.aclInit(ffi.NULL)
        if code == acl_codes.STUB_LIBRARY:
            raise BackendError(
                f"{library.path} is a link-time stub ({code} {acl_codes.NAMES[code]}). Install the "
                "CANN toolkit and the driver, and keep devlib and stub folders out of LD_LIBRARY_PATH."
            )
        if code == acl_codes.REPEAT_INITIALIZE:
            self.take_error_text()
        else:
            self.check("init", "aclInit", code)

    def error(self, stage: str, call: str, code: int) -> DeviceError:
        failure = f"{call} failed with {code} {acl_codes.NAMES.get(code, '')}".rstrip()
        message = ": ".join(filter(None, [failure, self.take_error_text()]))
        if acl_codes.lacks_kernels(message):
            message += f"\nCANN has no kernels of this op for this chip. {acl_codes.INSTALL_OPERATORS}"
        elif code in acl_codes.NEXT_STEPS and not self.install.is_host:
            message += f"\n{acl_codes.NEXT_STEPS[code]}"
        return DeviceError(stage, message, code)

    def take_error_text(self) -> str:
        """Reading clears the text, so that it cannot be blamed on a later call."""
        text = self.api.aclGetRecentErrMsg()
        return os.fsencode(ffi.string(text)).decode(errors="replace").strip() if text else ""

    def check(self, stage: str, call: str, code: int) -> None:
        if code:
            raise self.error(stage, call, code)

    def call(self, stage: str, name: str, *arguments: Any) -> None:
        self.check(stage, name, getattr(self.api, name)(*arguments))

    def try_call(self, stage: str, name: str, *arguments: Any) -> bool:
        """False if this release or this chip lacks the function."""
        if not hasattr(self.api, name):
            return False
        code = getattr(self.api, name)(*arguments)
        if code in acl_codes.NOT_SUPPORTED:
            self.take_error_text()
            return False
        self.check(stage, name, code)
        return True

    @cached_property
    def mspti(self) -> KernelTrace:
        from runner.backends.acl.mspti import Mspti

        return Mspti(self.install)

    def device_count(self) -> int:
        count = ffi.new("uint32_t*")
        self.call("init", "aclrtGetDeviceCount", count)
        return int(count[0])
