import json
import os
import shlex

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNNER_BUILD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def compiles(project, monkeypatch):
    """Wraps the C++ compiler. `compiles()` is how many files it has compiled since the last call."""
    log, real = project.write("tools/calls", ""), os.environ.get("CXX", "c++")
    hook = shlex.quote(str(project.path / "tools/hook"))
    script = f'#!/bin/sh\necho " $* " >> {shlex.quote(str(log))}\n{real} "$@" || exit\n'
    script += 'case "$*" in */dev/null) exit ;; esac\n'  # a probe of a flag
    script += f"[ ! -f {hook} ] || . {hook}\n"
    wrapper = project.write("tools/cxx", script)
    wrapper.chmod(0o755)
    monkeypatch.setenv("CXX", shlex.quote(str(wrapper)))

    def count():
        calls = log.read_text().splitlines()
        log.write_text("")
        return sum(" -c " in call for call in calls)

    return count


@pytest.fixture
def op(project):
    """`op(custom={...})` writes the op `k`, y = 2 * x, with these impls."""

    def write(dtypes=("fp32",), **impls):
        project.write("golden.py", "def golden(x):\n    return 2 * x\n")
        tensors = {"inputs": {"x": {"shape": ["n"]}}, "outputs": {"y": {"shape": ["n"]}}}
        config = {"dtypes": dtypes, "params": {"n": 1000}, **tensors, "golden": "golden.py:golden"}
        project.write("conf/op/k.yaml", json.dumps({**config, "impls": impls}, indent=1))

    return write


@pytest.fixture
def run(sweep):
    return lambda *overrides: sweep("op=k", "timing.timer=none", *overrides)
