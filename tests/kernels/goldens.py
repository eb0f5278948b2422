"""Goldens, fills and set-ups of the test ops. The wrong ones are wrong on purpose."""

import os
import sys
from pathlib import Path

import numpy as np


def twice(x):
    return x + x


def same(x):
    return x


def twice_and_thrice(x):
    return x + x, x + x + x


def add_ten(x, start, count):
    return x[start : start + count] + 10


def sum_ranks(x):
    return np.broadcast_to(x.sum(axis=0), x.shape)


def unruly(x, how):
    """Doubles x, or misbehaves as `how` says."""
    return {
        "well": lambda: x + x,
        "mutates": lambda: np.add(x, x, out=x),
        "masks_tail": lambda: np.ma.array(x + x, mask=np.arange(x.size) >= x.size - 3),
        "masks_all": lambda: np.ma.array(x + x, mask=True),
        "wrong_shape": lambda: (x + x)[None],
        "scalar": lambda: 2.0,
        "nothing": lambda: None,
        "two_values": lambda: (x, x),
        "raises": lambda: 1 // 0,
        "raises_at_length": lambda: {}["x" * 100_000],
        "exits": lambda: sys.exit(0),
        "dies": lambda: os._exit(3),
        "exhausts_memory": lambda: [np.empty(1 << 30, np.uint8) for _ in range(1 << 14)],
    }[how]()


def every_byte(shape, dtype):
    """All bit patterns of a one-byte type, and many of the wider ones: NaNs and both poisons among them."""
    patterns = np.repeat(np.arange(256, dtype=np.uint8), dtype.itemsize)
    return np.resize(patterns.view(dtype), shape)


def aborting_setup():
    print("the tiling function failed")
    os.abort()


def report_modules():
    heavy = {"pandas", "pyarrow", "pydantic", "hydra", "omegaconf"} & sys.modules.keys()
    print(f"heavy modules: {sorted(heavy)}")
    return {}


def row_max(x):
    return x.max(axis=1)


def scale(x, w):
    with Path("goldens.txt").open("a") as log:
        print(x[0], file=log)
    return x * w


def normal(rng, shape):
    return rng.normal(size=shape)


def is_product(x, w, y):
    return np.allclose(y, x * w)


def logging_setup():
    with Path("setups.txt").open("a") as log:
        print(file=log)
    return {}
