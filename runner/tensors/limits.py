"""The values that each element type can hold."""

from __future__ import annotations

import math
from dataclasses import dataclass

from runner.dtypes import DType


@dataclass(frozen=True)
class FloatFormat:
    mantissa_bits: int  # the stored ones
    smallest_normal: float
    largest: float

    @property
    def epsilon(self) -> float:
        """The ulp of 1."""
        return math.ldexp(1, -self.mantissa_bits)

    @property
    def smallest_subnormal(self) -> float:
        return self.smallest_normal * self.epsilon

    def ulp(self, value: float) -> float:
        binade = math.frexp(max(abs(value), self.smallest_normal))[1] - 1
        return math.ldexp(1, binade - self.mantissa_bits)


FLOAT_FORMATS = {
    "fp64": FloatFormat(52, 2.0**-1022, (2 - 2.0**-52) * 2.0**1023),
    "fp32": FloatFormat(23, 2.0**-126, (2 - 2.0**-23) * 2.0**127),
    "fp16": FloatFormat(10, 2.0**-14, 65504.0),
    "bf16": FloatFormat(7, 2.0**-126, (2 - 2.0**-7) * 2.0**127),
    "fp8_e4m3": FloatFormat(3, 2.0**-6, 448.0),
    "fp8_e5m2": FloatFormat(2, 2.0**-14, 57344.0),
}


def value_range(dtype: DType) -> tuple[float, float]:
    """The lowest and highest finite value; Python ints for the integer types."""
    if dtype.real.kind == "float":
        largest = FLOAT_FORMATS[dtype.real.name].largest
        return -largest, largest
    if dtype.kind == "int":
        return -(1 << dtype.bits - 1), (1 << dtype.bits - 1) - 1
    return 0, 1 if dtype.kind == "bool" else (1 << dtype.bits) - 1


def telling_range(dtype: DType) -> tuple[int, int]:
    """For integers: too wide for a narrower type or a float of that size, with room to add a few."""
    lowest, highest = map(int, value_range(dtype))
    reach = {16: 10**4, 32: 10**8, 64: 10**17}.get(dtype.bits)
    return (lowest, highest) if reach is None else (max(lowest, -reach), reach)


def describe_range(dtype: DType) -> str:
    lowest, highest = value_range(dtype)
    style = "g" if dtype.real.kind == "float" else "d"
    return f"{dtype.name}, which holds {lowest:{style}} to {highest:{style}}"
