import numpy as np


def ramp(rng, shape):
    return np.arange(shape[0]) / 8 + rng.random(shape)


def scale(x, bias, factor):
    return x * factor + (0 if bias is None else bias)


def tiling(lib, n, factor):
    memory = lib.new("Tiling*")
    lib.make_tiling(memory, n, factor)
    return {"tiling_bytes": lib.to_bytes(memory)}


def add(whole, other):
    return whole + other
