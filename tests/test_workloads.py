"""The bundled experiments, against the facts of their upstream sources."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import runner
from runner.goldens import w8a16

UPSTREAM_FP32_BYTES = [655376, 1310736, 2621456, 5242896, 10485776, 41943056, 41943056, 83886096]


def dumped(frame, row=0):
    return runner.load_dump(Path(frame.attrs["folder"], "dump", frame.case_id[row]))


def test_the_main_job(cli):
    ended = cli("experiment=mhc_post_sweep")
    assert ended.code == 0
    frame = pd.read_parquet("outputs/latest/results.parquet")
    assert list(frame.status) == ["pass"] * 24
    assert list(frame.dtype) == ["fp32"] * 8 + ["fp16"] * 8 + ["bf16"] * 8
    halves = [size // 2 for size in UPSTREAM_FP32_BYTES]
    assert list(frame.bytes) == UPSTREAM_FP32_BYTES + halves + [size + 8 for size in halves]
    method = frame[["impl", "warmup", "repeat", "timer", "cache", "statistic", "backend"]].drop_duplicates()
    assert method.to_numpy().tolist() == [["custom", 3, 10, "wall", "hot", "mean", "host"]]
    assert frame.device.str.startswith("host:").all()
    summary = ended.out.partition("Backend:")[2].partition("Results:")[0]
    assert "24 pass" in summary
    assert max(map(len, summary.splitlines())) <= 80


def test_a_multirun_gives_one_parquet(project, cli):
    jobs = ("params.batch=1,2,4", "params.dim=256,512")
    assert cli("-m", "op=mhc_post", *jobs, "timing.timer=none").code == 0
    (parquet,) = project.path.glob("outputs/multirun/**/*.parquet")
    frame = pd.read_parquet(parquet)
    assert frame.groupby(["param_batch", "param_dim"]).passed.sum().tolist() == [9] * 6


@pytest.mark.parametrize(
    ("experiment", "rows"),
    [
        ("mhc_post_edges", 126),
        ("vec_add", 12),
        ("w8a16_matmul", 12),
        ("relu_reduce_sum", 24),
        ("all_reduce", 8),
    ],
)
def test_an_experiment_passes(sweep, experiment, rows):
    frame = sweep(f"experiment={experiment}", "timing.timer=none")
    assert list(frame.status) == ["pass"] * rows
    assert not any(map(len, frame.warnings))


def test_op_support_ends_in_a_matrix(cli):
    ended = cli("experiment=op_support")
    assert ended.code == 0
    lines = [line.split() for line in ended.out.splitlines()]
    for op in ("add_rms_norm", "inplace_add_rms_norm", "format_cast", "matmul_weight_nz", "async_copy"):
        assert [op, "pass", "pass", "pass"] in lines
    assert ["all_reduce", "skipped", "skipped", "skipped"] in lines


def test_vec_add_has_the_upstream_data(sweep):
    tensors = dumped(
        sweep("op=vec_add", "dtypes=[fp32]", "params.data=ramp", "timing.timer=none", "dump=all")
    )
    assert tensors["input.x"][[9, 13]].tolist() == np.float32([0.900000035, 1.30000007]).tolist()
    assert tensors["output.out"][-1] == np.float32(4914.9004)


def test_relu_reduce_sum_gives_24_and_0_on_the_upstream_data(sweep):
    frame = sweep("op=relu_reduce_sum", "params.data=alternating", "timing.timer=none", "dump=all")
    assert frame.passed.tolist() == [True] * 6
    for row in range(6):
        assert dumped(frame, row)["output.y"].tolist() == [[24, 0] * 512]


def test_the_w8a16_weight_rounds_twice():
    weights = w8a16.golden(np.ones((1, 1)), np.int8([[-8, -5, 0, 1, 8]]), scale=1.5, zero_point=0.1)
    assert weights.tolist() == [[-11.84375, -7.34765625, 0.14990234375, 1.6494140625, 12.15625]]
