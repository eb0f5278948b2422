"""Tensors in files: .npy and raw .bin for reading, and folders of .npy that reload bit for bit.

numpy cannot name bf16, fp8 or int4 in a header, so those are saved as records of one unsigned field that
is called after the type. Plain numpy opens them: `np.load(path)["bfloat16"].view(ml_dtypes.bfloat16)`.
A mask lies beside its tensor, in `<name>.@mask.npy`.
"""

from __future__ import annotations

import json
import math
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from runner import loops
from runner.dtypes import DTYPES, DType, find_dtype
from runner.loops import Array
from runner.tensors.convert import as_numeric, mask_of, narrow
from runner.tensors.layout import checked_shape, unpack

MANIFEST = "manifest.json"
_MASK_SUFFIX = ".@mask.npy"  # no saved name holds an @, so a tensor may be called "mask"
_NPY_MAGIC = b"\x93NUMPY"


def read_tensor(path: str | Path, shape: Sequence[int], dtype: DType) -> Array:
    with _naming(path):
        return narrow(_read(Path(path), checked_shape(shape), dtype, golden=False), dtype)


def read_golden(path: str | Path, shape: Sequence[int], dtype: DType) -> Array:
    """The stored values in the file's own type, masked if a mask was saved beside them."""
    with _naming(path):
        return _with_mask(_read(Path(path), checked_shape(shape), dtype, golden=True), Path(path))


def check_tensor_file(path: str | Path, shape: Sequence[int], dtype: DType, golden: bool) -> None:
    """Refuses what reading would refuse, but for the values: only the header and the size are looked at."""
    with _naming(path):
        if _is_npy(Path(path)):
            _map_fitting(Path(path), checked_shape(shape), dtype)
        else:
            _raw_dtype(Path(path), checked_shape(shape), dtype, golden)


def save_tensors(folder: str | Path, tensors: Mapping[str, Array]) -> None:
    """Writes `<name>.npy` for each tensor, and the manifest. A full disk raises OSError, and none is left."""
    folder = Path(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as draft:
        _write_tensors(Path(draft), tensors)
        folder.mkdir(exist_ok=True)
        for stale in folder.glob(f"*{_MASK_SUFFIX}"):
            stale.unlink()
        for path in Path(draft).iterdir():
            path.replace(folder / path.name)


def _write_tensors(folder: Path, tensors: Mapping[str, Array]) -> None:
    manifest: dict[str, dict[str, Any]] = {}
    for name, tensor in tensors.items():
        path = _free_path(folder, name, [entry["file"] for entry in manifest.values()])
        values = as_numeric(tensor, real=False)
        np.save(path, _portable(values), allow_pickle=False)
        if (mask := mask_of(tensor)) is not None:
            np.save(path.with_suffix(_MASK_SUFFIX), mask)
        manifest[name] = {"file": path.name, "dtype": values.dtype.name, "shape": values.shape}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def load_tensors(folder: str | Path) -> dict[str, Array]:
    listing = Path(folder) / MANIFEST
    with _naming(listing):
        try:
            files = {
                name: Path(entry["file"]).name for name, entry in json.loads(listing.read_bytes()).items()
            }
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError("It is not a list of saved tensors. Dump the case again.") from None
    tensors = {}
    for name, file in files.items():
        with _naming(path := listing.with_name(file)):
            tensors[name] = _with_mask(np.array(_map_npy(path), order="C"), path)
    return tensors


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror or error}.") from None
    except ValueError as error:
        raise ValueError(f"Cannot use {path}. {error}") from None


def _read(path: Path, shape: tuple[int, ...], dtype: DType, golden: bool) -> Array:
    if _is_npy(path):
        return as_numeric(np.array(_map_fitting(path, shape, dtype), order="C"), real=False).reshape(shape)
    stored = _raw_dtype(path, shape, dtype, golden)
    return unpack(np.fromfile(path, np.uint8), shape, stored)


def _is_npy(path: Path) -> bool:
    if path.suffix.lower() not in (".npy", ".bin"):
        raise ValueError("A tensor file must end in .npy (from numpy.save) or .bin (raw elements).")
    with path.open("rb") as file:
        has_header = file.read(len(_NPY_MAGIC)) == _NPY_MAGIC
    if path.suffix.lower() == ".npy" and not has_header:
        raise ValueError("It has no .npy header. Write it with numpy.save, or name raw data .bin.")
    return has_header


def _raw_dtype(path: Path, shape: tuple[int, ...], dtype: DType, golden: bool) -> DType:
    choices = [dtype]
    if golden and dtype.kind == "float":
        choices += [wider for wider in (DTYPES["fp32"], DTYPES["fp64"]) if wider.bits > dtype.bits]
    size, count = path.stat().st_size, math.prod(shape)
    for choice in choices:
        if choice.nbytes(count) == size:
            return choice
    sizes = " or ".join(f"{choice.nbytes(count)} in {choice.name}" for choice in choices)
    raise ValueError(f"It has {size} bytes, but the shape {list(shape)} takes {sizes}.")


def _map_npy(path: Path) -> Array:
    """The file mapped into memory, which reads nothing but its header."""
    try:
        array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError, SyntaxError, TokenError, OverflowError) as error:
        raise ValueError(
            f"It is cut short, damaged or holds Python objects ({error}). Save an array of numbers again."
        ) from None
    names = array.dtype.names or ()
    named = find_dtype(names[0]) if len(names) == 1 else None
    return array.view(named.numpy) if named and named.numpy.itemsize == array.itemsize else array


def _map_fitting(path: Path, shape: tuple[int, ...], dtype: DType) -> Array:
    array = _map_npy(path)
    flat = array.ndim <= 1 and array.size == math.prod(shape)
    if array.shape != shape and not flat:
        raise ValueError(f"It holds the shape {list(array.shape)}, but the tensor's is {list(shape)}.")
    # numpy.save writes the types of ml_dtypes as bare bytes, which only the tensor's dtype can explain.
    if array.dtype == np.dtype(f"V{dtype.numpy.itemsize}") and _is_extension(dtype.numpy):
        return array.view(dtype.numpy)
    is_real = array.dtype.kind != "c" and (array.dtype.kind in "iufb" or loops.dtype_of(array.dtype))
    if not is_real and (array.dtype.kind, dtype.kind) != ("c", "complex"):
        raise ValueError(f"It holds elements of type {array.dtype}, which cannot be read as {dtype.name}.")
    return array


def _is_extension(element: np.dtype[Any]) -> bool:
    return element.type.__module__ != "numpy"


def _portable(array: Array) -> Array:
    return array.view([(array.dtype.name, f"u{array.itemsize}")]) if _is_extension(array.dtype) else array


def _with_mask(values: Array, path: Path) -> Array:
    mask_path = path.with_suffix(_MASK_SUFFIX)
    if not mask_path.is_file():
        return values
    mask = _map_npy(mask_path)
    if mask.dtype != bool or mask.size != values.size:
        raise ValueError(f"{mask_path.name} beside it must hold one bool for each element.")
    return np.ma.MaskedArray(values, np.array(mask).reshape(values.shape))


def _free_path(folder: Path, name: str, taken: Sequence[str]) -> Path:
    """A file name inside the folder that no other tensor has."""
    stem = re.sub(r"[^\w.\[\]-]", "_", name)
    while not stem or f"{stem}.npy" in taken:
        stem += "_"
    return folder / f"{stem}.npy"
