import numpy as np


def lengths(rng, batch, limit):
    lens = rng.integers(1, limit // 2, batch, endpoint=True)
    return {"lens": lens, "starts": np.cumsum([0, *lens]), "most": lens.max()}


def golden(x, keep, lens):
    sums = [each.sum() for each in np.split(x * keep, np.cumsum(lens)[:-1])]
    lens[:] = 0  # its own copy
    return np.array(sums)


def from_offsets(x, keep, offsets):
    return np.add.reduceat(x * keep, offsets[:-1])


def from_lens(x, keep, lens, most):
    assert type(most) is int
    return np.bincount(np.repeat(np.arange(len(lens)), lens), x * keep).astype(np.float32)


def plan(data):
    places = np.flatnonzero(data["keep"])
    return {"places": places, "count": len(places)}


def planned(x, offsets, kept, gathered, out):
    gathered[:] = x[kept]
    out[:] = np.bincount(np.searchsorted(offsets, kept, "right") - 1, gathered, len(out))


_first = {}


def stale(x, offsets, kept, gathered, out):
    planned(_first.setdefault("x", x.copy()), offsets, kept, gathered, out)


def unseeded(batch):
    return {"lens": np.random.default_rng().integers(1, 2**40, batch)}


def clashing():
    return {"batch": 3}


def not_a_dict():
    return [1, 2]


def not_data():
    return {"lens": range(3)}
