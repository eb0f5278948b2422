"""A kind of op, and the arithmetic that its kernels are written in."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from runner.check.rules import Rule
from runner.dtypes import DTYPES, DType
from tests.check.plain import cast

F32 = np.float32
KINDS = {}
_ACCUMULATORS = ("half_accumulator", "half_tile_sums")  # in 16 bits: term by term, or 16 terms at a time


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


def kind(golden, inputs, faults, honest="", sums=False, stepwise=True, rule=None):
    """`honest` and `faults` name the kernel's variants. Those that any kernel can have are added."""

    def register(kernel):
        right = ("plain", *["sequential"] * sums, *["stepwise"] * stepwise, *honest.split())
        wrong = (*faults.split(), "truncates", "short_inputs", "stale_tail", *_ACCUMULATORS * sums)
        KINDS[kernel.__name__] = Kind(kernel.__name__, inputs, golden, kernel, right, wrong, rule or Rule())
        return kernel

    return register


def normal(*shape, mean=0.0, std=1.0):
    return lambda rng: rng.normal(mean, std, shape)


def uniform(*shape, low=-1.0, high=1.0):
    return lambda rng: rng.uniform(low, high, shape)


def integers(*shape, low=0, high, dtype=np.int32):
    return lambda rng: rng.integers(low, high, shape, dtype)


class Stepwise(np.ndarray):
    """Rounds each operation's result to `step_type`, as a chain of vector instructions in it does."""

    step_type = None

    def __array_ufunc__(self, ufunc, method, *operands, **options):
        plain = [np.asarray(each) if isinstance(each, Stepwise) else each for each in operands]
        result = getattr(ufunc, method)(*plain, **options)
        if getattr(result, "dtype", None) != F32:
            return result
        return np.asarray(result).astype(self.step_type).astype(F32).view(type(self))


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
        if self("stepwise"):
            return array.astype(F32).view(type("Steps", (Stepwise,), {"step_type": self.dtype.numpy}))
        return array.astype(F32)

    def stored(self, values, variant=None):
        """An intermediate that goes through memory in the case's dtype, always or in one variant."""
        return cast(values, self.dtype).astype(F32) if variant in (None, self.variant) else values

    def store(self, values):
        values = np.asarray(values)
        result = values.copy() if values.dtype.kind in "iub" else cast(values, self.dtype)
        if self("truncates") and values.dtype.kind == "f":
            bits = result.view(f"u{result.itemsize}")
            bits -= np.abs(result.astype(F32)) > np.abs(values)
        if self("stale_tail"):  # the last 32 bytes repeat those before
            flat, count = result.reshape(-1), min(32 // result.itemsize, result.size // 2)
            flat[-count:] = flat[-2 * count : -count]
        return result

    @property
    def _half(self):
        return DTYPES["fp16" if self.dtype.name == "fp32" else self.dtype.name].numpy

    def _accumulate(self, terms):
        total = F32(0)
        for term in terms:
            total = (total + term).astype(self._half).astype(F32)
        return total

    def sum(self, values):
        """Along the last axis, which is kept."""
        if self("half_accumulator"):
            return values.astype(self._half).cumsum(-1, self._half)[..., -1:].astype(F32)
        if self("half_tile_sums"):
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
            return self._accumulate(a[..., at, None] * b[..., None, at, :] for at in range(k))
        if self("half_tile_sums"):
            return self._accumulate(a[..., at : at + 16] @ b[..., at : at + 16, :] for at in range(0, k, 16))
        if self("drops_last_term"):
            return a[..., :-1] @ b[..., :-1, :]
        if not self("sequential"):
            return a @ b
        total = F32(0)
        for at in range(k):
            total = total + a[..., at, None] * b[..., None, at, :]
        return total
