import itertools
import random
from types import SimpleNamespace

from runner.timing.measure import collect
from runner.timing.span import Sample
from runner.timing.stopping import Count, Settled, Stable


def run(rule, times_us, batch=1):
    """Samples under a clock that only the samples advance."""
    times, now = iter(times_us), [0.0]

    def take(most):
        taken = list(itertools.islice(times, min(batch, most)))
        now[0] += sum(taken) / 1e6
        return [Sample(time_us, 0.0) for time_us in taken]

    samples, reason = collect(SimpleNamespace(take=take), rule, lambda: now[0])
    return len(samples), reason, now[0]


def scattered(centre, share):
    generator = random.Random(0)
    while True:
        yield centre * (1 + generator.uniform(-share, share))


def test_a_count_is_kept_exactly():
    assert run(Count(7), itertools.repeat(1e9))[:2] == (7, "count")
    assert run(Count(0), [])[:2] == (0, "count")


def test_a_timer_may_take_batches():
    assert run(Count(7), itertools.repeat(1), batch=5)[:2] == (7, "count")
    assert run(Stable(cap_s=1), itertools.repeat(100), batch=33)[:2] == (528, "stable")


def test_steady_samples_stop_early():
    assert run(Stable(cap_s=1), itertools.repeat(10_000))[:2] == (10, "stable")


def test_quick_samples_span_some_time():
    _, reason, elapsed_s = run(Stable(cap_s=1), itertools.repeat(100))
    assert reason == "stable"
    assert 0.05 <= elapsed_s < 0.06


def test_more_scatter_takes_more_samples():
    calm, rough = (run(Stable(cap_s=100), scattered(10_000, share)) for share in (0.02, 0.1))
    assert calm[1] == rough[1] == "stable"
    assert rough[0] > 10 * calm[0]


def test_scatter_ends_at_a_cap():
    _, reason, elapsed_s = run(Stable(cap_s=1), scattered(10_000, 0.9))
    assert reason == "time_cap"
    assert 1 <= elapsed_s < 1.02
    assert run(Stable(cap_s=1), scattered(5, 0.9))[:2] == (Stable.most, "sample_cap")


def test_a_slow_kernel_still_gets_three_samples():
    assert run(Stable(cap_s=1), itertools.repeat(5e6))[:2] == (3, "time_cap")


def test_warm_up_outlasts_a_ramp():
    ramp = [20_000 * 0.95**step for step in range(20)]
    count, reason, _ = run(Settled(cap_s=10), itertools.chain(ramp, itertools.repeat(ramp[-1])))
    assert reason == "stable"
    assert 20 < count <= 26


def test_warm_up_of_a_slow_kernel_is_one_launch():
    assert run(Settled(cap_s=0.25), itertools.repeat(5e6))[:2] == (1, "time_cap")
