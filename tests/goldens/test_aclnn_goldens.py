"""The goldens of the aclnn op files, against values worked out by hand."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from runner.goldens import elementwise, linalg, movement, norm, reduce


def test_add_rms_norm_returns_y_rstd_and_the_sum():
    x1, x2 = np.array([[1.0, 3.0], [0.0, 0.0]]), np.array([[0.0, 4.0], [0.0, 0.0]])
    y, rstd, x = norm.add_rms_norm(x1, x2, gamma=np.array([6.0, 12.0]), epsilon=11)
    assert_array_equal(x, [[1, 7], [0, 0]])
    assert_allclose(rstd, [[1 / 6], [11**-0.5]])
    assert_allclose(y, [[1, 14], [0, 0]])


def test_rms_norm_covers_every_axis_of_gamma():
    x = np.array([[[4.0, 0.0], [0.0, 0.0]]])
    y, rstd = norm.rms_norm(x, np.ones((2, 2)), epsilon=0)
    assert rstd.tolist() == [[[0.5]]]
    assert_array_equal(y, x / 2)


def test_matmul_can_take_b_transposed():
    a, b = np.array([[1.0, 2.0]]), np.array([[3.0, 4.0], [5.0, 6.0]])
    assert linalg.matmul(a, b).tolist() == [[13, 16]]
    assert linalg.matmul(a, b, transpose_b=True).tolist() == [[11, 17]]


def test_dequantising_rounds_twice():
    weight = np.array([[-8, -3, 0, 4, 8]], np.int8)
    offset = np.array([np.float16(0.1)], np.float64)
    y = linalg.weight_quant_matmul(np.ones((1, 1)), weight, np.array([1.5]), offset, None, 64, "fp16")
    assert y.tolist() == [[-11.84375, -4.3515625, 0.14990234375, 6.15234375, 12.15625]]


def test_groups_share_a_scale_and_the_last_may_be_short():
    weight = np.array([[1], [2], [-4]]).astype(ml_dtypes.int4)
    scale = np.array([[10.0], [0.5]])
    y = linalg.weight_quant_matmul(np.ones((1, 3)), weight, scale, None, np.array([100.0]), 2, "bf16")
    assert y.tolist() == [[128]]


def test_elementwise_ops():
    x = np.array([[-1.0, 2.0], [np.nan, 0.0]])
    assert_array_equal(elementwise.add(x, np.array([1.0, 10.0]), alpha=2), [[1, 22], [np.nan, 20]])
    assert_array_equal(elementwise.add(x, 3, alpha=-1), [[-4, -1], [np.nan, -3]])
    assert_array_equal(elementwise.mul(x, np.array([3.0, 4.0])), [[-3, 8], [np.nan, 0]])
    assert_array_equal(elementwise.relu(x), [[0, 2], [np.nan, 0]])


@pytest.mark.parametrize(
    ("dims", "keep_dims", "expected"), [([0], False, [3, 5, 7]), ([-1], True, [[3], [12]]), ([], False, 15)]
)
def test_reduce_sum(dims, keep_dims, expected):
    assert reduce.reduce_sum(np.arange(6.0).reshape(2, 3), dims, keep_dims).tolist() == expected


def test_integer_sums_wrap_and_native_halves_do_not_stall():
    assert reduce.reduce_sum(np.array([100, 100], np.int8), [0], False) == -56
    assert reduce.reduce_sum(np.ones(1000, ml_dtypes.bfloat16), [0], False) == 1000


def test_softmax_survives_large_and_masked_inputs():
    x = np.array([[1000.0], [1000 + np.log(3)], [-np.inf]])
    assert_allclose(reduce.softmax(x, dim=0), [[0.25], [0.75], [0]])


def test_cast_truncates_and_leaves_overflow_unjudged():
    result = movement.cast(np.array([-128.9, -1.7, np.nan, 127.9, 128, -np.inf]), "int8")
    assert result.tolist() == [-128, -1, 0, 127, None, None]
    assert movement.cast(np.array([257, -1], np.int32), "uint8").tolist() == [1, 255]
    assert movement.cast(np.array([0.25, 0.0]), "bool").tolist() == [True, False]


def test_cat():
    assert movement.cat([np.array([[1]]), np.array([[2, 3]])], dim=-1).tolist() == [[1, 2, 3]]
