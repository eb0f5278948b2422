"""Manifold-constrained hyper-connections."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray


def post(x: NDArray[Any], h: NDArray[Any]) -> NDArray[Any]:
    """Each batch entry, scaled once for every stream."""
    batch, seq, dim = x.shape
    scaled: NDArray[Any] = x[:, None] * h[None, :, None, None]
    return scaled.reshape(batch * len(h), seq, dim)
