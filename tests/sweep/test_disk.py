"""A full or unwritable disk, and a closed output, cost no stored row."""

import os
import resource
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import runner
from tests.conftest import run_runner
from tests.sweep.lab import impls, sizes

CASES = range(1, 200)


def test_a_full_disk_keeps_its_rows_and_can_be_resumed(lab):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    options = {"preexec_fn": limit_files, "env": {"PYTHONDONTWRITEBYTECODE": "1"}}
    with lab.start("op=twice", impls("logged"), sizes(CASES), **options) as process:
        _, err = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "Cannot write" in err and "Free some space" in err and "resume=" in err
    assert "Traceback" not in err
    reached = max(launch.n for launch in lab.launches())
    launches = len(lab.launches())
    assert 1 < reached < max(CASES)
    assert list(lab.call(f"resume={lab.latest}").param_n) == list(CASES)
    assert lab.launches()[launches].n == reached  # the one whose row did not fit


def test_an_unwritable_output_dir_launches_nothing(lab):
    (lab.path / "taken").write_text("mine")
    with pytest.raises(runner.RunnerError, match=r"Cannot write taken/twice.*choose another"):
        lab.run("op=twice", impls("logged"), "output_dir=taken")
    assert (lab.launches(), (lab.path / "taken").read_text()) == ([], "mine")


def test_a_closed_pipe_loses_nothing(lab):
    reader, writer = os.pipe()
    os.close(reader)
    with lab.start("op=twice", impls("right"), sizes([1, 2]), stdout=writer) as process:
        os.close(writer)
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (0, "")
    assert list(pd.read_parquet(lab.latest / "results.parquet").status) == ["pass", "pass"]


def test_closed_standard_files_lose_nothing(lab):
    options = {"stdout": subprocess.DEVNULL, "preexec_fn": lambda: os.closerange(0, 2)}
    with lab.start("op=twice", impls("right"), **options) as process:
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (0, "")
    assert list(pd.read_parquet(lab.latest / "results.parquet").status) == ["pass"]


def test_a_dump_that_does_not_fit_warns_and_leaves_no_file(lab):
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))}
    with lab.start("op=twice", impls("right"), "params.n=50000", "dump=all", **options) as process:
        out, _ = process.communicate(timeout=60)
    assert process.returncode == 0 and "not_dumped" in out
    assert list((lab.latest / "dump").iterdir()) == []


@pytest.mark.parametrize("command", ["show", "list"])
def test_output_to_a_full_disk_is_an_error_without_a_traceback(lab, command):
    lab.run("op=twice", impls("right"))
    with Path("/dev/full").open("w") as full:
        ended = run_runner(command, cwd=lab.path, stdout=full)
    assert (ended.code, ended.err) == (
        2,
        f"error: Cannot write the output: {os.strerror(28)}. Free some space.\n",
    )
