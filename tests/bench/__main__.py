"""Runs the host benchmarks, each in a process of its own: all, or those that are named."""

import os
import platform
import subprocess
import sys

BENCHMARKS = (
    "timers",
    "sweep",
    "check",
    "kernels",
    "model",
    "project",
    "compare",
    "search",
    "tune",
    "history",
    "python",
)


def main(names):
    cores = len(os.sched_getaffinity(0))
    print(f"CPU figures, not NPU: {platform.machine()}, {cores} cores, Python {platform.python_version()}")
    missed = []
    for name in names or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"tests.bench.bench_{name}"], check=False).returncode:
            missed.append(name)
    print(f"\nA bar was missed in: {', '.join(missed)}" if missed else "\nEvery bar was met.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
