"""As they would stand in a PyTorch test."""

import torch
import torch.nn.functional as F


def randn(shape, dtype):
    return torch.randn(shape, dtype=dtype)


def linear(x, w):
    return F.linear(x, w.transpose(-1, -2))


def mixed(x, w, m, n, dtype):
    """Its own fp32 meets the widened inputs, in a product and in a write."""
    out = torch.zeros(m, n)
    out[torch.arange(m)] = x @ w.float()
    return out.to(dtype)


def by_autograd(x, w):
    weights = torch.ones(w.shape[1], x.shape[0], dtype=x.dtype, requires_grad=True)
    (gradient,) = torch.autograd.grad((weights @ x @ w).trace(), weights, create_graph=True)
    return gradient.T


def negated(x, w):
    return -x @ w


def close(out, golden):
    torch.testing.assert_close(out, golden["out"])


def transposing(x, w):
    return (w.transpose(-1, -2) @ x[None].transpose(-1, -2))[0].T


def upcasting(x, w):
    return x.float() @ w.float()


def broken(x, w):
    return x @ w[1:]


def bfloat16_from_numpy(x, w):
    return torch.from_numpy(x @ w).bfloat16()


def by_name(x, w):
    return {"out": x @ w}


def with_limit(x, w):
    return x @ w + (torch.finfo(x.dtype).eps < 1e-10)


FAULTS = []


def faulting(x, w, m):
    """As on a device, a fault lasts as long as its process."""
    FAULTS.extend([m] * (m == 1))
    assert not FAULTS, "the device has faulted"
    return x @ w
