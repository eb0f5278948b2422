"""Interrupted and killed sweeps lose nothing, and `resume` runs only what it must."""

import os
import random
import shutil
import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import runner
from runner.results.store import read_sweep, stored_fingerprints
from tests.conftest import start_runner
from tests.sweep.lab import KERNELS, impls, sizes, verdicts, wait_until

LAUNCHES_PER_CASE = 4  # without timing: three poisons, and new inputs


def launched_by(lab, *words, **environment):
    """The rows, and the (kernel, n) of the cases that this command launched."""
    before = len(lab.launches())
    frame = lab.call(*words, **environment)
    return frame, {launch[:2] for launch in lab.launches()[before:]}


def test_resume_runs_what_is_missing_or_changed(lab, tmp_path_factory):
    for name in ("a", "b"):
        shutil.copy(lab.libraries / "libtest_kernels.so", lab.path / f"lib{name}.so")
    golden = shutil.copy(KERNELS / "goldens.py", lab.path / "mine.py")
    own = (
        "op.impls.logged.library=./liba.so",
        "op.impls.logged_too.library=./libb.so",
        "op.golden=mine.py:twice",
    )
    lab.run("-m", "op=twice", impls("logged", "logged_too"), "params.n=1,2", *own)
    everything = {(kernel, n) for kernel in ("logged", "logged_too") for n in (1, 2)}
    resume = f"resume={lab.latest}"
    elsewhere = replace(lab, path=tmp_path_factory.mktemp("elsewhere"))

    frame, launched = launched_by(elsewhere, resume)
    assert (verdicts(frame), launched) == (["pass"] * 4, set())

    with (lab.path / "libb.so").open("ab") as library:
        library.write(b"rebuilt")
    assert launched_by(elsewhere, resume)[1] == {("logged_too", 1), ("logged_too", 2)}

    golden.write_text(golden.read_text().replace("return x + x\n", "return 3 * x\n"))
    frame, launched = launched_by(lab, resume)
    assert (verdicts(frame), launched, frame.attrs["exit_code"]) == (["fail mismatch"] * 4, everything, 1)

    frame, launched = launched_by(lab, resume, "check.golden=none")
    assert (verdicts(frame), launched, frame.attrs["exit_code"]) == (["unchecked"] * 4, everything, 0)

    frame, launched = launched_by(lab, resume, "params.n=2,3")
    assert (len(frame), launched) == (6, {("logged", 3), ("logged_too", 3)})


@pytest.mark.parametrize("changed", ["impl", "golden"])
def test_resume_sees_the_files_that_python_opens(project, sweep, changed):
    for name in ("impl", "golden"):
        project.write(f"{name}.txt", "2")
        project.write(f"my_{name}.py", f"def scale(x):\n    return x * int(open('{name}.txt').read())\n")
    project.write(
        "conf/op/scale.yaml",
        "dtypes: [fp32]\ninputs: {x: {shape: [8]}}\noutputs: {y: {shape: [8]}}\ngolden: my_golden.py:scale\n"
        "impls: {mine: {python: 'my_impl.py:scale', arrays: numpy}}\n",
    )
    first = sweep("op=scale", "timing.timer=none")
    assert list(sweep("resume=outputs/latest").started_at) == list(first.started_at) and first.passed.all()
    project.write(f"{changed}.txt", "3")
    assert list(sweep("resume=outputs/latest").status) == ["fail"]


def test_resume_retries_a_kill_from_outside_but_not_a_crash(lab):
    first = lab.run("op=twice", impls("aborts", "is_killed"))
    again = lab.call(f"resume={lab.latest}")
    assert verdicts(again) == ["crash SIGABRT", "crash SIGKILL"]
    assert list(again.started_at > first.started_at) == [False, True]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_leaves_a_valid_parquet(lab, number):
    with lab.start("op=twice", impls("logged", "hangs"), sizes([1, 2])) as process:
        wait_until(lambda: lab.launches() and stored_fingerprints(lab.latest))
        for _ in range(3):
            process.send_signal(number)
            time.sleep(0.02)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, "")
    assert "To finish it: python -m runner resume=outputs/twice/" in out
    assert list(pd.read_parquet(lab.latest / "results.parquet").status) == ["pass"]


