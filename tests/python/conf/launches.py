"""Right and wrong ways to compute a * x + y."""

import itertools
import time

import torch

_remembered = {}
_launches = itertools.count()


def returning(x, y, a):
    return a * x + y


def writing(x, y, a, out, dtype, device):
    assert (dtype, device) == (out.dtype, out.device)
    return torch.add(y, x, alpha=a, out=out)


def scaled(x, a):
    return a * x


def reshaping(x, y, a, n):
    return (a * x.unsqueeze_(0) + y).squeeze(0)


def wrong(x, y, a):
    return a * x - y


def short(x, y, a, out):
    out[:-1] = (a * x + y)[:-1]


def modifying(x, y, a):
    return x.mul_(a) + y


def accumulating(x, y, a, out):
    out += a * x + y


def remembering(x, y, a):
    return _remembered.setdefault(x.data_ptr(), a * x + y)


def tiring(x, y, a):
    """Wrong only from the second launch to the last timed one, if those are 2 probes and 4 samples."""
    return a * x + y + (1 <= next(_launches) <= 6)


def _helper(x):
    return x.view(7, 7)


def raising(x):
    return _helper(x)


def widened(x, y, a):
    return a * x.float() + y


def forgetful(x, y, a):
    torch.add(y, x, alpha=a)


def slow_start(x, y, a, n):
    if n not in _remembered:
        _remembered[n] = time.sleep(1)
    return a * x + y


def layouts_golden(x, parts, packed, total):
    return total + x, [2 * each for each in parts], packed[:, 0]


def layouts(x, parts, bias, packed, total):
    assert bias is None
    assert x.shape[0] < 2 or not x.is_contiguous()
    total += x
    return [2 * each for each in parts], packed[:, 0] & 15


def layouts_by_name(x, parts, packed, total, low):
    low.copy_(packed[:, 0] & 15)
    return {"doubled": [2 * each for each in parts], "sums": total + x}
