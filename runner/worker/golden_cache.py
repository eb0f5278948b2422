"""Slow goldens, kept between sweeps. Whatever goes wrong here costs only the time to compute one again.

An entry is PROBLEM/INPUTS.npz, named by two hashes. Inputs are hashed only if their problem has a folder.
It lists the files that its worker had loaded or read, and counts only while those are unchanged.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from runner.cases.tensors import TensorId
from runner.dtypes import parse_dtype
from runner.files import cache_root, file_version
from runner.loops import Array
from runner.tensors.convert import as_numeric, mask_of
from runner.tensors.torch_tensors import map_nested
from runner.worker.dependencies import Dependencies
from runner.worker.inputs import Arrays

SLOW_S = 1.0  # below this, hashing the inputs and reading the result would save little
_ENTRIES = f"{'[0-9a-f]' * 32}/*.npz"  # nothing else in the folder is ours to remove
# These differ between two shells or two jobs, and no golden depends on them.
_PASSING_VARIABLES = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOWID|STY|TERM|TMUX"
    r"|(TERM|TMUX|SSH|XDG|DBUS|VSCODE|SLURM|SUBMITIT|PYTEST|RUNNER|GITHUB|CI)_.*"
)


@cache
def cache_folder() -> Path:
    return cache_root() / "goldens"


@dataclass(frozen=True)
class GoldenCache:
    dependencies: Dependencies
    limit_bytes: int

    def folder_for(self, *problem: Any) -> Path:
        """`problem` is all that the golden is given or asked for, besides its inputs."""
        return cache_folder() / _hash([problem, _surroundings()])

    def find(self, folder: Path, inputs: Arrays) -> tuple[Arrays, float] | None:
        """The goldens, and the seconds that they took."""
        if self.dependencies.is_doubtful or not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir may raise)
            return None
        path = _entry(folder, inputs)
        with suppress(Exception), np.load(path) as stored:  # a damaged archive fails in many ways
            record = json.loads(stored["record"].tobytes())
            if self.dependencies.match(record["files"]):
                goldens = {
                    TensorId(*key): _unpacked(stored, number, dtype, shape)
                    for number, (key, dtype, shape) in enumerate(record["goldens"])
                }
                with suppress(OSError):
                    os.utime(path)
                return goldens, record["seconds"]
        return None

    def keep(self, folder: Path, inputs: Arrays, goldens: Arrays, seconds: float) -> None:
        size = sum(each.nbytes for each in goldens.values())
        if seconds < SLOW_S or size > self.limit_bytes or self.dependencies.is_doubtful:
            return
        with suppress(OSError, ValueError, MemoryError):
            arrays = _packed(goldens, {"files": self.dependencies.versions(), "seconds": seconds})
            folder.mkdir(parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(".npz", "unfinished-", folder)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    np.savez(file, **arrays)
                Path(name).replace(_entry(folder, inputs))
            finally:
                Path(name).unlink(missing_ok=True)
            self._trim()

    def _trim(self) -> None:
        """Removes the longest unused entries beyond the limit."""
        entries = sorted(
            ((path.stat(), path) for path in cache_folder().glob(_ENTRIES)),
            key=lambda each: each[0].st_mtime_ns,
        )
        excess = sum(status.st_size for status, _ in entries) - self.limit_bytes
        for status, path in entries:
            if excess > 0:
                excess -= status.st_size
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    path.parent.rmdir()


def _entry(folder: Path, inputs: Arrays) -> Path:
    return folder / f"{_hash(list(inputs.items()))}.npz"


def _packed(goldens: Arrays, record: Mapping[str, Any]) -> dict[str, Any]:
    """As bytes, since numpy's files cannot name the types of ml_dtypes."""
    arrays, described = {}, []
    for number, (key, golden) in enumerate(goldens.items()):
        values = as_numeric(golden, real=False)
        arrays[f"values{number}"] = _bytes_of(values)
        if (mask := mask_of(golden)) is not None:
            arrays[f"mask{number}"] = mask
        described.append([key, values.dtype.name, values.shape])
    return arrays | {"record": np.frombuffer(json.dumps({**record, "goldens": described}).encode(), np.uint8)}


def _unpacked(stored: Mapping[str, Array], number: int, dtype: str, shape: list[int]) -> Array:
    values = stored[f"values{number}"].view(parse_dtype(dtype).numpy).reshape(shape)
    return np.ma.array(values, mask=stored[f"mask{number}"]) if f"mask{number}" in stored else values


def _bytes_of(array: Array) -> Array:
    return array.ravel().view(np.uint8)


def _hash(value: Any) -> str:
    def stand_in(each: Any) -> Any:
        if isinstance(each, np.ndarray):
            return each.dtype.name, each.shape, hashlib.sha256(_bytes_of(each).data).hexdigest()
        return each

    return hashlib.sha256(repr(map_nested(stand_in, value)).encode()).hexdigest()[:32]


@cache
def _surroundings() -> str:
    """What was in this process before the watch began."""
    import ml_dtypes

    package = Path(__file__).parents[1]
    ours = [
        package / "worker" / f"{name}.py"
        for name in ("golden", "golden_cache", "inputs", "functions", "torch_calls")
    ] + [package / "tensors" / f"{name}.py" for name in ("convert", "torch_tensors")]
    variables = sorted(each for each in os.environ.items() if not _PASSING_VARIABLES.fullmatch(each[0]))
    versions = [
        sys.version,
        np.__version__,
        ml_dtypes.__version__,
        *(file_version(str(each)) for each in ours),
    ]
    return _hash([versions, variables, sys.prefix, Path.cwd()])
