"""Runs a sweep, then writes the peak memory of its largest worker, in KiB, to the file worker_kib."""

import resource
import sys
from pathlib import Path

import runner

if __name__ == "__main__":
    runner.run(*sys.argv[1:], quiet=True)
    Path("worker_kib").write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
