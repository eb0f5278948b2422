"""Stands in for torch_npu over hostacl: its stream, its two private constructors, and its task queue."""

import ctypes
import os
from types import SimpleNamespace

import torch

QUEUE_SETTING = os.environ.get("TASK_QUEUE_ENABLE")
queued = []  # calls that the stream has not been given yet
state = SimpleNamespace(device=None, stream=None)


class Stream:
    def __init__(self, device):
        self._handle = ctypes.c_void_p()
        assert ctypes.CDLL("libascendcl.so").aclrtCreateStream(ctypes.byref(self._handle)) == 0

    @property
    def npu_stream(self):
        while queued:
            queued.pop(0)()
        return self._handle.value


def _storage(address, device, size):
    assert device == torch.device("npu", state.device)
    return (ctypes.c_uint8 * size).from_address(address)


def _tensor(layout, storage):
    flat = torch.frombuffer(storage, dtype=layout["dtype"])
    return flat.as_strided(layout["size"], layout["stride"], layout["storage_offset"])


torch.utils.rename_privateuse1_backend("npu")
torch.npu = SimpleNamespace(
    Stream=Stream,
    set_device=lambda index: setattr(state, "device", index),
    set_stream=lambda stream: setattr(state, "stream", stream),
)
_C = SimpleNamespace(
    _construct_storage_from_data_pointer=_storage, _construct_NPU_Tensor_From_Storage_And_Metadata=_tensor
)
