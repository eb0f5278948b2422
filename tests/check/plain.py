"""The check in plain numpy, with full-size temporaries, to test the native pass against."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np


def round_once(values, dtype):
    """fp64 values rounded to nearest even in a float dtype, still as fp64."""
    info = ml_dtypes.finfo(dtype.numpy)
    with np.errstate(all="ignore"):
        exponent = np.maximum(np.frexp(values)[1] - 1, info.minexp) - info.nmant
        rounded = np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent)
    overflow = np.nan if dtype.name == "fp8_e4m3" else np.copysign(np.inf, values)
    return np.where(np.abs(rounded) > float(info.max), overflow, rounded)


def cast(values, dtype):
    return np.asarray(round_once(np.asarray(values, np.float64), dtype)).astype(dtype.numpy)


@dataclass
class Plain:
    """Flat arrays over the elements that are judged."""

    positions: np.ndarray
    error: np.ndarray
    relative: np.ndarray
    wrong: np.ndarray
    score: np.ndarray


def compare(got, golden, dtype, tolerance):
    """`tolerance` maps |golden| to the allowed error, and is None for an exact check."""
    positions = np.flatnonzero(~np.ma.getmaskarray(golden))
    with np.errstate(all="ignore"):
        actual = got.astype(np.float64).reshape(-1)[positions]
        wanted = np.ma.getdata(golden).astype(np.float64).reshape(-1)[positions]
        rounded = round_once(wanted, dtype)
        finite = np.isfinite(actual) & np.isfinite(wanted)
        equal = (actual == rounded) | (np.isnan(actual) & np.isnan(rounded))
        error = np.where(finite, np.abs(actual - wanted), np.where(equal, 0, np.inf))
        relative = np.where(finite, error / (np.abs(wanted) + 1e-7), error)
        if tolerance is None:
            return Plain(positions, error, relative, ~equal, error)
        allowed = tolerance(np.abs(wanted))
        score = np.where(finite & (error > 0), error / allowed, error)
        return Plain(positions, error, relative, np.where(finite, error > allowed, ~equal), score)
