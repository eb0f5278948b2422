"""Needs an NVIDIA GPU and `make cuda`."""

import shutil

import pytest

from tests.gpu.toolkit import build_wrong_kernels
from tests.gpu.verdicts import EXPECTED, PASSING, run_wrong_kernels, verdicts


@pytest.fixture(scope="module")
def wrong_rows(tmp_path_factory, lacking):
    if shutil.which("nvcc") is None:
        lacking("nvcc is not on PATH")
    folder = tmp_path_factory.mktemp("wrong")
    return run_wrong_kernels(folder, build_wrong_kernels(folder, "-arch=native"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_wrong_kernel_gets_its_verdict_and_the_next_case_passes(wrong_rows, name):
    assert verdicts(wrong_rows, name) == [EXPECTED[name], PASSING]


@pytest.mark.parametrize(
    "experiment", ["mhc_post_sweep", "mhc_post_edges", "vec_add", "relu_reduce_sum", "w8a16_matmul"]
)
def test_a_bundled_experiment(sweep, gpu, experiment):
    rows = sweep(f"experiment={experiment}", "backend=cuda")
    wanted = rows["impl"].map({"custom": "pass", "cpu": "skipped", "aclnn": "skipped"})
    assert list(rows.loc[rows["status"] != wanted, "message"]) == []
    assert set(rows.loc[rows["passed"], "device"]) == {gpu.name}


@pytest.mark.parametrize("timer", ["event", "wall"])
@pytest.mark.parametrize("cache", ["hot", "cold"])
def test_each_timer_gives_a_time(sweep, timer, cache):
    rows = sweep(
        "op=vec_add", "impls=[custom]", "backend=cuda", f"timing.timer={timer}", f"timing.cache={cache}"
    )
    assert set(zip(rows["status"], rows["timer"], rows["cache"], strict=True)) == {("pass", timer, cache)}
    assert (rows["min_us"] > 0).all()


def test_doctor(cli, gpu):
    ended = cli("doctor", "backend=cuda")
    assert ended.code == 0
    assert gpu.name in ended.out
