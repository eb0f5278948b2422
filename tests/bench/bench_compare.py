"""How often `compare` cries wolf, and how often it catches a 20% slowdown, on real host sweeps.

    python -m tests.bench.bench_compare [--seconds 150] [--keep FOLDER]

Every sweep is a separate run of the runner. The slow twin is the same source with 6 passes in place of 5,
under the same case ids. Each run is compared with every other run of its timing mode.

Two kernels are rated apart. `scan` waits on its own previous result, so its speed is steady. `horner` keeps
the vector units full, so it slows whenever another tenant of the machine shares its core.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from runner.analysis.compare import compare
from runner.analysis.facts import backend_lines
from runner.analysis.records import to_records
from runner.results.folder import find_sweeps
from runner.results.store import read_sweep

KERNEL = """
#include <stdint.h>

extern "C" void horner(const float* __restrict x, float* __restrict y, int64_t n) {
  for (int pass = 0; pass < PASSES; ++pass) {
    for (int64_t i = 0; i < n; ++i) {
      float sum = 1;
      for (int term = 0; term < 15; ++term) sum = sum * x[i] + 1;
      y[i] = sum;
    }
    asm volatile("" : : "r"(x), "r"(y) : "memory");  // so that no pass is optimised away
  }
}

extern "C" void scan(const float* __restrict x, float* __restrict y, int64_t n) {
  for (int pass = 0; pass < PASSES; ++pass) {
    float state = 0;
    for (int64_t i = 0; i < n; ++i) y[i] = state = 0.5f * state + x[i];
    asm volatile("" : : "r"(x), "r"(y) : "memory");
  }
}
"""
GOLDEN = """
import numpy as np

def horner(x):
    return (1 - x**16) / (1 - x)

def scan(x):
    return np.convolve(x, 0.5 ** np.arange(64))[: len(x)]
"""
OP = """
name: NAME
dtypes: [fp32]
params: {n: 1024}
inputs:
  x: {shape: [n], range: [0.0, 0.5]}
outputs:
  y: {shape: [n]}
golden: golden.py:NAME
impls:
  custom:
    library: libtwin.so
    call: void NAME(const float* x, float* y, int64_t n)
"""
OPS = ("scan", "horner")
SWEEP = ["-m", f"op={','.join(OPS)}", "grid.n=[16384,32768,65536]", "backend=host"]
PASSES = {"same": 5, "slow": 6}
# Both modes may sample a case for a second in all.
MODES = {"one round": ["timing.rounds=1"], "5 rounds": ["timing.rounds=5", "timing.max_time_s=0.2"]}
MAX_FALSE_ALARMS, MIN_CAUGHT = 0.05, 0.95
MIN_RUNS = 3


def prepare(root):
    (root / "conf/op").mkdir(parents=True)
    for op in OPS:
        (root / f"conf/op/{op}.yaml").write_text(OP.replace("NAME", op))
    (root / "conf/golden.py").write_text(GOLDEN)
    (root / "twin.cpp").write_text(KERNEL)
    for twin, passes in PASSES.items():
        (root / twin).mkdir()
        flags = ["-O3", "-shared", "-fPIC", f"-DPASSES={passes}"]
        command = [
            os.environ.get("CXX", "c++"),
            *flags,
            root / "twin.cpp",
            "-o",
            root / twin / "libtwin.so",
        ]
        subprocess.run(command, check=True)


def run_sweep(root, mode, twin):
    overrides = [f"library_path=['{root / twin}']", f"output_dir='{root / mode / twin}'", *MODES[mode]]
    command = [sys.executable, "-m", "runner", "-cd", root / "conf", *SWEEP]
    result = subprocess.run([*command, *overrides], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stdout + result.stderr)


def run_sweeps(root, seconds):
    """Takes turns, so that a busy minute falls on every mode and twin alike."""
    start = time.monotonic()
    for runs in itertools.count(1):
        for mode, twin in itertools.product(MODES, PASSES):
            run_sweep(root, mode, twin)
        if runs >= MIN_RUNS and (time.monotonic() - start) * (runs + 1) / runs > seconds:
            return


def read_runs(folder):
    return [to_records(read_sweep(sweep), samples=True) for sweep in find_sweeps(folder)]


def judge(sweep_pairs, op):
    return [pair for a, b in sweep_pairs for pair in compare(a, b).pairs if pair.a["op"] == op]


def print_rates(root):
    """Returns whether every bar was met."""
    met = True
    print("Backend:", *backend_lines(read_runs(root)[0]))
    for op, mode in itertools.product(OPS, MODES):
        same, slow = (read_runs(root / mode / twin) for twin in PASSES)
        unchanged = judge([*itertools.combinations(same, 2), *itertools.combinations(slow, 2)], op)
        slowed = judge(itertools.product(same, slow), op)
        true_ratio = statistics.median(pair.ratio.value for pair in slowed)
        print(f"\n{op}, {mode}: {len(same)} runs of each twin, whose median ratio is {true_ratio:.3f}")
        met &= print_rate(
            "false alarms", unchanged, ("slower", "faster"), lambda rate: rate <= MAX_FALSE_ALARMS
        )
        met &= print_rate("slowdowns caught", slowed, ("slower",), lambda rate: rate >= MIN_CAUGHT)
    print(f"\nBars: {MAX_FALSE_ALARMS:.0%} or fewer false alarms, {MIN_CAUGHT:.0%} or more caught.")
    print("Peer: calling every ratio beyond 5% a change, with no interval.")
    return met


def print_rate(name, pairs, verdicts, meets_bar):
    counts = Counter(pair.verdict for pair in pairs)
    rate = sum(counts[verdict] for verdict in verdicts) / len(pairs)
    ratios = [pair.ratio.value for pair in pairs]
    peer = sum(ratio > 1.05 or (ratio < 1 / 1.05 and "faster" in verdicts) for ratio in ratios) / len(pairs)
    print(
        f"  {name:17}{rate:7.1%}  {'meets' if meets_bar(rate) else 'MISSES'} the bar  (peer {peer:.1%}; "
        f"{counts['inconclusive'] / len(pairs):.1%} inconclusive; {len(pairs)} pairs of cases)"
    )
    return meets_bar(rate)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=150, help="time to spend on sweeps")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the sweeps in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        root = (options.keep or Path(temporary)).resolve()
        prepare(root)
        run_sweeps(root, options.seconds)
        return int(not print_rates(root))


if __name__ == "__main__":
    sys.exit(main())
