"""A kind of op, and the arithmetic that its kernels are written in."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from runner.check.rules import Rule
from runner.dtypes import DTYPES, DType
from tests.check.plain import cast

F32 = np.float32
KINDS = {}


@dataclass(frozen=True)
class Kind:
    """`inputs` maps each name to a function of a generator. The golden and the kernel take them in order."""

    name: str
    inputs: dict[str, Callable]
    golden: Callable
    kernel: Callable
    honest: tuple[str, ...]
    faults: tuple[str, ...]
    rule: Rule = field(default_factory=Rule)


def kind(golden, inputs, faults, honest="", sums=False, rule=None):
    """`honest` and `faults` name the kernel's variants. Those that any kernel can have are added."""

    def register(kernel):
        right = ("plain", *["sequential"] * sums, *honest.split())
        wrong = (*faults.split(), "truncates", "short_inputs", "stale_tail", *["half_accumulator"] * sums)
        KINDS[kernel.__name__] = Kind(kernel.__name__, inputs, golden, kernel, right, wrong, rule or Rule())
        return kernel

    return register


def normal(*shape, mean=0.0, std=1.0):
    return lambda rng: rng.normal(mean, std, shape)


def uniform(*shape, low=-1.0, high=1.0):
    return lambda rng: rng.uniform(low, high, shape)


def integers(*shape, low=0, high, dtype=np.int32):
    return lambda rng: rng.integers(low, high, shape, dtype)


@dataclass(frozen=True)
class Core:
    """Computes in fp32. `core("name")` tells whether this is that variant."""

    dtype: DType
    variant: str

    def __call__(self, variant):
        return variant == self.variant

    def load(self, array):
        if array.dtype.kind in "iub":
            return array
        if self("short_inputs"):
            shorter = {"fp32": "fp16", "fp16": "bf16", "bf16": "fp8_e4m3"}[self.dtype.name]
            array = cast(array, DTYPES[shorter])
        return array.astype(F32)

    def stored(self, values, variant=None):
        """An intermediate that goes through memory in the case's dtype, always or in one variant."""
        return cast(values, self.dtype).astype(F32) if variant in (None, self.variant) else values

    def store(self, values):
        result = values.copy() if values.dtype.kind in "iub" else cast(values, self.dtype)
        if self("truncates") and values.dtype.kind == "f":
            bits = result.view(f"u{result.itemsize}")
            bits -= np.abs(result.astype(F32)) > np.abs(values)
        if self("stale_tail"):  # the last 32 bytes repeat those before
            flat, count = result.reshape(-1), min(32 // result.itemsize, result.size // 2)
            flat[-count:] = flat[-2 * count : -count]
        return result

    def _accumulate(self, terms):
        """In 16 bits only for `half_accumulator`, which adds tiles of 16 terms."""
        half = DTYPES["fp16" if self.dtype.name == "fp32" else self.dtype.name].numpy
        total = F32(0)
        for term in terms:
            total = (total + term).astype(half).astype(F32)
        return total

    def sum(self, values):
        """Along the last axis, which is kept."""
        if self("half_accumulator"):
            starts = range(0, values.shape[-1], 16)
            return self._accumulate(values[..., at : at + 16].sum(-1, keepdims=True) for at in starts)
        if self("sequential"):
            return values.cumsum(-1, F32)[..., -1:]
        return values.sum(-1, keepdims=True, dtype=F32)

    def mean(self, values):
        return self.sum(values) / F32(values.shape[-1])

    def matmul(self, a, b):
        k = a.shape[-1]
        if self("half_accumulator"):
            return self._accumulate(a[..., at : at + 16] @ b[..., at : at + 16, :] for at in range(0, k, 16))
        if self("drops_last_term"):
            return a[..., :-1] @ b[..., :-1, :]
        if not self("sequential"):
            return a @ b
        total = F32(0)
        for at in range(k):
            total = total + a[..., at, None] * b[..., None, at, :]
        return total
