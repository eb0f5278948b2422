"""What the benchmarks of the runner itself share: a scratch project, and tables with verdicts."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.conftest import CHECKOUT

HERE = Path(__file__).parent
RUNNER = (sys.executable, "-m", "runner")


@contextmanager
def scratch_project():
    """Works in an empty folder, where the benchmarks' own ops can be found with -cd."""
    previous = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield Path(folder)
        finally:
            os.chdir(previous)


class Table:
    def __init__(self, caption, *titles):
        self.missed = False
        print(f"{caption}\n\n| {' | '.join(titles)} | Bar |\n|{'---|' * (len(titles) + 1)}", flush=True)

    def row(self, *cells, met):
        """`met` is None for a row that is there to inform."""
        self.missed |= met is not None and not met
        print(f"| {' | '.join(cells)} | {'' if met is None else 'met' if met else 'missed'} |", flush=True)


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_mib: float  # of the largest process in the tree


def run_process(*command):
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, f"{command} exited with {process.returncode}"
    return Usage(seconds, usage.ru_maxrss / 1024)
