"""How often `compare --confirm` cries wolf, and how often it catches a 10% slowdown, beside a busy neighbour.

    python -m tests.bench.bench_compare [--repeats 5] [--cache cold]

Each repeat builds the kernels and sweeps them three times: as they are, with other bytes but the same code,
and with 11 passes in place of 10. The peer is `compare` on the stored times of the same sweeps.

Two kernels are rated apart. `scan` waits on its own previous result, so its speed is steady. `horner` keeps
the vector units full, so it slows whenever a neighbour shares its core.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

import runner
from runner.analysis.compare import compare
from runner.analysis.interval import DEFAULT_THRESHOLD
from runner.analysis.records import to_records
from runner.cli.confirm import confirmed
from tests.bench.harness import Table, scratch_project

KERNEL = """
#include <stdint.h>

extern "C" int build_number() { return BUILD; }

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
SIZES = [4096, 6144, 8192, 12288, 16384, 24576, 32768, 40960, 49152, 65536]
# One for each core: matrix products, copies through the memory and rests, in spells of up to a second.
NEIGHBOUR = """
import random, time, numpy as np
matrix, source = np.ones((256, 256), np.float32), np.ones(1 << 23, np.float32)
target = source.copy()
kinds = [lambda: matrix @ matrix, lambda: np.copyto(target, source), lambda: time.sleep(0.01)]
while True:
    work = random.choice(kinds)
    end = time.monotonic() + random.random()
    while time.monotonic() < end:
        work()
"""
MAX_FALSE_ALARMS, MIN_CAUGHT, MAX_SECONDS = 0.02, 0.95, 1.0


def prepare(root):
    (root / "conf/op").mkdir(parents=True)
    for op in OPS:
        (root / f"conf/op/{op}.yaml").write_text(OP.replace("NAME", op))
    (root / "conf/golden.py").write_text(GOLDEN)
    (root / "twin.cpp").write_text(KERNEL)


@contextmanager
def busy_neighbours():
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    running = [
        subprocess.Popen([sys.executable, "-c", NEIGHBOUR], env=environment) for _ in os.sched_getaffinity(0)
    ]
    try:
        yield
    finally:
        for process in running:
            process.kill()
            process.wait()


def sweep(op, passes, build, cache):
    """Each build replaces the last, as in a user's checkout."""
    flags = ["-O3", "-shared", "-fPIC", f"-DPASSES={passes}", f"-DBUILD={build}"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, "twin.cpp", "-o", "libtwin.so"], check=True)
    settings = {"op": op, "grid.n": SIZES, "backend": "host", "timing.cache": cache, "timing.max_time_s": 0.2}
    frame = runner.run(settings, quiet=True)
    assert frame.passed.all()
    return Path(frame.attrs["folder"]), to_records(frame, samples=True)


def measure(op, repeats, cache):
    """The pairs of cases, by method and by whether B is slower; and the seconds for a case of each run."""
    pairs, seconds = defaultdict(list), []
    for _ in range(repeats):
        folder_a, a = sweep(op, 10, 0, cache)
        for is_slower in (False, True):
            folder_b, b = sweep(op, 10 + is_slower, 1, cache)
            stored, start = compare(a, b), time.perf_counter()
            again = confirmed(stored, folder_a, folder_b, DEFAULT_THRESHOLD, Console(file=io.StringIO()))
            seconds.append((time.perf_counter() - start) / len(stored.pairs))
            assert not again.unconfirmed, again.unconfirmed[0].unconfirmed
            pairs["stored", is_slower] += stored.pairs
            pairs["confirm", is_slower] += again.pairs
    return pairs, seconds


def share(pairs, *verdicts):
    return statistics.fmean(pair.verdict in verdicts for pair in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--cache", choices=("cold", "hot"), default="cold")
    options = parser.parse_args()
    table = Table(
        f"{options.repeats * len(SIZES)} unchanged and as many slowed cases of each kernel, "
        f"{options.cache} cache. Bars: {MAX_FALSE_ALARMS:.0%}, {MIN_CAUGHT:.0%} and {MAX_SECONDS:g} s.",
        *(
            "Kernel",
            "Method",
            "False alarms",
            "Caught",
            "Median ratio of the slowed",
            "Seconds a case, worst run",
        ),
    )
    with scratch_project() as root, busy_neighbours():
        prepare(root)
        for op in OPS:
            pairs, seconds = measure(op, options.repeats, options.cache)
            for method, name in (("confirm", "`--confirm`"), ("stored", "Peer: stored times")):
                alarms, caught = (
                    share(pairs[method, False], "slower", "faster"),
                    share(pairs[method, True], "slower"),
                )
                ratio = statistics.median(pair.ratio.value for pair in pairs[method, True])
                cells = [f"`{op}`", name, f"{alarms:.0%}", f"{caught:.0%}", f"{ratio:.3f}"]
                if method == "stored":
                    table.row(*cells, "", met=None)
                else:
                    met = alarms <= MAX_FALSE_ALARMS and caught >= MIN_CAUGHT and max(seconds) <= MAX_SECONDS
                    table.row(*cells, f"{max(seconds):.2f}", met=met)
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
