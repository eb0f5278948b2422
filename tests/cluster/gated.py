"""An op whose chosen case waits at a gate, so that a test can stop its job at a known point."""

import time
from pathlib import Path

import pandas as pd

CASES = 9
GATED = 5  # the second case of shard 1 in 3

_OP = """\
params: {n: 1}
inputs: {x: {shape: [n]}, y: {shape: [n]}}
outputs: {out: {shape: [n]}}
golden: gated.py:golden
impls:
  custom: {library: libvec_add_kernel.so, header: vec_add.h, call: vec_add_do_fp32, params: {block_dim: 0}}
"""
_GOLDEN = f"""\
import os, time
from pathlib import Path

def golden(x, y, n):
    Path(f"ran/{{n}}-{{time.time_ns()}}").touch()
    while n == {GATED} and Path("gate").exists():
        job = Path(f"/proc/{{os.getppid()}}/stat").read_text().rpartition(") ")[2].split()[1]
        Path("waiting.tmp").write_text(f"{{job}} {{os.getpid()}}")
        os.replace("waiting.tmp", "waiting")
        time.sleep(0.05)
    return x + y
"""
SWEEP = ("-m", "op=gated", f"grid.n=[{','.join(map(str, range(1, CASES + 1)))}]", "timing.timer=none")
SHARDED = (*SWEEP, "shard=range(3)", "shards=3")


def write_op(project, gate):
    project.write("conf/op/gated.yaml", _OP)
    project.write("gated.py", _GOLDEN)
    (project.path / "ran").mkdir()
    if gate:
        project.write("gate", "")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def wait_at_gate():
    """The process ids of the job and of its worker."""
    wait_until(Path("waiting").exists)
    return tuple(map(int, Path("waiting").read_text().split()))


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def statuses():
    frame = pd.read_parquet("outputs/latest/results.parquet")
    assert frame.case_id.is_unique
    return dict(zip(frame.param_n, frame.status, strict=True))


def times_run():
    started = [int(path.name.partition("-")[0]) for path in Path("ran").iterdir()]
    return {n: started.count(n) for n in range(1, CASES + 1)}


ALL_PASS = dict.fromkeys(range(1, CASES + 1), "pass")
AFTER_LOSING_SHARD_1 = ALL_PASS | {5: "crash", 8: "crash"}
ONCE_BUT_FOR_THE_GATED = dict.fromkeys(range(1, CASES + 1), 1) | {GATED: 2}
