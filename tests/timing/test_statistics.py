import numpy as np
import pytest

from runner.timing import statistics


@pytest.mark.parametrize("count", [3, 4, 11, 200])
def test_figures_agree_with_numpy(count):
    samples = np.random.default_rng(count).lognormal(3, 0.5, count)
    low, centre, high = np.quantile(samples, [0.25, 0.5, 0.75])
    values = samples.tolist()
    assert statistics.noise(values) == pytest.approx((high - low) / centre)


def test_noise_is_not_claimed_for_too_few_samples():
    assert statistics.noise([1.0, 9.0]) is None
    assert statistics.median_error([1.0, 9.0]) == np.inf


def test_the_medians_error_is_its_real_scatter():
    runs = np.random.default_rng(0).normal(100, 5, (400, 100))
    claimed = np.mean([statistics.median_error(run.tolist()) for run in runs])
    assert claimed == pytest.approx(np.median(runs, axis=1).std() / 100, rel=0.1)
