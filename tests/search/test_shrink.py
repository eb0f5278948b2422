import itertools
import shlex

import pytest

from runner import load
from runner.search.smallest import Shrinker, size_of

QUICK = ("op=twice", "timing.timer=none")


def shrunk(start, fails, allowed=lambda **point: True, tries=190):
    tried = []

    def attempt(point):
        tried.append(point)
        return fails(**point)

    shrinker = Shrinker(start, attempt, lambda point: allowed(**point), tries, units=[40])
    shrinker.run()
    assert len(tried) <= tries and len(set(map(repr, tried))) == len(tried)
    assert all(allowed(**point) for point in tried)
    return shrinker


@pytest.mark.parametrize(
    ("start", "fails"),
    [
        (77777, lambda n: n % 16 != 0),
        (77777, lambda n: n > 12345),
        (81920, lambda n: n % 2048 == 0),
        (79873, lambda n: n > 2048 and n % 2048 == 1),
        (90111, lambda n: n > 3000 and n % 256 == 255),
        (64040, lambda n: n > 100 and n % 40 == 0),
        (70000, lambda n: n // 4096 % 2 == 1),
    ],
)
def test_one_size_shrinks_to_the_true_smallest(start, fails):
    assert shrunk({"n": start}, fails).best["n"] == next(filter(fails, itertools.count(1)))


@pytest.mark.parametrize(
    "fails",
    [
        lambda n, tile: n > tile and n % tile != 0,
        lambda n, tile: n > 2 * tile and n % tile == 1,
        lambda n, tile: n > 100 and tile > 4,
    ],
)
def test_sizes_that_depend_on_each_other_shrink_together(fails):
    every = ({"n": n, "tile": tile} for n in range(1, 300) for tile in range(1, 20))
    smallest = min((point for point in every if fails(**point)), key=size_of)
    assert shrunk({"n": 9985, "tile": 256}, fails).best == smallest


def test_lists_lose_items_and_shrink_in_step_and_other_values_stay():
    start = {"a": [7, 300, 50], "b": [7, 300, 50], "dim": -1, "auto": 0, "flag": True}
    found = shrunk(start, lambda a, **_: a[-1] > 16, lambda a, b, **_: a == b)
    assert found.best == start | {"a": [17], "b": [17]}


def test_only_allowed_values_are_tried_and_the_tries_are_kept_to():
    found = shrunk({"n": 96000}, lambda n: n > 1000, lambda n: n % 96 == 0)
    assert found.best == {"n": 1056} and found.is_proved
    assert not shrunk({"n": 96000}, lambda n: n > 50_000, tries=5).is_proved


def test_shrink_keeps_the_reason_and_leaves_a_sweep_whose_rows_replay(twice, sweep, cli):
    twice(wrong="n > tile and n % tile == 3", unwritten="n < 20")
    sweep(*QUICK, "shapes=[{n:64},{n:6403}]", "sample={count:0,params:{tile:[32,64]}}")
    ended = cli("shrink")
    assert ended.code == 0
    assert "Smallest: custom fp32 n=35 mode=plain tile=32 depth=1 " in ended.out
    assert "Passes:   custom fp32 n=34 mode=plain tile=32" in ended.out
    frame = load("outputs/latest")
    (answer,) = frame[frame.chosen.fillna(False)].itertuples()
    assert (answer.param_n, answer.reason) == (35, "mismatch") and "unwritten" in set(frame.reason)
    assert answer.repro in ended.out and cli("report").code == cli("show").code == 0

    resumed = cli("resume=outputs/latest")
    assert (
        "Smallest: custom fp32 n=35" in resumed.out
        and " fp32 n=35 mode=plain tile=32 depth=1: " not in resumed.out
    )
    replayed = sweep(*shlex.split(answer.repro)[3:])
    assert list(zip(replayed.case_id, replayed.status, strict=True)) == [(answer.case_id, "fail")]


def test_shrink_takes_a_case_and_its_rows_check(twice, sweep, cli):
    twice(wrong="n > 9", unwritten="n > 99")
    frame = sweep(*QUICK, "shapes=[{n:50},{n:500,name:lax,check:{atol:2}}]")
    ended = cli("shrink", frame.attrs["folder"], f"case={frame.case_id[1][:6]}", "--tries", 40)
    assert "Smallest: custom fp32 n=100 " in ended.out and "Passes:   custom fp32 n=99 " in ended.out
    assert len(load("outputs/latest")) <= 40


def test_there_may_be_nothing_to_shrink(twice, sweep, cli):
    twice(wrong="n > 9")
    frame = sweep(*QUICK, "grid.n=[5,50]")
    for words, text in {f"case={frame.case_id[0]}": "did not fail", "case=xyz": "no case whose id"}.items():
        ended = cli("shrink", words)
        assert ended.code == 2 and text in ended.err
    ended = cli("shrink", "check.atol=2")
    assert ended.code == 1 and "No case fails now" in ended.out


def test_shrink_takes_the_row_that_failed_among_those_of_one_id(twice, sweep, cli):
    twice(wrong="n > 2")
    sweep(*QUICK, "shapes=[{n:9,check:{atol:2}},{n:9}]")
    assert "Smallest: custom fp32 n=3 " in cli("shrink").out


@pytest.mark.parametrize(("small", "large"), [("1 / 0", "x[n]"), ("x.astype('f8')", "x[1:]")])
def test_an_error_does_not_shrink_to_another_error(twice, project, sweep, cli, small, large):
    twice()
    body = f"    if n < 4:\n        return {small}\n    if n > 10:\n        return {large}\n"
    project.write("mine.py", f"def twice(x, n):\n{body}    return 2 * x\n")
    sweep(*QUICK, "op.impls.mine={python:'mine.py:twice',arrays:numpy}", "impls=[mine]", "params.n=100")
    assert "Smallest: mine fp32 n=11 " in cli("shrink").out
