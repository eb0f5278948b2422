"""Slow goldens are remembered between sweeps, and only while nothing that they depend on has changed."""

import pytest

OP = """
dtypes: [bf16]
params: {n: 64, unused: 0}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
golden: golden.py:golden
impls: {aclnn: {call: aclnnRelu}}
"""
GOLDEN = """
import os
import subprocess
import time
from pathlib import Path

import numpy as np

import early

def golden(x):
    import late

    with open("calls.txt", "a") as log:
        log.write("1")
    time.sleep(float(os.environ.get("SECONDS_TO_SLEEP", 1)))
    if "ASKS_A_PROGRAM" in os.environ:
        subprocess.run(["true"])
    scale = early.SCALE * late.SCALE * float(Path("scale.txt").read_text()) * int(os.environ.get("TERMS", 1))
    # The masked elements are wrong, so a lost mask would fail.
    return np.ma.array(np.where(x > 0, x * scale, 7), mask=x <= 0)
"""


@pytest.fixture
def rerun(project, sweep, monkeypatch):
    """Gives the statuses, and whether the golden was called."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.path / "cache"))
    project.write("conf/op/slow.yaml", OP + "check: {rule: exact}")
    project.write("golden.py", GOLDEN)
    for name, text in {"early.py": "SCALE = 1", "late.py": "SCALE = 1", "scale.txt": "1"}.items():
        project.write(name, text)

    def run(*overrides):
        log = project.write("calls.txt", "")
        frame = sweep("op=slow", "timing.timer=none", "op.impls.aclnn.args=[x,y]", *overrides)
        return " ".join(frame.status), bool(log.read_text())

    return run


def entries(project):
    return sorted(project.path.glob("cache/*/goldens/*/*.npz"))


def test_a_second_sweep_computes_only_what_has_changed(rerun, project, monkeypatch):
    assert rerun() == ("pass", True)
    assert rerun() == ("pass", False)
    assert rerun("check.rule=allclose", "tag=other") == ("pass", False)
    for other in ("seed=1", "check.golden=native", "golden_cache=false"):
        assert rerun(other) == ("pass", True), other
    assert rerun("check.golden=native") == ("pass", False)
    monkeypatch.setenv("TERMS", "2")  # which only starts as a terminal's variables do
    assert rerun() == ("fail", True)


@pytest.mark.parametrize("file", ["golden.py", "early.py", "late.py", "scale.txt"])
def test_an_edit_to_anything_that_it_read_is_seen(rerun, project, file):
    assert rerun() == ("pass", True)
    old, new = ("x * scale", "x + scale") if file == "golden.py" else ("1", "2")
    project.write(file, (project.path / file).read_text().replace(old, new))
    assert rerun() == ("fail", True)


def test_a_damaged_entry_is_computed_again(rerun, project):
    rerun()
    (entry,) = entries(project)
    content = bytearray(entry.read_bytes())
    content[300] ^= 1
    entry.write_bytes(content)
    assert rerun() == ("pass", True)
    assert rerun() == ("pass", False)


@pytest.mark.parametrize("variable", [("SECONDS_TO_SLEEP", "0"), ("ASKS_A_PROGRAM", "1")])
def test_a_quick_or_doubtful_golden_is_not_kept(rerun, project, monkeypatch, variable):
    monkeypatch.setenv(*variable)
    assert rerun() == ("pass", True)
    assert entries(project) == []


def test_the_longest_unused_go_beyond_the_limit(rerun, project):
    sized = ("params.n=70000", "golden_cache_mib=1")  # 0.6 MiB each
    rerun(*sized)
    rerun(*sized, "seed=1")
    assert len(entries(project)) == 1
    assert rerun(*sized, "seed=1") == ("pass", False)
