import math

import numpy as np
import pytest

from runner.dtypes import DTYPES, promote
from runner.tensors.fill import uniform
from runner.tensors.random_data import random_data

INF = math.inf


def drawn(name, *ends, size=1000, contains=()):
    return random_data(3, (size,), DTYPES[name], "uniform", ends, contains)


def test_the_ends_of_a_range_may_come_in_either_order():
    assert drawn("fp16", 5, -5).tobytes() == uniform(3, (1000,), DTYPES["fp16"], -5, 5).tobytes()


def test_infinite_ends_appear_beside_ordinary_values():
    both, upper = drawn("bf16", -INF, INF).astype(float), drawn("fp32", 3, INF)
    assert (both[:50] == -INF).all() and (both[-50:] == INF).all() and abs(both[50:-50]).max() <= 1
    assert np.isinf(upper).sum() == 50 and upper.min() >= 3
    assert (drawn("fp16", -INF, -INF) == -INF).all() and np.isnan(drawn("fp16", math.nan, math.nan)).all()
    assert drawn("fp16", -INF, INF, size=0).size == 0


def test_an_infinite_end_is_an_integer_types_limit():
    values = drawn("int8", -INF, INF, size=10_000)
    assert (values.min(), values.max()) == (-128, 127)
    with pytest.raises(ValueError, match="does not fit int8"):
        drawn("int8", INF, INF)


def test_wanted_values_appear_once_each_as_far_as_there_is_room():
    values = drawn("fp32", 1, 2, contains=(0, INF, math.nan))
    assert [(values == 0).sum(), np.isinf(values).sum(), np.isnan(values).sum()] == [1, 1, 1]
    assert drawn("int64", 1, 2, size=1, contains=(2**63 - 1, 7)).tolist() == [2**63 - 1]
    with pytest.raises(ValueError, match="does not fit uint8"):
        drawn("uint8", 1, 2, size=0, contains=(-1,))


def test_both_parts_of_a_complex_number_are_drawn():
    values = drawn("complex64", 2, 3)
    assert values.dtype == np.complex64 and values.shape == (1000,)
    assert min(values.real.min(), values.imag.min()) >= 2 and (values.real != values.imag).mean() > 0.99


@pytest.mark.parametrize(
    "line",
    [
        "int8 uint8 int16",
        "fp16 bf16 fp32",
        "int64 fp16 fp16",
        "bool uint8 uint8",
        "fp64 complex64 complex128",
    ],
)
def test_types_promote_as_in_pytorch(line):
    a, b, result = map(DTYPES.get, line.split())
    assert promote(a, b) == promote(b, a) == result
