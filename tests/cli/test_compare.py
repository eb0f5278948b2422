import math
import os
import random
import statistics

import pytest

from runner.analysis.interval import time_ratio
from runner.cli.compare import main
from runner.errors import ConfigError, StoreError
from tests.results.rows import make_row, store_sweep


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "100")

    def run(a, b, *options):
        code = main([*(str(store_sweep(tmp_path, rows)) for rows in (a, b)), *options])
        return code, " ".join(capsys.readouterr().out.split())

    return run


@pytest.mark.parametrize(
    ("time_us", "options", "verdict", "code"),
    [
        (120.0, [], "slower", 1),
        (80.0, [], "faster", 0),
        (103.0, [], "same", 0),
        (120.0, ["--threshold", "0.3"], "same", 0),
        (120.0, ["--threshold", "10%"], "slower", 1),
    ],
)
def test_verdicts(compare, time_us, options, verdict, code):
    status, text = compare([make_row(100.0)], [make_row(time_us)], *options)
    assert status == code
    assert f"1 case in common: 1 {verdict}" in text


def test_rounds_that_disagree_outweigh_tight_samples(compare):
    code, text = compare([make_row(100.0)], [make_row(120.0, rounds_us=(85.0, 120.0, 170.0))])
    assert code == 0 and "1 inconclusive" in text


def test_disturbed_rounds_neither_hide_nor_fake_a_slowdown(compare):
    def run(*rounds):
        return [make_row(statistics.median(rounds), rounds_us=rounds, samples_us=rounds * 4)]

    quiet, disturbed = run(100.0, 100.5, 101.0, 101.0, 102.0), run(100.0, 101.0, 125.0, 130.0, 140.0)
    assert "1 same" in compare(quiet, disturbed)[1]
    assert "1 slower" in compare(disturbed, run(120.0, 121.0, 121.0, 122.0, 123.0))[1]


def test_a_change_that_spares_the_fastest_samples_counts_only_if_large(compare):
    for time_us, verdict in ((120.0, "inconclusive"), (200.0, "slower")):
        disturbed = make_row(time_us, samples_us=(100.0, *[time_us] * 30))
        assert f"1 {verdict}" in compare([make_row(100.0)], [disturbed])[1]


def test_a_fraction_of_a_microsecond_is_no_slowdown(compare):
    assert "1 inconclusive" in compare([make_row(1.3)], [make_row(1.6)])[1]
    assert "1 slower" in compare([make_row(1.3)], [make_row(2.6)])[1]


def test_one_sample_proves_nothing(compare):
    code, text = compare([make_row(100.0, samples_us=(100.0,))], [make_row(150.0, samples_us=(150.0,))])
    assert code == 0 and "1.50 unknown inconclusive" in text


def test_drift_between_runs_raises_few_alarms_and_hides_few_slowdowns():
    generator = random.Random(0)

    def run(time_us):
        drift = generator.gauss(0, 0.02)
        samples = [time_us * math.exp(drift + generator.gauss(0, 0.005)) for _ in range(50)]
        return {
            "statistic": "median",
            "time_us": statistics.median(samples),
            "samples_us": samples,
            "min_us": min(samples),
            "rounds_us": None,
        }

    same, slow = ([time_ratio(run(100), run(b)).verdict(0.05) for _ in range(300)] for b in (100, 120))
    assert same.count("slower") + same.count("faster") <= 15
    assert slow.count("slower") >= 285


def test_different_statistics_are_compared_by_their_medians(compare):
    samples = (100.0,) * 20 + (1150.0,)
    a, b = make_row(100.0, samples_us=samples), make_row(150.0, samples_us=samples, statistic="mean")
    assert "1 same" in compare([a], [b])[1]


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("pass", "fail", 1),
        ("skipped", "crash", 1),
        ("fail", "pass", 0),
        ("fail", "error", 0),
        ("pass", "skipped", 1),
    ],
)
def test_only_a_change_for_the_worse_fails_the_gate(compare, before, after, code):
    status, text = compare([make_row(status=before)], [make_row(status=after)])
    assert status == code
    assert "Changed statuses (1)" in text and f"fp32 {before} {after}" in text


def test_cases_on_one_side_are_listed(compare):
    a = [make_row(9.0, params={"n": n}) for n in (1, 2)]
    code, text = compare(a, [a[0], make_row(9.0, params={"n": 3})])
    assert code == 0 and "Only in A (1)" in text and "Only in B (1)" in text
    assert compare(a, [*a, make_row(status="timeout", params={"n": 3})])[0] == 1


