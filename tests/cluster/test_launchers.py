import os
import signal
from pathlib import Path

import pandas as pd

from tests.cluster import gated
from tests.conftest import run_runner, start_runner


def test_joblib_gives_the_rows_of_a_plain_run(project, sweep):
    gated.write_op(project, gate=False)
    plain = sweep(*gated.SWEEP)
    ended = run_runner(*gated.SHARDED, "hydra/launcher=joblib", "output_dir=结果 two")
    assert ended.code == 0, ended.err
    (parquet,) = project.path.glob("结果 two/multirun/*/results.parquet")
    columns = ["case_id", "param_n", "status", "max_abs_err", "fingerprint", "backend"]
    pd.testing.assert_frame_equal(pd.read_parquet(parquet)[columns], plain[columns])
    assert {path.name for path in project.path.iterdir()} == {
        "conf",
        "gated.py",
        "ran",
        "outputs",
        "结果 two",
    }


def test_a_failing_case_in_one_job_gives_exit_1(project, cli):
    gated.write_op(project, gate=False)
    project.write("gated.py", "def golden(x, y, n): return x + y + (n == 2)")
    ended = cli(*gated.SHARDED, "hydra/launcher=joblib", "hydra.launcher.n_jobs=1")
    assert ended.code == 1
    assert gated.statuses() == gated.ALL_PASS | {2: "fail"}


def test_a_bad_job_stops_all_before_submitting(project, cli):
    gated.write_op(project, gate=False)
    ended = cli("-m", "op=gated", "params.n=1,-1", "hydra/launcher=submitit_local")
    assert ended.code == 2
    assert "op.inputs.x.shape" in ended.err
    assert not Path("outputs").exists()


def test_a_node_without_the_backend_gives_error_rows(project, cli):
    gated.write_op(project, gate=False)
    ended = cli("op=gated", "devices=[99]", "hydra/launcher=joblib", "hydra.launcher.n_jobs=1")
    assert ended.code == 1
    assert gated.statuses() == {1: "error"}
    assert "device 99" in ended.out


def test_a_killed_job_gives_crash_rows_that_resume_finishes(project, cli):
    gated.write_op(project, gate=True)
    runner = start_runner(*gated.SHARDED, "hydra/launcher=submitit_local")
    job, _ = gated.wait_at_gate()
    os.kill(job, signal.SIGKILL)
    out, _ = runner.communicate(timeout=120)
    assert runner.returncode == 1
    assert "resume=" in out
    assert gated.statuses() == gated.AFTER_LOSING_SHARD_1

    Path("gate").unlink()
    assert cli("resume=outputs/latest", "hydra/launcher=basic").code == 0
    assert gated.statuses() == gated.ALL_PASS
    assert gated.times_run() == gated.ONCE_BUT_FOR_THE_GATED


def test_ctrl_c_stops_the_jobs_and_leaves_a_parquet(project):
    gated.write_op(project, gate=True)
    runner = start_runner(*gated.SWEEP, "hydra/launcher=submitit_local")
    processes = gated.wait_at_gate()
    runner.send_signal(signal.SIGINT)
    runner.communicate(timeout=120)
    assert runner.returncode == 130
    assert gated.statuses() == dict.fromkeys(range(1, gated.GATED), "pass")
    gated.wait_until(lambda: all(map(gated.is_gone, processes)), seconds=20)


def test_local_jobs_do_not_outlive_a_killed_runner(project):
    gated.write_op(project, gate=True)
    with start_runner(*gated.SWEEP, "hydra/launcher=submitit_local") as runner:
        processes = gated.wait_at_gate()
        runner.kill()
        gated.wait_until(lambda: all(map(gated.is_gone, processes)), seconds=20)