def test_a_signal_to_every_process_of_a_job_leaves_a_valid_parquet(lab):
    def family(pid):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [pid, *(each for child in children for each in family(int(child)))]

    with lab.start("op=twice", impls("logged", "hangs"), sizes([1])) as process:
        wait_until(lambda: lab.launches() and stored_fingerprints(lab.latest))
        for pid in family(process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        out, _ = process.communicate(timeout=60)
    assert process.returncode == 130 and "1 pass" in out
    assert pd.read_parquet(lab.latest / "results.parquet").status[0] == "pass"


def test_a_signal_before_the_first_row_leaves_an_empty_parquet(lab):
    with lab.start("op=twice", impls("hangs")) as process:
        wait_until(lambda: list(lab.path.glob("outputs/twice/*")))
        process.terminate()
        assert process.wait(timeout=60) == 130
    assert pd.read_parquet(lab.latest / "results.parquet").empty


@pytest.mark.slow
def test_signals_at_random_moments(lab):
    moments = random.Random(1)
    lab.run("op=twice", impls("logged"), sizes([1]))
    for turn in range(30):
        words = (f"resume={lab.latest}", sizes(range(1, 2000)))
        with start_runner(*words, cwd=lab.path, env={"NAP_US": "20000"}) as process:
            wait_until(lambda: catches_sigterm(process.pid))
            time.sleep(moments.uniform(0, 1.5))
            process.send_signal((signal.SIGINT, signal.SIGTERM)[turn % 2])
            _, err = process.communicate(timeout=60)
        assert (process.returncode, err) in ((130, ""), (130, "Interrupted.\n"))
        assert pd.read_parquet(lab.latest / "results.parquet").passed.all()


def catches_sigterm(pid):
    with Path(f"/proc/{pid}/status").open() as status:
        (caught,) = [int(line.split()[1], 16) for line in status if line.startswith("SigCgt")]
    return caught >> (signal.SIGTERM - 1) & 1


def kill_at_random(lab, process, moments):
    """One kill in three falls in the start-up; the others fall among the cases."""
    before = len(lab.launches())
    if before and moments.random() < 1 / 3:
        time.sleep(moments.uniform(0, 1))
    else:
        wait_until(lambda: len(lab.launches()) > (before or 2 * LAUNCHES_PER_CASE))  # so a row is stored
        time.sleep(moments.uniform(0, 0.15))
    process.kill()
    assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize("kills", [5, pytest.param(50, marks=pytest.mark.slow)])
def test_kills_at_random_moments(lab, kills):
    moments, cases = random.Random(kills), range(1, 40 * kills)
    options = {"cwd": lab.path, "env": {"NAP_US": "10000"}}
    words = lab.words("op=twice", impls("logged"), sizes(cases))
    launches_when_stored = {}
    for _ in range(kills):
        with start_runner(*words, **options) as process:
            kill_at_random(lab, process, moments)
        words = [f"resume={lab.latest}"]
        stored = read_sweep(lab.latest).param_n if stored_fingerprints(lab.latest) else []
        counts = Counter(launch.n for launch in lab.launches())
        launches_when_stored = {n: counts[n] for n in stored} | launches_when_stored
    frame = lab.call(*words)
    assert list(frame.param_n) == list(cases)
    assert frame.passed.all()
    counts = Counter(launch.n for launch in lab.launches())
    assert launches_when_stored and all(counts[n] == count for n, count in launches_when_stored.items())
    assert sum(count > LAUNCHES_PER_CASE for count in counts.values()) <= kills


def test_a_running_sweep_cannot_be_resumed_and_others_get_their_own_folder(lab):
    with lab.start("op=twice", impls("logged", "hangs")) as process:
        try:
            wait_until(lab.launches)
            running = lab.latest
            with pytest.raises(runner.RunnerError, match="still running"):
                lab.call(f"resume={running}")
            assert verdicts(lab.run("op=twice", impls("right"))) == ["pass"]
            assert lab.latest != running
        finally:
            process.kill()
