"""Rerunning one case, and running it where a debugger can see it."""

import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import runner
from runner.cases.case import digest
from tests.conftest import CHECKOUT, run_runner
from tests.sweep.lab import KERNELS, impls, sizes, verdicts


def test_repro_reruns_one_case_without_the_op_file(lab):
    home = lab.path / "我的 kernels (it's new)"
    shutil.copytree(KERNELS, home / "conf")
    shutil.copy(lab.libraries / "libtest_kernels.so", home)
    words = ("-m", "op=twice", impls("right", "one_wrong"), sizes([8, 9]), "seed=3,4", "timing.timer=none")
    original = replace(lab, path=home).call(*words).iloc[-1]
    shutil.rmtree(home / "conf/op")

    python, dash_m, module, *arguments = shlex.split(original.repro)
    again = lab.call(*arguments)
    assert (python, dash_m, module) == ("python", "-m", "runner")
    assert (verdicts(again), again.case_id[0], again.seed[0]) == (["fail mismatch"], original.case_id, 4)
    assert again.message[0] == original.message


def test_repro_of_a_case_whose_id_reads_as_a_number(lab):
    def case_id(n):
        return digest("twice", "right", "fp32", {"n": n, "how": "well"})

    n = next(n for n in itertools.count(1) if re.fullmatch(r"\d+e\d+", case_id(n)))
    repro = lab.run("op=twice", impls("right"), sizes([1, n])).repro[1]
    assert list(lab.call(*shlex.split(repro)[3:]).case_id) == [case_id(n)]


@pytest.mark.skipif(shutil.which("gdb") is None, reason="needs gdb")
def test_gdb_stops_in_a_kernel(lab):
    commands = ("set breakpoint pending on", "break one_wrong", "run", "kill")
    gdb = ["gdb", "-nx", "-batch", "--readnever", *(word for each in commands for word in ("-ex", each))]
    sweep = [sys.executable, "-m", "runner", *lab.words("op=twice", impls("one_wrong"), "isolate=false")]
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT), "DEBUGINFOD_URLS": ""}
    ended = subprocess.run(
        [*gdb, "--args", *sweep], cwd=lab.path, env=environment, capture_output=True, text=True, timeout=120
    )
    if "ptrace" in ended.stderr:
        pytest.skip("this system forbids tracing")
    assert any("Breakpoint 1," in line and "one_wrong" in line for line in ended.stdout.splitlines())


def test_one_process_runs_collectives_and_goes_on_after_a_device_fault(lab):
    words = lab.words(
        "-m", "op=sum_ranks", impls("right"), "params.world=2,1", "devices=all", "isolate=false"
    )
    assert run_runner(*words, cwd=lab.path).code == 0
    assert verdicts(runner.load(lab.latest)) == ["pass", "pass"]
    run_runner(*lab.words("op=twice", impls("faults", "right"), "isolate=false"), cwd=lab.path)
    assert verdicts(runner.load(lab.latest)) == ["error", "pass"]


def test_one_process_does_not_spread_cases(lab):
    with pytest.raises(runner.RunnerError, match="runs one device in this process"):
        lab.run("op=twice", impls("right"), "isolate=false", "devices=[0,1]")
