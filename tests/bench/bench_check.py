"""Checking 16.8 million elements with all metrics, beside numpy and torch.

Run it as `python -m tests.bench.bench_check`.
"""

import os
import re
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import torch

from runner.check.judge import judge
from runner.check.rules import Rule
from runner.dtypes import DTYPES
from runner.tensors.convert import narrow
from runner.tensors.fill import uniform

SHAPE = (64, 64, 4096)  # the largest output of mhc_post_sweep
ROUNDS = 7
BAR = 5
MOST_EXTRA_MIB = 4  # a temporary of one byte per element would take 16
TOLERANCES = {"fp32": 1e-5, "fp16": 2e-3, "bf16": 1.6e-2}
TORCH_TYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def contenders(name, golden):
    """Each takes the output as the device gave it and the fp64 golden, and must find them equal."""
    dtype, tolerance = DTYPES[name], TOLERANCES[name]
    got = narrow(golden, dtype)
    torch_got = torch.from_numpy(got.view(np.uint8)).view(TORCH_TYPES[name])
    torch_golden = torch.from_numpy(golden)

    def ours():
        assert judge(got, golden, dtype, Rule()).passed

    def numpy_allclose():
        assert np.allclose(got.astype(np.float64), golden, rtol=tolerance, atol=tolerance)

    def torch_assert_close():
        torch.testing.assert_close(torch_got, torch_golden, rtol=tolerance, atol=tolerance, check_dtype=False)

    return ours, numpy_allclose, torch_assert_close


def median_ms(check):
    check()
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        check()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def peak_resident_mib():
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def extra_mib(check):
    """The rise of the process's peak resident memory, which also sees native allocations."""
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_resident_mib()
    check()
    return peak_resident_mib() - before


def main():
    threads = int(os.environ.get("HOSTACL_THREADS") or len(os.sched_getaffinity(0)))
    torch.set_num_threads(threads)
    golden = uniform(0, SHAPE, DTYPES["fp64"], -1, 1)
    print(f"Checking {golden.size:,} elements against an fp64 golden on {threads} threads.")
    print(f"Median of {ROUNDS} runs, and peak extra memory. Bar: {BAR}x the quicker peer, no temporaries.\n")
    print("| dtype | judge | np.allclose | torch assert_close | Speed-up | Bar |")
    print("|---|---|---|---|---|---|")
    missed = False
    for name in TOLERANCES:
        figures = [(median_ms(check), extra_mib(check)) for check in contenders(name, golden)]
        (ours_ms, ours_mib), *peers = figures
        speedup = min(ms for ms, _ in peers) / ours_ms
        met = speedup >= BAR and ours_mib <= MOST_EXTRA_MIB
        missed |= not met
        cells = " | ".join(f"{ms:.1f} ms, {mib:.0f} MiB" for ms, mib in figures)
        print(f"| {name} | {cells} | {speedup:.1f}x | {'met' if met else 'missed'} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
