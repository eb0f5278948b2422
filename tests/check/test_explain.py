import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.check.judge import judge
from runner.check.rules import Rule
from runner.check.tally import Pair
from runner.dtypes import DTYPES

FP32 = DTYPES["fp32"]


def message(where, value=0, shape=(4, 8, 50)):
    got = np.ones(shape, np.float32)
    got[where] = value
    return judge(got, np.ones(shape), FP32, Rule()).message


def test_a_whole_message():
    got = np.ones((4, 8, 50), np.float32)
    got[..., -3:] = 1.5
    got[2, 5, 48] = -7
    assert judge(got, np.ones(got.shape), FP32, Rule("allclose", 0.25, 0)).message.splitlines() == [
        "96 of 1,600 elements (6%) failed the allclose rule",
        "all in the last 3 of axis 2 (size 50)",
        "worst [2, 5, 48]: got -7, expected 1",
        "      off by 8, where 0.25 is allowed",
        "first [0, 0, 47]: got 1.5, expected 1",
        "      [0, 0, 48]: got 1.5, expected 1",
        "      [0, 0, 49]: got 1.5, expected 1",
        "      [0, 1, 47]: got 1.5, expected 1",
    ]


@pytest.mark.parametrize(
    ("where", "phrase"),
    [
        (np.s_[:, :2], "all in the first 2 of axis 1"),
        (np.s_[2], "all at index 2 of axis 0"),
        (np.s_[..., 16:32], "all in 16 to 31 of axis 2"),
        (np.s_[..., 1::2], "all at 1, 3, ... 49 of axis 2"),
        (np.s_[3, 7, 40:], "the last 10 elements in row-major order"),
        (np.s_[1:3], "elements 400 to 1,199 in row-major order"),
        (np.s_[:], "every wrong value is 0"),
    ],
)
def test_clusters_are_named(where, phrase):
    assert phrase in message(where)


def test_chance_is_not_called_a_cluster():
    assert "all " not in message(([0, 1, 3], [1, 6, 3], [5, 41, 22]))


def test_nans_are_named_in_short_lines():
    text = message(np.s_[..., -1], np.nan, (2, 3, 700, 100))
    assert "every wrong value is NaN" in text and "got nan, expected 1" in text
    assert max(map(len, text.splitlines())) <= 72


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([(300_000,), (70, 61, 90), (5, 1, 9), (300_000, 2)]))
def test_the_spread_agrees_with_numpy(seed, shape):
    rng = np.random.default_rng(seed)
    wrong = np.zeros(shape, bool)
    region = wrong[tuple(slice(rng.integers(size), None, rng.integers(1, 5)) for size in shape)]
    region.flat[rng.integers(region.size, size=rng.choice([1, 3, 500]))] = True
    spread = Pair.of(wrong, np.zeros(shape, bool), DTYPES["bool"]).tally(None).wrong
    indices, positions = np.argwhere(wrong), np.flatnonzero(wrong)
    assert (spread.count, spread.first, spread.last) == (len(indices), tuple(positions[:4]), positions[-1])
    assert (spread.low, spread.high) == (tuple(indices.min(axis=0)), tuple(indices.max(axis=0)))
    assert spread.step == tuple(np.gcd.reduce(indices - indices[0], axis=0))


def pointer(got, golden, **inputs):
    return judge(
        np.array(got, np.int32), np.array(golden), DTYPES["int32"], Rule(), inputs
    ).message.splitlines()[-1]


def test_integers_off_by_one_point_to_quantised():
    golden = np.arange(0, 200, 2)
    assert "use check.rule=quantised" in pointer(golden + (golden == 8), golden)
    assert "too often for ties" in pointer(golden + 1, golden)
    assert "quantised" not in pointer(golden + 2 * (golden == 8), golden)


def test_ties_and_orders_point_to_a_function():
    x = np.array([[5.0, 7, 7, 1], [2, 2, 0, 9]])
    assert "equal values of x" in pointer([[2, 1], [3, 1]], [[1, 2], [3, 0]], w=x[0], x=x)
    assert "equal values of x" in pointer([2, 3], [1, 3], x=x)
    assert "equal values of x" in pointer([2, 3], [1, 3], x=x.T)
    assert "another order" in pointer([[1, 2], [0, 3]], [[1, 2], [3, 0]], x=x)
    assert "check.function" not in pointer([[1, 2], [3, 2]], [[1, 2], [3, 0]], x=x)
    assert "check.function" not in pointer([[1, 2], [3, 77]], [[1, 2], [3, 0]], x=x)
