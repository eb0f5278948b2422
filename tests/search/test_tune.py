import shlex
import sys
from dataclasses import replace

import pytest

from runner import api
from runner.errors import ConfigError
from runner.search.variants import VariantSearch
from runner.timing.stopping import Count, UnlessSlow

TIMING = ("op=twice", "timing={timer:wall,cache:hot,warmup:0,repeat:6}")
SPACE = "tune.params={tile:[16,32,64],depth:{min:1,max:2}}"


@pytest.fixture
def timed_as(monkeypatch):
    """Gives each right case the time that a function of its parameters and its round says."""

    def use(time_us):
        evaluate = api.Runner.evaluate

        def with_times(self, cases, **options):
            rows = evaluate(self, cases, **options)
            return [
                replace(row, rounds_us=tuple(time_us(**row.params, round=each) for each in range(row.rounds)))
                if row.rounds_us
                else row
                for row in rows
            ]

        monkeypatch.setattr(api.Runner, "evaluate", with_times)

    return use


def chosen(frame):
    rows = frame[frame.chosen.fillna(False)]
    return list(zip(rows.param_n, rows.param_tile, rows.param_depth, strict=True))


def test_a_small_space_runs_whole_and_a_wrong_variant_never_wins(twice, sweep, cli, timed_as, project):
    twice(wrong="tile == 64 and depth == 2", impl_requires="tile * depth > 16")
    timed_as(lambda n, tile, depth, **_: 1 + abs(n - tile) / depth + 1 / depth)
    frame = sweep(*TIMING, SPACE, "grid.n=[30,70]")
    assert len(frame) == 10 and chosen(frame) == [(30, 32, 2), (70, 64, 1)]
    assert frame.attrs["exit_code"] == 1 and set(frame[frame.chosen.fillna(False)].rounds) == {4}

    cli("show", "--best", "tile", "--best", "depth", "--format", "shapes", "-o", "winners.csv")
    assert (project.path / "winners.csv").read_text("utf-8-sig").splitlines()[1] == "fp32,30,plain,32,2"
    again = api.plan("op=twice", "shapes=winners.csv").cases
    assert {case.case_id for case in again} == set(frame[frame.chosen.fillna(False)].case_id)

    resumed = sweep(f"resume={frame.attrs['folder']}")
    assert resumed.started_at.equals(frame.started_at) and chosen(resumed) == chosen(frame)
    failed = frame[frame.status == "fail"]
    assert list(sweep(*shlex.split(failed.repro.iloc[0])[3:]).case_id) == [failed.case_id.iloc[0]]
    only = sweep(*TIMING, SPACE, "grid.n=[30,70]", f"only_failed={frame.attrs['folder']}")
    assert set(only.case_id) == set(failed.case_id)


def test_a_lucky_first_round_does_not_win(twice, sweep, timed_as):
    twice()
    timed_as(lambda tile, round, **_: {16: 9 if round == 0 else 12, 32: 10, 64: 50}[tile])
    frame = sweep(*TIMING, "tune.params.tile=[16,32,64]")
    assert chosen(frame) == [(1000, 32, 1)] and list(frame.rounds) == [4, 4, 1]


def test_the_timing_of_a_slow_variant_is_cut_short(twice, cli):
    twice(sleep_us="20000 * (tile == 32)")
    ended = cli(*TIMING, "timing.repeat=200", "timing.rounds=2", "tune.params.tile=[16,32]")
    assert ended.code == 0 and "best tile" in ended.out
    quick, slow = api.load("outputs/latest").itertuples()
    assert (quick.chosen, quick.rounds, slow.stop_reason, slow.rounds) == (True, 8, "slow", 1)
    assert slow.repeat < 200


def test_one_quick_sample_keeps_a_variant_going():
    rule = UnlessSlow(Count(5), limit_us=10)
    assert [rule.reason(each, 1) for each in ([20] * 2, [20] * 3, [20, 9, 20], [9] * 5)] == [
        None,
        "slow",
        None,
        "count",
    ]


def test_a_variant_that_does_not_build_never_wins(twice, sweep, project, timed_as):
    twice()
    source = project.path / "twice.cpp"
    source.write_text(f"static_assert(TILE < 64);\n{source.read_text()}")
    timed_as(lambda tile, **_: 100 / tile)
    frame = sweep(*TIMING, "op.impls.custom.defines={TILE:tile}", "tune.params.tile=[64,32]")
    assert list(frame.stage.fillna("")) == ["build", ""] and chosen(frame) == [(1000, 32, 1)]


def test_a_large_space_is_searched_within_the_budget(twice, sweep, timed_as):
    twice(impl_requires="tile % 2 == 0 and (depth < 4 or device.count < 0)")
    timed_as(lambda tile, depth, **_: 1 + abs(tile - 20) + abs(depth - 2))
    frame = sweep(*TIMING, "tune={budget:25,params:{tile:{min:1,max:40},depth:[4,3,2,1]}}")
    assert 20 <= (frame.status == "pass").sum() <= 25 and set(frame.param_tile % 2) == {0}
    assert chosen(frame) == [(1000, 20, 2)]


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_a_best_among_numbers_and_words_and_repeats_nothing(seed):
    tried = {}

    def measure(variant):
        assert variant not in tried
        tile, blocks, mode = variant
        tried[variant] = (
            None if tile > 512 else 1 + abs(tile.bit_length() - 8) + abs(blocks - 20) / 8 + (mode != "b")
        )
        return tried[variant]

    VariantSearch([[1 << bits for bits in range(12)], range(1, 41), "abc"], bool, measure, seed).run(60)
    assert len(tried) == 60 and (128, 20, "b") in tried


def test_what_tune_needs_is_said_before_anything_runs(twice, sweep, monkeypatch, project):
    twice()
    monkeypatch.setitem(sys.modules, "optuna", None)
    for override, text in {
        "tune.budget=5": r"needs Optuna.*\[tune\]",
        "timing.timer=none": "needs times",
    }.items():
        with pytest.raises(ConfigError, match=text):
            sweep(*TIMING, SPACE, override)
    assert not (project.path / "outputs").exists()
