"""How tensors lie in device memory: plain (nd), FRACTAL_NZ (nz), strided views and packed int4."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from runner.dtypes import DType
from runner.errors import nearest
from runner.loops import Array

# These lie as nd does. They tell an op which axis is which, with a letter for each.
_NAMED_AXES = ("ncl", "nchw", "nhwc", "ncdhw")
FORMATS = ("nd", "nz", *_NAMED_AXES)

# An NZ fractal is 16 rows of 32 bytes.
_FRACTAL_ROWS = 16
_FRACTAL_ROW_BITS = 256


def checked_shape(shape: Sequence[int]) -> tuple[int, ...]:
    for size in shape:
        if not (isinstance(size, int | Integral) and size >= 0):
            raise ValueError(f"The shape {list(shape)} must hold whole numbers of 0 or more.")
    return tuple(map(int, shape))


def storage_shape(shape: Sequence[int], dtype: DType, format: str) -> tuple[int, ...]:
    """NZ stores (..., rows, columns) as (..., column blocks, row blocks, 16, columns per block)."""
    if format not in FORMATS:
        raise ValueError(f"{format!r} is not a format. {nearest(format, FORMATS)}")
    if format in _NAMED_AXES and len(shape) != len(format):
        raise ValueError(
            f"The {format} format needs {len(format)} axes, but the shape is {list(shape)}. "
            f"Write it as [{', '.join(format)}], or use nd."
        )
    if format != "nz":
        return checked_shape(shape)
    if len(shape) < 2:
        raise ValueError(f"The nz format needs two axes or more, but the shape is {list(shape)}.")
    *batch, rows, columns = checked_shape(shape)
    width = _FRACTAL_ROW_BITS // dtype.bits
    return (*batch, -(-columns // width), -(-rows // _FRACTAL_ROWS), _FRACTAL_ROWS, width)


def view_format(owner_format: str, shape: Sequence[int]) -> str:
    """What a view takes over from the tensor that it is `of`. Names of axes fit one rank only."""
    return "nd" if owner_format in _NAMED_AXES and len(shape) != len(owner_format) else owner_format


def storage_bytes(shape: Sequence[int], dtype: DType, format: str) -> int:
    return dtype.nbytes(math.prod(storage_shape(shape, dtype, format)))


def contiguous_strides(shape: Sequence[int]) -> tuple[int, ...]:
    """C-order strides in elements. An empty axis counts as 1, so no stride is 0."""
    return tuple(math.prod(max(size, 1) for size in shape[axis + 1 :]) for axis in range(len(shape)))


def view_extent(shape: Sequence[int], strides: Sequence[int], offset: int) -> int:
    """How many elements the storage under a view must have."""
    if len(strides) != len(shape):
        raise ValueError(f"The shape {list(shape)} needs {len(shape)} strides, not {list(strides)}.")
    if not all(isinstance(each, int | Integral) for each in (*strides, offset)):
        raise ValueError(f"The strides {list(strides)} and the offset {offset} must be whole numbers.")
    if offset < 0:
        raise ValueError(f"The offset must not be negative, but is {offset}.")
    if 0 in checked_shape(shape):
        return 0
    reaches = [(int(size) - 1) * int(stride) for size, stride in zip(shape, strides, strict=True)]
    lowest = offset + sum(reach for reach in reaches if reach < 0)
    if lowest < 0:
        raise ValueError(
            f"The strides {list(strides)} reach {-lowest} elements before the storage. Raise the offset."
        )
    return int(offset) + sum(reach for reach in reaches if reach > 0) + 1


def pack(array: Array, dtype: DType, format: str) -> Array:
    """The bytes that the device holds. They share memory with a contiguous nd array, except for int4."""
    if array.dtype != dtype.numpy:
        raise ValueError(f"An array of {array.dtype} cannot be stored as {dtype.name}.")
    stored = storage_shape(array.shape, dtype, format)
    if format == "nz":
        fractals = np.zeros(stored, array.dtype)
        for tiled, plain in _matching_parts(fractals, array):
            tiled[...] = plain
        array = fractals
    raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return _pack_nibbles(raw) if dtype.bits == 4 else raw


def unpack(
    raw: Array,
    shape: Sequence[int],
    dtype: DType,
    format: str = "nd",
    strides: Sequence[int] | None = None,
    offset: int = 0,
) -> Array:
    """The tensor in contiguous device bytes; a view of them for nd, except for int4."""
    stored = storage_shape(shape, dtype, format)
    if format == "nz" and strides is not None:
        raise ValueError("A tensor in the nz format cannot have strides.")
    steps = contiguous_strides(stored) if strides is None else strides
    extent = view_extent(stored, steps, offset)
    if dtype.nbytes(extent) > raw.nbytes:
        raise ValueError(
            f"A {dtype.name} tensor of shape {list(shape)} with strides {list(steps)} and offset {offset} "
            f"needs {dtype.nbytes(extent)} bytes, but its storage has {raw.nbytes}."
        )
    if extent == 0:
        return np.empty(shape, dtype.numpy)
    if dtype.bits == 4:
        raw = _unpack_nibbles(raw[: dtype.nbytes(extent)])
    element = dtype.numpy
    size = element.itemsize
    view: Array = np.ndarray(stored, element, raw, offset * size, [step * size for step in steps])
    if format != "nz":
        return view
    array = np.empty(shape, element)
    for tiled, plain in _matching_parts(view, array):
        plain[...] = tiled
    return array


def _matching_parts(fractals: Array, array: Array) -> list[tuple[Array, Array]]:
    """Views of the same elements in NZ and plain order: the whole column blocks, then the ragged one."""
    *batch, blocks, row_blocks, _, width = fractals.shape
    rows, columns = array.shape[-2:]
    whole, rest = divmod(columns, width)
    # numpy copies its own types faster than those of ml_dtypes
    word = array.dtype if array.dtype.kind == "c" else f"u{array.itemsize}"
    strips = fractals.view(word).reshape(*batch, blocks, row_blocks * _FRACTAL_ROWS, width)
    tiled = strips[..., :rows, :].swapaxes(-3, -2)
    plain = array.view(word)
    parts = [(tiled[..., :whole, :], plain[..., : whole * width].reshape(*batch, rows, whole, width))]
    if rest:
        parts.append((tiled[..., whole, :rest], plain[..., whole * width :]))
    return parts


def _pack_nibbles(values: Array) -> Array:
    packed: Array = values[0::2] & np.uint8(0x0F)
    packed[: values.size // 2] |= values[1::2] << np.uint8(4)
    return packed


def _unpack_nibbles(packed: Array) -> Array:
    values = np.empty(2 * packed.size, np.uint8)
    np.bitwise_and(packed, 0x0F, out=values[0::2])
    np.right_shift(packed, 4, out=values[1::2])
    return values
