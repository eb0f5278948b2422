import numpy as np


def axpy(x, y, a):
    return a * x + y


def overrunning(x, y, a, out, n):
    np.lib.stride_tricks.as_strided(out, [n + 1])[:] = np.append(a * x + y, 0)
