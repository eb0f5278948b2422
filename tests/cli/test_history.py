import shutil
import subprocess

import numpy as np
import pytest

from runner.analysis.steps import find_steps
from tests.results.rows import HOSTILE, make_row, store_sweep


@pytest.fixture
def history(cli, project, monkeypatch):
    """Each sweep is a list of the arguments of its rows, and has a commit of its own."""
    monkeypatch.setenv("COLUMNS", "120")

    def run(sweeps, *argv):
        for at, rows in enumerate(sweeps):
            origin = {"commit": f"c{at:06}" + "f" * 33, "dirty": False, "started_at": 1e9 + 3600 * at}
            store_sweep(project.path / "outputs", [make_row(**(origin | row)) for row in rows])
        ended = cli("history", *argv)
        assert ended.code == 0, ended.err
        return ended.out

    return run


def timed(*times, **fields):
    return [[{"time_us": time_us, **fields}] for time_us in times]


def test_it_marks_the_commits_where_a_case_slowed_broke_and_recovered(history):
    wrong = [[{"status": "fail", "reason": "overrun", "dirty": True}]]
    text = history(timed(100, 101, 99, 130, 131, 129) + wrong + timed(130))
    assert "add custom fp32 8 100 ▁▁▁▅▅▅x▅ 130 pass c000007" in " ".join(text.split())
    changes = [line.strip() for line in text.splitlines() if line.startswith("  ") and "sweeps" not in line]
    assert changes == [
        "At c000003 (2001-09-09 04:46 UTC), since c000002",
        "add custom fp32: 1.30x slower: 100 -> 130 us",
        "At c000006+ (2001-09-09 07:46 UTC), since c000005",
        "add custom fp32: pass -> fail (overrun)",
        "At c000007 (2001-09-09 08:46 UTC), since c000006+",
        "add custom fp32: fail (overrun) -> pass",
    ]


@pytest.mark.parametrize(
    "other",
    [{"device": "Ascend910B3"}, {"timer": "wall"}, {"cache": "hot"}, {"model": "Ascend910B3"}, {"ranks": 2}],
)
def test_it_never_joins_times_that_mean_different_things(history, other):
    text = history(timed(100, 100) + timed(500, 500, **other))
    assert text.count("No change found") == 2


def test_a_failure_goes_with_the_timer_that_it_would_have_had(history):
    cold, hot = ({"cache": cache, "conditions_id": cache} for cache in ("cold", "hot"))
    both = [{"time_us": 90.0, **cold}, {"time_us": 10.0, "variant": 1, **hot}]
    text = history([both, [both[0], {"status": "crash", "variant": 1, "conditions_id": "hot"}]])
    assert text.index("No change found") < text.index("hot cache") < text.index("pass -> crash")


def test_the_machine_is_not_mistaken_for_a_commit(history):
    assert "No change found" in history(timed(100, 100, 100, 150, 150, 150, commit="a" * 40))


def test_the_models_counts_are_followed(history):
    sweeps = [[{"model": "Ascend910B3", "gm_read_bytes": size}] for size in (4096, 4096, 4128)]
    assert "gm_read_bytes: 4,096 -> 4,128" in history(sweeps)


def test_copied_files_are_read_and_a_damaged_one_is_named(history, cli, project):
    history([[{"time_us": 5.0, "tag": "x"}, {"time_us": 9.0, "dtype": "fp16"}]] * 3)
    project.write("flat/cut.parquet", "PAR1")
    for at, path in enumerate(project.path.glob("outputs/demo/*/results.parquet")):
        shutil.copy(path, f"flat/{at}.parquet")
    ended = cli("history", "flat", "--where", "tag=x")
    assert "3 sweeps" in ended.out and "fp16" not in ended.out and "cut.parquet" in ended.err
    assert "Loosen --where" in cli("history", "--where", "tag=y").err
    assert "Did you mean 'gbps'" in cli("history", "--where", "gpbs>1").err


def test_the_page_draws_each_case_and_marks_its_change(history, browser, project):
    history(
        [*timed(100, 100, 100, 150, 150, op=HOSTILE), [{"op": HOSTILE, "status": "crash"}]], "-o", "h.html"
    )
    browser.open(project.path / "h.html", width=375)
    browser.wait_for("document.querySelector('.shapelayer path')")
    assert browser.texts("#verdict") == ["1 of 1 case changed; 1 failing now"]
    assert browser.texts("li span") == ["pass -> crash", "1.50x slower: 100 -> 150 us"]
    assert (len(browser.texts(".point")), len(browser.texts(".shapelayer path"))) == (6, 2)
    assert "c000005" in browser.texts(".xtick") and "</script><img" in browser.texts("h3")[0]
    assert browser.evaluate("document.documentElement.scrollWidth") == 375 and browser.problems == []


def test_rows_record_the_state_of_the_repository(sweep, project):
    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def state():
        frame = sweep("op=relu", "dtypes=[fp32]", "timing.timer=none")
        return [*frame.commit.dropna(), *frame.dirty.dropna()]

    git("init")
    git("add", project.write("kernel.cpp", "one").name)
    assert state() == []
    git("commit", "-m", "first")
    assert state() == [git("rev-parse", "HEAD"), False]
    project.write("kernel.cpp", "two")
    assert state() == [git("rev-parse", "HEAD"), True]


@pytest.mark.parametrize("noise", [0.01, 0.05, 0.15])
def test_noise_and_outliers_make_no_step(noise):
    rng = np.random.default_rng(0)
    alarms = 0
    for _ in range(50):
        times = 100 * rng.lognormal(0, noise, 200)
        times[10:190:17] *= 3
        alarms += bool(find_steps(list(times), [True] * 200, 0.05))
    assert alarms <= 1


def test_a_short_spell_in_a_long_series_is_found_at_both_ends():
    times = 100 * np.random.default_rng(0).lognormal(0, 0.02, 500)
    times[200:210] *= 1.2
    times[400:] *= 1.03
    assert [step.at for step in find_steps(list(times), [True] * 500, 0.05)] == [200, 210]


def test_a_build_differs_if_anything_that_its_library_uses_does(history):
    same = {"commit": "a" * 40, "library_sha256": "1"}
    out = history([*timed(10, 10, 10, build_id="a", **same), *timed(20, 20, 20, build_id="b", **same)])
    assert "2.00x slower" in out and "same library" not in out
