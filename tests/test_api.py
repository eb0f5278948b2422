"""`runner.run` and `runner.api`, as a notebook, a test suite or a search uses them."""

import gc
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import runner
from runner import api
from tests.conftest import build_library

OP = """
name: constant
outputs:
  y: {shape: [1]}
golden: golden.py:one
impls:
  mine: {library: ./libmine.so, call: "void fill(float* y)"}
"""
QUICK = ("op=relu", "dtypes=[fp32]", "timing.timer=none")


def held():
    """The files, child processes, threads and signal handlers of this process."""
    gc.collect()
    children = "".join(path.read_text() for path in Path("/proc/self/task").glob("*/children"))
    files = len(list(Path("/proc/self/fd").iterdir()))
    return files, children, threading.active_count(), signal.getsignal(signal.SIGINT)


def test_repeated_runs_see_a_rebuilt_library_and_leak_nothing(project, sweep):
    project.write("conf/op/constant.yaml", OP)
    project.write("golden.py", "def one():\n    return [1.0]\n")

    def status_of(body):
        source = project.write("mine.cpp", f'extern "C" void fill(float* y) {{ {body}; }}')
        build_library(source, project.path / "libmine.so")
        return sweep("op=constant", "timing.timer=none").status.item()

    assert status_of("*y = 2") == "fail"
    before = held()
    assert status_of("*y = 1") == "pass"
    assert status_of("*y = 1; __builtin_abort()") == "crash"
    with pytest.raises(runner.RunnerError, match="Did you mean 'constant'"):
        sweep("op=constnat")
    assert held() == before


def test_a_run_on_another_thread_returns_what_it_stored(sweep, capsys):
    with ThreadPoolExecutor(1) as thread:
        frame = thread.submit(sweep, *QUICK).result()
    assert (frame.passed.all(), frame.attrs["exit_code"]) == (True, 0)
    stored = pd.read_parquet(Path(frame.attrs["folder"]) / "results.parquet")
    assert list(stored.case_id) == list(frame.case_id)
    assert capsys.readouterr().out == ""


COUNTED = """
params: {n: 8}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
golden: golden.py:relu
impls:
  aclnn: {params: {variant: 0}, call: aclnnRelu, args: [x, y]}
"""
COUNTING_GOLDEN = """
import os
def relu(x, n):
    with open("goldens.txt", "a") as log:
        print(os.getpid(), n, file=log)
    return x.clip(0)
"""


@pytest.fixture
def goldens(project):
    """The process and the size of each golden that was computed."""
    project.write("conf/op/counted.yaml", COUNTED)
    project.write("golden.py", COUNTING_GOLDEN)
    return lambda: [tuple(map(int, line.split())) for line in Path("goldens.txt").read_text().splitlines()]


def test_a_runner_takes_batch_after_batch_on_warm_workers(goldens):
    planned = api.plan("op=counted", "grid.n=[1,2,3]", "timing.timer=none")
    before = held()
    with api.Runner(planned) as engine:
        first = engine.evaluate(planned.cases[:0:-1])
        second = engine.evaluate([engine.case("aclnn", "float16", {"n": 9}), planned.cases[1]])
        assert engine.case("aclnn", "fp32", {"n": 1}) == planned.cases[0]
    assert [(row.params["n"], row.status) for row in first + second] == [(n, "pass") for n in (3, 2, 9, 2)]
    assert len({pid for pid, _ in goldens()}) == 1
    assert engine.results.param_n.tolist() == [2, 3, 9]
    assert runner.load(engine.folder).started_at.idxmax() == 0  # the case that ran twice has its later row
    assert held() == before


def test_a_bad_case_is_refused_and_the_runner_goes_on(goldens):
    planned = api.plan("op=counted", "timing.timer=none")
    with api.Runner(planned) as engine:
        with pytest.raises(runner.RunnerError, match="Did you mean 'aclnn'"):
            engine.case("acln", "fp32", {})
        with pytest.raises(runner.RunnerError, match=r"op\.inputs\.x\.shape"):
            engine.evaluate([engine.case("aclnn", "fp32", {"n": -1})])
        assert not Path("outputs").exists()
        assert engine.evaluate(planned.cases)[0].passed


def test_the_jobs_of_a_multirun_share_a_golden(goldens, sweep):
    frame = sweep("-m", "op=counted", "grid.n=[16,32]", "params.variant=1,2,4,8", "timing.timer=none")
    assert frame.passed.tolist() == [True] * 8
    assert [n for _, n in goldens()] == [16, 32]


def test_a_speedup_is_against_the_baseline_under_the_same_conditions(sweep):
    words = ("op=vec_add", "dtypes=[fp32]", "impls=[custom,aclnn]", "baseline=aclnn", "timing.warmup=1")
    words += ("timing.cache=hot", "timing.repeat=3")
    first = sweep(*words, "params.block_dim=1")
    frame = sweep(f"resume={first.attrs['folder']}", "params.block_dim=2", "timing.statistic=min")
    frame = frame.set_index(["impl", "statistic"])
    assert frame.baseline_fingerprint["custom", "min"] == frame.fingerprint["aclnn", "min"]
    assert pd.isna(frame.speedup["custom", "median"])  # its baseline's row has been replaced
