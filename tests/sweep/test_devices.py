"""Several devices, their locks, and collectives."""

import fcntl
import itertools
import time

import pandas as pd
import pytest

import runner
from tests.sweep.lab import TIMED, impls, log_of, sizes, verdicts, wait_until

TWO = "devices=[0,1]"
ORIGIN = ["sweep_id", "device_id", "started_at", "repro"]


def test_all_devices_give_the_rows_of_one(lab):
    words = ("op=twice", impls("logged", "one_wrong", "skips_tail"), sizes(range(8, 14)))
    one = lab.run(*words)
    every = lab.run(*words, "devices=all", HOSTACL_DEVICES=3)
    pd.testing.assert_frame_equal(one.drop(columns=ORIGIN), every.drop(columns=ORIGIN))
    assert set(every.device_id) == {0, 1, 2}
    ran_on = {launch.n: launch.device for launch in lab.launches()}
    assert all(ran_on[row.param_n] == row.device_id for row in every[every.impl == "logged"].itertuples())


def test_only_visible_devices_are_used(lab):
    machine = {"HOSTACL_DEVICES": 4, "ASCEND_RT_VISIBLE_DEVICES": "1,3"}
    words = ("op=twice", impls("right"), sizes(range(1, 9)))
    assert set(lab.run(*words, "devices=all", **machine).device_id) == {0, 1}
    with pytest.raises(runner.RunnerError, match="device 2 was not found; backend host has 2"):
        lab.run(*words, "devices=[2]", **machine)


def test_a_faulty_device_is_retired_and_its_cases_run_elsewhere(lab):
    words = (impls("right"), "+op.impls.right.symbol=faults_on_device_1", sizes(range(1, 21)), TWO)
    frame = lab.run("-m", "op=twice,sum_ranks", *words)
    spread, collectives = frame[frame.op == "twice"], frame[frame.op == "sum_ranks"]
    assert (verdicts(spread), set(spread.device_id)) == (["pass"] * 20, {0})
    assert "device 1 is retired" in log_of(frame)
    assert "[41/40]" not in log_of(frame)
    assert set(collectives.status) == {"error"}
    assert collectives.message.str.contains("[1] were retired", regex=False).all()
    assert collectives.fingerprint.isna().all()  # so that `resume` runs them


def test_shapes_that_fault_everywhere_retire_no_device(lab):
    """One device meets all the bad shapes, while the other runs a good one of the same impl."""
    frame = lab.run("op=twice", impls("faults_from_100"), sizes([1, 100, 101, 102, 103, 2]), TWO)
    assert verdicts(frame) == ["pass", "error", "error", "error", "error", "pass"]
    assert "retired" not in log_of(frame)


def test_timed_launches_overlap_nothing_across_devices_and_sweeps(lab):
    words = ("op=twice", *TIMED, sizes(range(1, 13)))
    with lab.start(*words, impls("logged"), TWO, env={"NAP_US": "8000"}) as other:
        wait_until(lab.launches)
        lab.run(*words, impls("logged_too"), NAP_US=1000)
        out, _ = other.communicate(timeout=60)
    assert other.returncode == 0
    assert "waiting for its lock" in out
    launches = sorted(lab.launches())
    assert {launch.device for launch in launches} == {0, 1}
    for case, own in itertools.groupby(launches, lambda launch: launch[:2]):
        _, *timed, _, _, _ = own  # less those for the three poisons and the new input
        others = [launch for launch in launches if launch[:2] != case]
        assert not [
            each for each in others if each.end_ns > timed[0].start_ns and each.start_ns < timed[-1].end_ns
        ]


def test_waiting_for_a_lock_is_announced_and_is_not_the_cases_time(lab):
    with (lab.path / "host.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = lab.start(
            "op=twice", impls("logged"), "timeout_s=1.5", env={"RUNNER_LOCK_DIR": str(lab.path)}
        )
        assert any("device 0: waiting for its lock" in line for line in process.stdout)
        time.sleep(2)
        assert not lab.launches()
    process.communicate(timeout=60)
    assert process.returncode == 0


def test_rounds_interleave_on_one_device_and_baseline_gives_speedup(lab):
    words = (impls("logged", "logged_too"), sizes([1, 2]), "timing.rounds=3", "baseline=logged")
    frame = lab.run("op=twice", *TIMED, *words, TWO)
    for n, rows in frame.groupby("param_n"):
        own = [(launch.kernel, launch.device) for launch in lab.launches() if launch.n == n]
        device = rows.device_id.iloc[0]
        assert [turn for turn, _ in itertools.groupby(own)][:20] == [
            ("logged", device),
            ("logged_too", device),
        ] * 10  # three rounds, and then the turns
        baseline, other = rows.itertuples()
        assert baseline.speedup == 1 and other.speedup_low <= other.speedup <= other.speedup_high
    assert (set(frame.rounds), set(frame["repeat"])) == ({3}, {12})


def test_a_cases_rounds_lie_apart(lab):
    lab.run("op=twice", *TIMED, impls("logged"), sizes([1, 2, 3]), "timing.rounds=2")
    assert [n for n, _ in itertools.groupby(launch.n for launch in lab.launches())] == [1, 2, 3] * 2


def test_a_collective_is_checked_on_every_rank(lab):
    words = (impls("right", "wrong_on_rank_1"), "grid.world=[2,4,5]", "devices=all")
    frame = lab.run("op=sum_ranks", *words, *TIMED, HOSTACL_DEVICES=4)
    assert verdicts(frame) == ["pass", "fail mismatch"] * 2 + ["skipped"] * 2
    assert list(frame.ranks[:4]) == [2, 2, 4, 4]
    assert list(frame.worst_output[[1, 3]]) == ["rank 1: y"] * 2
    assert "needs 5 devices, and `devices` lists 4" in frame.message[4]


def test_a_rank_that_never_arrives_is_a_timeout(lab):
    frame = lab.run("op=sum_ranks", impls("rank_1_never_arrives"), TWO, "timeout_s=1")
    assert verdicts(frame) == ["timeout"]


def test_a_rank_that_errors_does_not_hang_the_rest(lab):
    frame = lab.run("op=sum_ranks", impls("rank_1_errors", "right"), TWO)
    assert verdicts(frame) == ["error", "pass"]
    assert (frame.error_code[0], frame.message[0][:7]) == (42, "rank 1:")


def test_hccls_own_timeout_is_a_timeout(lab):
    frame = lab.run("op=sum_ranks", impls("rank_1_never_arrives", "right"), TWO, HCCL_EXEC_TIMEOUT=1)
    assert (verdicts(frame), frame.error_code[0]) == (["timeout", "pass"], 507048)


def test_op_support_runs_all_reduce_on_two_devices(lab):
    frame = lab.call("experiment=op_support", "op=all_reduce", TWO)
    reduced = frame[frame.op == "all_reduce"]
    assert (set(reduced.status), set(reduced.ranks)) == ({"pass"}, {2})
