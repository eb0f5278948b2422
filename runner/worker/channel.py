"""Messages between two of the runner's processes. They may hold open files, and arrays of any size."""

from __future__ import annotations

import copyreg
import io
import os
import pickle
import socket
import struct
import sys
from collections.abc import Callable
from functools import lru_cache
from pathlib import PosixPath
from typing import Any

_HEADER = struct.Struct("QQ")  # the pickle's length, and how many arrays follow it
_MOST_FILES = 8
_SMALL_BYTES = 1 << 16  # a larger array travels outside the pickle, where it would be copied twice more
_arrived: list[int] = []  # the files of the message that is being read


def _socket() -> socket.socket:
    return socket.socket(fileno=_arrived.pop(0))


def _file() -> io.FileIO:
    return io.FileIO(_arrived.pop(0), "r+")


@lru_cache(maxsize=256)
def _path(text: str) -> PosixPath:
    """Most messages repeat the paths of the last."""
    return PosixPath(text)


def _array(data: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    import numpy as np

    return np.ndarray(shape, dtype, data)


def _reduce_array(array: Any) -> tuple[Any, ...]:
    """As bytes, since the types of ml_dtypes cannot lend their memory."""
    data = array.ravel().view("u1")
    return _array, (
        pickle.PickleBuffer(data if data.flags.writeable else data.copy()),
        array.shape,
        array.dtype,
    )


class Channel:
    """Raises EOFError or OSError once the other end is gone."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end

    def send(self, message: object) -> None:
        files: list[int] = []
        arrays: list[memoryview] = []

        def reduce_file(file: socket.socket | io.FileIO) -> tuple[Any, ...]:
            files.append(file.fileno())
            return _socket if isinstance(file, socket.socket) else _file, ()

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if (data := buffer.raw()).nbytes > _SMALL_BYTES:
                arrays.append(data)
            return data.nbytes <= _SMALL_BYTES

        reducers: dict[type, Callable[[Any], Any]] = dict(copyreg.dispatch_table)
        reducers[socket.socket] = reducers[io.FileIO] = reduce_file
        reducers[PosixPath] = lambda path: (_path, (str(path),))
        if ndarray := getattr(sys.modules.get("numpy"), "ndarray", None):  # the runner starts without numpy
            reducers[ndarray] = _reduce_array
        pickler = pickle.Pickler(
            pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL, buffer_callback=stays_inside
        )
        pickler.dispatch_table = reducers
        pickler.dump(message)
        sizes = struct.pack(f"{len(arrays)}Q", *map(len, arrays))
        data = _HEADER.pack(pickled.tell(), len(arrays)) + pickled.getvalue() + sizes
        sent = socket.send_fds(self.socket, [data], files) if files else 0
        for part in (memoryview(data)[sent:], *arrays):
            if part:
                self.socket.sendall(part)

    def receive(self) -> Any:
        header, files, _, _ = socket.recv_fds(self.socket, _HEADER.size, _MOST_FILES)
        if not header:
            raise EOFError
        for file in files:
            os.set_inheritable(file, False)
        length, count = _HEADER.unpack(header)
        self._fill(data := bytearray(length + 8 * count))
        arrays = []
        for size in struct.unpack_from(f"{count}Q", data, length):
            import numpy as np

            arrays.append(np.empty(size, np.uint8))
            self._fill(arrays[-1])
        _arrived[:] = files
        return pickle.loads(data, buffers=arrays)

    def _fill(self, buffer: Any) -> None:
        left = memoryview(buffer)
        while left:
            count = self.socket.recv_into(left, flags=socket.MSG_WAITALL)
            if not count:
                raise EOFError
            left = left[count:]
