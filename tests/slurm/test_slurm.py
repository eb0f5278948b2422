import os
import subprocess
from pathlib import Path

import pytest

from tests.cluster import gated
from tests.conftest import run_runner, start_runner

pytestmark = pytest.mark.skipif("RUNNER_TEST_SLURM" not in os.environ, reason="needs `make test-slurm`")


def _slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_only_loopback_exists():
    links = _slurm("ip", "-brief", "link", "show", "up")
    assert (links[0], len(links)) == ("lo", 4)


def test_a_cancelled_job_is_resumed(project):
    gated.write_op(project, gate=True)
    runner = start_runner(*gated.SHARDED, "+cluster=slurm")
    gated.wait_at_gate()
    (second,) = [
        job for job in _slurm("squeue", "--noheader", "--array", "--format=%i") if job.endswith("_1")
    ]
    _slurm("scancel", second)
    out, err = runner.communicate(timeout=180)
    print(out, err)
    assert runner.returncode == 1
    assert gated.statuses() == gated.AFTER_LOSING_SHARD_1

    Path("gate").unlink()
    resumed = run_runner("resume=outputs/latest")
    print(resumed.out, resumed.err)
    assert resumed.code == 0
    assert "submitit_slurm" in resumed.out
    assert gated.statuses() == gated.ALL_PASS
    assert gated.times_run() == gated.ONCE_BUT_FOR_THE_GATED


def test_one_job_in_a_folder_with_a_space(project):
    ended = run_runner("op=vec_add", "timing.timer=none", "+cluster=slurm", "output_dir=结果 two")
    assert ended.code == 0, ended.out + ended.err
    assert "9 pass" in ended.out


def test_a_refusal_is_told_in_slurms_words(project):
    ended = run_runner("op=vec_add", "+cluster=slurm", "hydra.launcher.partition=nowhere")
    assert ended.code == 2
    assert "invalid partition" in ended.err.lower()
    assert "Traceback" not in ended.err
