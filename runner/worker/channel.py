"""Messages between two of the runner's processes. They may hold open files, and arrays of any size."""

from __future__ import annotations

import io
import os
import pickle
import socket
import struct
from typing import Any

_LENGTH = struct.Struct("Q")
_MOST_FILES = 8


class _Pickler(pickle.Pickler):
    """Leaves out arrays, which would be copied twice more, and files, which only the kernel can pass."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.arrays: list[Any] = []
        self.files: list[int] = []

    def persistent_id(self, value: Any) -> Any:
        kind = type(value)
        if kind is socket.socket or kind is io.FileIO:
            self.files.append(value.fileno())
            return kind.__name__
        if kind.__name__ == "ndarray":  # by name, as the runner's own process starts without numpy
            self.arrays.append(value)
            return value.shape, value.dtype
        return None


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytearray, files: list[int], channel: Channel) -> None:
        super().__init__(io.BytesIO(pickled))
        self._files = files
        self._channel = channel

    def persistent_load(self, identity: Any) -> Any:
        if isinstance(identity, str):
            file = self._files.pop(0)
            os.set_inheritable(file, False)
            return socket.socket(fileno=file) if identity == "socket" else io.FileIO(file, "r+")
        import numpy as np

        array = np.empty(*identity)
        self._channel.fill(array.reshape(-1).view("u1"))
        return array


class Channel:
    """Raises EOFError or OSError once the other end is gone."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end

    def send(self, message: object) -> None:
        file = io.BytesIO()
        pickler = _Pickler(file)
        pickler.dump(message)
        data = _LENGTH.pack(file.tell()) + file.getvalue()
        sent = socket.send_fds(self.socket, [data], pickler.files) if pickler.files else 0
        if sent < len(data):
            self.socket.sendall(data[sent:])
        for array in pickler.arrays:
            if array.size:
                self.socket.sendall(array.ravel().view("u1"))

    def receive(self) -> Any:
        length, files, _, _ = socket.recv_fds(self.socket, _LENGTH.size, _MOST_FILES)
        if not length:
            raise EOFError
        pickled = bytearray(_LENGTH.unpack(length)[0])
        self.fill(pickled)
        return _Unpickler(pickled, files, self).load()

    def fill(self, buffer: Any) -> None:
        left = memoryview(buffer)
        while left:
            count = self.socket.recv_into(left, flags=socket.MSG_WAITALL)
            if not count:
                raise EOFError
            left = left[count:]
