"""The wait for an operator project: its first build, an edit to either part, and a further shape."""

import os
import shutil
import statistics
import sys
from pathlib import Path

from runner.bundle import kernel_sources
from tests.bench.harness import RUNNER, Table, run_process, scratch_project

ROUNDS = 3
COMMAND = (*RUNNER, "backend=host", "op=scale_shift", "op.impls.custom.project=./scale_shift")
# Each step's name, the file that it edits, and the builds that it needs.
STEPS = (
    ("First run, with an empty cache", None, 5),
    ("A further shape, with the other tiling key", None, 0),
    ("After an edit to op_host", "op_host/scale_shift.cpp", 1),
    ("After an edit to op_kernel", "op_kernel/scale_shift.cpp", 3),
)


def one_round():
    """The seconds and the builds of each step."""
    with scratch_project() as folder:
        shutil.copytree(kernel_sources() / "ascendc/scale_shift", "scale_shift")
        os.environ["RUNNER_BUILD_CACHE"] = str(folder / "cache")
        for at, (_, edited, _) in enumerate(STEPS):
            if edited:
                with Path("scale_shift", edited).open("a") as source:
                    source.write("constexpr int edited = 0;\n")
            before = set(folder.glob("cache/*/build.log"))
            usage = run_process(*COMMAND, f"params.rows={16 + at}", f"params.shifted={at == 0}")
            yield usage.seconds, len(set(folder.glob("cache/*/build.log")) - before)


def main():
    rounds = [list(one_round()) for _ in range(ROUNDS)]
    caption = (
        "The project scale_shift in three dtypes, checked and timed, as a whole process. "
        "Bar: 15 s, and no needless build."
    )
    table = Table(caption, "Step", "Time", "Builds")
    for (name, _, needed), results in zip(STEPS, zip(*rounds, strict=True), strict=True):
        seconds, builds = statistics.median(each for each, _ in results), max(each for _, each in results)
        table.row(name, f"{seconds:.1f} s", str(builds), met=builds == needed and seconds <= 15)
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
