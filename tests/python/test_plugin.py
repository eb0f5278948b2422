"""`pytest --runner`, as a command of its own."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.conftest import CHECKOUT, Ended

OP = """
params: {n: 8, mode: right}
requires: n > 0
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
golden: twice.py:golden
impls: {mine: {python: "twice.py:launch", arrays: numpy}}
"""
FUNCTIONS = """
def golden(x):
    return 2 * x

def launch(x, mode):
    print("launched", mode)
    return 2 * x if mode == "right" else 3 * x
"""
HEAD = "defaults: [{override /op: twice}]\ntiming: {timer: none}\n"
MIXED = """
shapes:
  - {n: 16}
  - {n: 0}
  - {mode: wrong, name: off by half}
  - {mode: known, expect: {status: fail, why: still open}}
  - {n: 32, expect: fail}
  - {n: 64}
"""
OUTCOMES = {
    "mine-fp32-n:16-mode:right": "passed",
    "mine-fp32-n:0-mode:right": "skipped",
    "off_by_half-mine-fp32-n:8-mode:wrong": "failure",
    "mine-fp32-n:8-mode:known": "xfail",
    "mine-fp32-n:32-mode:right": "failure",
    "mine-fp32-n:64-mode:right": "passed",
    "mine-fp32-n:10": "passed",
    "mine-fp32-n:20": "passed",
}


@pytest.fixture
def run_pytest(project):
    project.write("conf/op/twice.yaml", OP)
    project.write("twice.py", FUNCTIONS)
    project.write("conf/experiment/mixed.yaml", HEAD + MIXED)
    project.write("conf/experiment/team/right.yaml", HEAD + "grid: {n: [10, 20]}")
    project.write("test_own.py", "def test_own():\n    pass")

    def run(*words):
        environment = {name: text for name, text in os.environ.items() if not name.startswith("PYTEST_")}
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", *words],
            env=environment | {"PYTHONPATH": str(CHECKOUT), "COLUMNS": "200"},
            capture_output=True,
            text=True,
            check=False,
        )
        return Ended(done.returncode, done.stdout, done.stderr)

    return run


def outcomes(path):
    def outcome(test):
        marks = [each for each in test if each.tag in ("failure", "error", "skipped")]
        return "passed" if not marks else "xfail" if "xfail" in marks[0].get("type", "") else marks[0].tag

    return {test.get("name"): outcome(test) for test in ElementTree.parse(path).iter("testcase")}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_each_case_is_a_test_and_all_are_one_sweep(run_pytest, project, sweep, workers):
    ended = run_pytest("--runner", "conf", "--junitxml=junit.xml", "-n", workers)
    assert ended.code == 1, ended.out + ended.err
    assert outcomes("junit.xml") == OUTCOMES
    for text in ("fail mismatch: y: ", "python -m runner replay=", "launched wrong", "Expected fail, but"):
        assert text in ended.out
    assert "Traceback" not in ended.out
    (parquet,) = project.path.glob("outputs/pytest/*/results.parquet")
    assert f"Results: {parquet.relative_to(project.path)}" in ended.out
    frame = pd.read_parquet(parquet)
    assert frame.groupby("experiment").size().to_dict() == {"mixed": 6, "team/right": 2}
    assert sweep(f"resume={parquet.parent}").started_at.tolist() == frame.started_at.tolist()


def test_pytests_own_flags_choose_and_stop(run_pytest, project):
    listed = run_pytest("--runner", "conf", "--collect-only", "-k", "n:16 or n:20")
    assert listed.out.splitlines()[:2] == [
        "conf/experiment/mixed.yaml::mine-fp32-n:16-mode:right",
        "conf/experiment/team/right.yaml::mine-fp32-n:20",
    ]
    assert not (project.path / "outputs").exists()
    assert "1 failed, 1 passed, 1 skipped" in run_pytest("--runner", "conf", "-x").out
    assert len(pd.read_parquet("outputs/latest/results.parquet")) == 3
    project.write("twice.py", FUNCTIONS.replace("3 * x", "2 * x"))
    again = run_pytest("--runner", "conf", "--lf", "--junitxml=junit.xml")
    assert (again.code, outcomes("junit.xml")) == (0, {"off_by_half-mine-fp32-n:8-mode:wrong": "passed"})


def test_named_tests_run_beside_an_experiment_with_overrides(run_pytest):
    words = ("--runner", "conf/experiment/team/right.yaml", "--runner-set", "grid.n=[9]", "test_own.py")
    assert run_pytest(*words, "--junitxml=junit.xml").code == 0
    assert outcomes("junit.xml") == {"test_own": "passed", "mine-fp32-n:9": "passed"}


def test_a_wrong_config_costs_only_its_own_tests(run_pytest, project):
    project.write("conf/experiment/mixed.yaml", HEAD + "grid: {m: [1]}")
    project.write("conf/experiment/shapes.yaml", HEAD + "grid: {n: [9, 2.5]}")
    ended = run_pytest("--runner", ".", "--continue-on-collection-errors", "--junitxml=junit.xml")
    assert sorted(outcomes("junit.xml").values()) == ["error", "failure", "passed", "passed", "passed"]
    assert "mixed.yaml:3: grid.m" in ended.out
    assert "2.5 is not a whole number" in ended.out
    missing = run_pytest("--runner", "nowhere")
    assert (missing.code, "nowhere does not exist" in missing.err) == (4, True)


def test_without_the_flag_nothing_of_the_runner_is_imported(run_pytest, project):
    project.write(
        "test_own.py",
        "import sys\ndef test_own(pytestconfig):\n    assert pytestconfig.option.runner_paths is None\n"
        "    assert not {'runner', 'numpy'} & sys.modules.keys()",
    )
    ended = run_pytest()
    assert (ended.code, "1 passed" in ended.out) == (0, True), ended.out
