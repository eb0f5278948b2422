import numpy as np
import pytest

from runner.timing.paired import paired_ratio, pooled_ratio


@pytest.mark.parametrize(("count", "ends"), [(8, (1, 8)), (12, (2, 11)), (20, (4, 17)), (100, (37, 64))])
def test_the_interval_is_the_sign_tests_at_99_per_cent(count, ends):
    ratio = paired_ratio([(1.0, float(rank)) for rank in range(count, 0, -1)])
    assert (ratio.low, ratio.high) == ends


def test_spells_and_outliers_leave_the_ratio_alone():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(200):
        spells = np.repeat(rng.uniform(1, 2, 6), 10)[:, None]
        noise = rng.lognormal(0, 0.02, (60, 2)) * np.where(rng.random((60, 2)) < 0.15, 5, 1)
        ratio = paired_ratio((spells * noise * [100, 110]).tolist())
        assert ratio.value == pytest.approx(1.1, rel=0.03)
        covered += ratio.low <= 1.1 <= ratio.high
    assert covered >= 195


def test_a_change_that_new_processes_do_not_show_is_within_the_interval():
    both = pooled_ratio([[(100, 121)] * 80, [(100, 100)] * 16])
    assert (both.value, both.low, both.high) == pytest.approx((1.1, 1.0, 1.21))
