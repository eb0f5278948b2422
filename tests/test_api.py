"""`runner.run`, as a notebook or a test suite uses it."""

import gc
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import runner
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
