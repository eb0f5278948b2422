"""Whatever a kernel does to its process or its device costs one row."""

import re
import signal

import pandas as pd
import pytest

from runner.worker.host_memory import available_host_bytes
from tests.sweep.lab import by_impl, impls, is_running, log_of, sizes, verdicts, wait_until

# status, reason, stage, error_code, words of the message
FAULTS = {
    "segfaults": ("crash", "SIGSEGV", "launch", -signal.SIGSEGV, "about to read address 0"),
    "aborts": ("crash", "SIGABRT", "launch", -signal.SIGABRT, "tiling is inconsistent"),
    "exits": ("crash", "exit", "launch", 0, "exited with code 0"),
    "faults": ("error", None, "sync", 507015, "the test's AI Core exception"),
    "returns_error": ("error", None, "launch", 42, "returns_error failed with 42"),
    "dies_on_load": ("crash", "SIGABRT", "library", -signal.SIGABRT, "a static constructor failed"),
    "dies_in_setup": ("crash", "SIGABRT", "setup", -signal.SIGABRT, "the tiling function failed"),
    "forks_and_aborts": ("crash", "SIGABRT", "launch", -signal.SIGABRT, "killed by SIGABRT"),
    "hangs": ("timeout", None, "sync", None, "after 2 s"),
    "prints_forever": ("timeout", None, "launch", None, "still going"),
}


@pytest.fixture(scope="module")
def faulted(shared_lab):
    """A right kernel follows each wrong one."""
    followers = [f"+op.impls.after_{name}=${{op.impls.right}}" for name in FAULTS]
    order = [each for name in FAULTS for each in (name, f"after_{name}")]
    return shared_lab.run("op=twice", *followers, impls(*order), "timeout_s=2")


def pids(lab):
    file = lab.path / "pids.txt"
    return file.read_text().split() if file.exists() else []


@pytest.mark.parametrize("impl", FAULTS)
def test_a_fault_costs_one_row(faulted, impl):
    rows = by_impl(faulted)
    row, (*expected, words) = rows[impl], FAULTS[impl]
    found = [None if pd.isna(each) else each for each in (row.status, row.reason, row.stage, row.error_code)]
    assert found == expected
    assert words in row.message
    assert rows[f"after_{impl}"].status == "pass"


def test_endless_output_fills_neither_the_row_nor_the_disk(faulted):
    assert len(by_impl(faulted)["prints_forever"].message) < 3000
    assert len(log_of(faulted)) < 2 << 20


def test_a_crashed_workers_child_is_ended(faulted, shared_lab):
    _, child = pids(shared_lab)
    wait_until(lambda: not is_running(child))


def test_a_child_that_returns_from_the_launcher_does_not_answer(lab):
    frame = lab.run("op=twice", impls("forks_and_both_return", "one_wrong", "right"))
    assert verdicts(frame) == ["pass", "fail mismatch", "pass"]


def test_no_worker_or_child_outlives_a_killed_runner(lab):
    with lab.start("op=twice", impls("forks_and_hangs")) as process:
        wait_until(lambda: pids(lab))
        assert all(map(is_running, pids(lab)))
        process.kill()
    wait_until(lambda: not any(map(is_running, pids(lab))))


def test_a_slow_import_is_not_the_next_cases_time(lab):
    (lab.path / "slow.py").write_text("import time\ntime.sleep(1.2)\ndef twice(x):\n    return x + x\n")
    frame = lab.run("op=twice", impls("aborts", "right"), "op.golden=slow.py:twice", "timeout_s=1")
    assert verdicts(frame) == ["crash SIGABRT", "pass"]


def test_too_large_for_the_device(lab):
    frame = lab.run("op=twice", impls("right"), sizes([2**26, 8]), HOSTACL_MEMORY_MB=256)
    assert (verdicts(frame), frame.stage[0]) == (["error", "pass"], "memory")
    assert "needs 768 MiB of device memory (x 256 MiB, y 256 MiB, scratch 256 MiB)" in frame.message[0]


def test_too_large_for_the_host(lab):
    """The buffers take 12 bytes an element, and the host's copies and goldens 24 more."""
    frame = lab.run(
        "op=twice", impls("right"), sizes([available_host_bytes() // 24, 8]), HOSTACL_MEMORY_MB=2**23
    )
    assert verdicts(frame) == ["error", "pass"]
    assert re.search(r"needs [\d.]+ .iB of host memory \(x [\d.]+ .iB, y ", frame.message[0])


def test_workers_import_neither_pandas_nor_hydra(lab):
    frame = lab.run("op=twice", impls("reports_modules"), sizes([8, 9]), "dump=all")
    assert {line for line in log_of(frame).splitlines() if "heavy" in line} == {"heavy modules: []"}
