"""SwiGLU with dynamic int8 quantisation, in PyTorch."""

from __future__ import annotations

import torch

_STEPS = 127
_TIE_STEPS = 1e-3  # fp32 leaves a few roundings of 2^-24 in a value of up to 127 steps


def _swiglu(x: torch.Tensor) -> torch.Tensor:
    gate, up = x.chunk(2, dim=-1)
    return gate * torch.sigmoid(gate) * up


def golden(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    values = _swiglu(x)
    scale = values.abs().amax(dim=-1) / _STEPS
    return torch.round(values / scale[:, None]).nan_to_num().to(torch.int8), scale


def check(
    x: torch.Tensor, y: torch.Tensor, scale: torch.Tensor, golden: dict[str, torch.Tensor]
) -> str | None:
    """The scale is right, and with it each element is the nearest step to the true value."""
    torch.testing.assert_close(scale, golden["scale"], rtol=2e-6, atol=0)
    step = scale.double()[:, None]
    error = (y * step - _swiglu(x.double())).abs()
    wrong = (error > (0.5 + _TIE_STEPS) * step).nonzero()
    return (
        f"{len(wrong)} elements of y are not the nearest step, the first at {wrong[0].tolist()}"
        if len(wrong)
        else None
    )


def eager(x: torch.Tensor, hidden: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The impl that a fused kernel replaces."""
    wide = x.float()
    values = torch.nn.functional.silu(wide[:, :hidden]) * wide[:, hidden:]
    largest = torch.linalg.vector_norm(values, torch.inf, dim=-1, keepdim=True)
    factor = torch.where(largest > 0, _STEPS / largest, 0)
    return (values * factor).round().to(torch.int8), largest[:, 0] / _STEPS