def test_a_parameter_that_one_side_lacks_is_not_matched_on(compare):
    b = [make_row(time_us, params={"n": 1.0, "block_dim": k}) for k, time_us in enumerate((10.0, 5.0))]
    assert "2 cases in common: 1 faster, 1 same" in compare([make_row(10.0, params={"n": 1})], b)[1]


def test_a_new_value_of_an_impls_parameter_is_a_change_of_the_kernel(compare):
    def rows(time_us, *values):
        return [make_row(9.0, op="other"), *(make_row(time_us, params={"block_dim": k}) for k in values)]

    code, text = compare(rows(10.0, 8), rows(20.0, 40))
    assert code == 1 and "8 -> 40 10.0 20.0" in text
    for a, b in (((8, 16), (8, 40)), ((8,), (16, 40))):  # swept values meet only their like
        assert "Only in B" in compare(rows(10.0, *a), rows(10.0, *b))[1]


def test_variants_pair_by_their_settings(compare):
    times = {"hot": 10.0, "cold": 50.0}
    a, b = (
        [make_row(times[cache], cache=cache, variant=at) for at, cache in enumerate(order)]
        for order in (["hot", "cold"], ["cold", "hot"])
    )
    assert "2 cases in common: 2 same" in compare(a, b)[1]


@pytest.mark.parametrize(
    "change", [{"backend": "cuda"}, {"device": "host:Other"}, {"timer": "wall"}, {"cache": "hot"}]
)
def test_other_conditions_are_refused_unless_forced(compare, change):
    a, b = [make_row(10.0)], [make_row(5.0, **change)]
    (value,) = change.values()
    with pytest.raises(ConfigError, match=f"{value}.*--force"):
        compare(a, b)
    text = compare(a, b, "--force")[1]
    assert "Forced comparison of different" in text and "(forced)" in text


def test_a_launcher_that_left_its_stream_does_not_block_the_others(compare):
    assert (
        "1 inconclusive"
        in compare([make_row(10.0)], [make_row(30.0, timer="wall", warnings=("off_stream",))])[1]
    )


def test_nothing_in_common_cannot_pass_the_gate(compare):
    for b in ([make_row(op="other")], []):
        with pytest.raises(ConfigError, match="no case in common"):
            compare([make_row()], b)


def test_a_long_table_keeps_the_changes(compare):
    a = [make_row(10.0, params={"n": n}) for n in range(300)]
    code, text = compare(a, [*a[:-1], make_row(20.0, params={"n": 299})])
    assert code == 1 and "299 10.0 20.0 2.00" in text and "299 not listed" in text


def test_defaults_are_the_latest_sweep_and_the_one_before_of_its_experiment(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first = store_sweep(tmp_path / "outputs", [make_row(10.0)])
    os.utime(first / "results.parquet", (0, 0))
    with pytest.raises(StoreError, match="no sweep before"):
        main([])
    with pytest.raises(ConfigError, match="latest sweep itself"):
        main([str(first)])
    store_sweep(tmp_path / "outputs", [make_row(20.0)], name="another")
    store_sweep(tmp_path / "outputs", [make_row(20.0)])
    assert main([]) == main([str(first / "results.parquet")]) == 1
    assert f"A: outputs/demo/{first.name}" in capsys.readouterr().out


@pytest.mark.parametrize("threshold", ["-1", "nan", "five"])
def test_a_bad_threshold_is_a_usage_error(threshold):
    with pytest.raises(SystemExit, match="2"):
        main(["--threshold", threshold])


@pytest.mark.parametrize("status", ["skipped", "unsupported"])
def test_a_case_that_no_longer_runs_is_worse(compare, status):
    stopped = make_row(status=status, accepted=True, message="requires n > 4096")
    code, text = compare([make_row(100.0), make_row(9.0, op="mul")], [stopped, make_row(9.0, op="mul")])
    assert code == 1 and "1 case no longer passing" in text and "requires n > 4096" in text
    assert compare([stopped], [make_row(100.0)])[0] == 0


@pytest.mark.parametrize(
    ("a", "b", "words"), [(100.0, None, "B has no"), (None, 100.0, "A has no"), (None, None, "neither")]
)
def test_missing_timings_are_not_called_no_regression(compare, a, b, words):
    code, text = compare([make_row(a)], [make_row(b)])
    assert code == 0 and f"Times were not compared: {words}" in text and "No regression" not in text


@pytest.mark.parametrize(("before", "warns"), [("copy_prefetch", False), ("copy", True), (None, True)])
def test_another_way_of_emptying_the_cache_is_a_warning(compare, before, warns):
    code, out = compare([make_row(10.0, eviction=before)], [make_row(10.0, eviction="copy_prefetch")])[:2]
    assert (code, f"A emptied the cache by {before or 'fill'}, and B by copy_prefetch" in out) == (0, warns)
