"""The screening of samples, on timers that replay a script."""

from itertools import chain, cycle, repeat

import pytest

from runner.timing.lingering import OffStreamError, OnStreamTimer
from runner.timing.measure import collect
from runner.timing.span import Sample
from runner.timing.stopping import Count

CLEAN, LINGERING = Sample(50.0, 1.0, after_us=1.0), Sample(2.0, 1.0, after_us=48.0)


class Script:
    def __init__(self, samples):
        self._samples = samples

    def take(self, most):
        return [next(self._samples)]


def screen(samples, count, idle=CLEAN):
    timer = OnStreamTimer(Script(samples), lambda: Script(repeat(idle)))
    kept, _ = collect(timer, Count(count))
    timer.confirm()
    return kept, timer.retaken


def test_a_quarter_is_discarded_and_retaken():
    assert screen(cycle([LINGERING, CLEAN, CLEAN, CLEAN]), 30) == ([CLEAN] * 30, 10)


@pytest.mark.parametrize("count", [1, 4, 30])
@pytest.mark.parametrize(
    "pattern", [[LINGERING], [LINGERING, CLEAN], [LINGERING, CLEAN, LINGERING] + [CLEAN] * 2]
)
def test_more_than_a_quarter_fails(pattern, count):
    with pytest.raises(OffStreamError, match="busy for about 48 us"):
        screen(cycle(pattern), count)


def test_a_short_disturbance_does_not_fail_a_short_run():
    assert screen(chain([LINGERING] * 4, repeat(CLEAN)), 1) == ([CLEAN], 4)


def test_a_device_whose_idle_sync_is_slow_is_not_blamed():
    assert screen(repeat(LINGERING), 20, idle=Sample(0.0, 0.0, after_us=40.0)) == ([LINGERING] * 20, 0)
