"""The backend `cuda`: an NVIDIA GPU."""

from __future__ import annotations

from runner.backends.interface import Backend, Install, Runtime
from runner.backends.torch_device import TorchCuda


class Cuda(Backend):
    name = "cuda"
    core_names = ("multiprocessor",)
    torch_device = TorchCuda
    repair = "Run `make cuda`."

    def find(self, reason: str) -> Install:
        return Install(self.name, reason)

    def load(self, install: Install) -> Runtime:
        from runner.backends.cuda.runtime import CudaRuntime

        return CudaRuntime(install)
