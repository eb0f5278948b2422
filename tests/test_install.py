"""The ways to install, each into a new environment. Each compiles the native libraries."""

import os
import subprocess
import sys

import pytest

from tests.conftest import CHECKOUT

pytestmark = pytest.mark.slow


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    ended = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.mark.parametrize("way", ["checkout", "wheel", "git"])
def test_an_installed_runner_does_its_work(tmp_path, way):
    clone, empty, python = tmp_path / "clone", tmp_path / "empty", tmp_path / "venv/bin/python"
    empty.mkdir()
    run("git", "clone", "--quiet", CHECKOUT, clone, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    source = {"checkout": ".", "git": f"git+file://{clone}"}.get(way)
    if way == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ".", cwd=clone)
        (source,) = tmp_path.glob("*.whl")
    run(python, "-m", "pip", "install", source, cwd=clone)

    # In the checkout's root, its own `runner` folder hides the installed one and has no libraries.
    folder = clone if way == "checkout" else empty
    assert "24 cases: 24 pass" in run(python, "-m", "runner", "experiment=mhc_post_sweep", cwd=folder)
    run(python, "-m", "runner", "report", cwd=folder)
    assert (folder / "outputs/latest/report.html").is_file()
    assert "12 pass" in run(
        python, "-m", "runner", "experiment=w8a16_matmul", "timing.timer=none", cwd=folder
    )
    assert "9 pass" in run(python, "-m", "runner", "experiment=scale_shift", "timing.timer=none", cwd=folder)
