"""The maths of the table's ops, in fp64."""

import math

import numpy as np

erf = np.vectorize(math.erf, otypes=[float])


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def logsumexp(x):
    return np.logaddexp.reduce(x, -1)


def log_softmax(x):
    return x - logsumexp(x)[..., None]


def cross_entropy(x, labels):
    return logsumexp(x) - x[np.arange(len(x)), labels]


def softmax_backward(x, dy):
    y = softmax(x)
    return y * (dy - (dy * y).sum(-1, keepdims=True))


def rms_norm(x, gamma):
    return x / np.sqrt(np.mean(x**2, -1, keepdims=True) + 1e-5) * gamma


def add_rms_norm(x, residual, gamma):
    return rms_norm(x + residual, gamma), x + residual


def layer_norm(x, gamma, beta):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gamma + beta


def group_norm(x, gamma):
    return layer_norm(x.reshape(len(x), 8, -1), 1, 0).reshape(x.shape) * gamma[:, None]


def layer_norm_backward(x, dy):
    unit = layer_norm(x, 1, 0)
    along = dy.mean(-1, keepdims=True) + unit * (dy * unit).mean(-1, keepdims=True)
    return (dy - along) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def silu(x):
    return x / (1 + np.exp(-x))


def gelu(x):
    return x * (1 + erf(x / math.sqrt(2))) / 2


def swiglu(x, w):
    gate, up = np.split(x @ w, 2, -1)
    return silu(gate) * up


def attention(q, k, v, causal=False):
    scores = q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1])
    if causal:
        scores = np.where(np.tri(scores.shape[-1], dtype=bool), scores, -np.inf)
    return softmax(scores) @ v


def rope(x, angle):
    half = x.shape[-1] // 2
    turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angle)
    return np.concatenate([turned.real, turned.imag], -1)


def conv1d(x, w):
    return np.einsum("ctk,ock->ot", np.lib.stride_tricks.sliding_window_view(x, w.shape[-1], -1), w)


def quantise_rows(x):
    scale = np.abs(x).max(-1, keepdims=True) / 127
    return np.rint(x / scale).astype(np.int8), scale[:, 0]


def quantise_static(x):
    return np.clip(np.rint(x * 40) + 3, -128, 127).astype(np.int8)


def snap(x):
    return np.rint(x * 16) / 16


def top_k_gates(x):
    return softmax(np.sort(x, -1)[:, :-9:-1])


def scatter_add(rows, index):
    return (index == np.arange(32)[:, None]) @ rows


def adam(p, grad, m, v):
    m, v = 0.9 * m + 0.1 * grad, 0.99 * v + 0.01 * grad**2
    return p - 0.1 * m / (np.sqrt(v) + 1e-8), m, v
