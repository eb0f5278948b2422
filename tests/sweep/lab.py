"""Runs the ops of tests/kernels in a folder of their own."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

import runner
from tests.conftest import start_runner

KERNELS = Path(__file__).parents[1] / "kernels"
TIMED = ("timing.timer=event", "timing.cache=hot", "timing.warmup=1", "timing.repeat=4")


class Launch(NamedTuple):
    kernel: str
    n: int
    device: int
    start_ns: int
    end_ns: int


@dataclass(frozen=True)
class Lab:
    libraries: Path
    path: Path

    def words(self, *overrides):
        """Untimed, unless the overrides name a timer."""
        untimed = [] if any(each.startswith("timing.timer") for each in overrides) else ["timing.timer=none"]
        return ["-cd", str(KERNELS), f"library_path=['{self.libraries}']", *untimed, *overrides]

    def run(self, *overrides, **environment):
        return self.call(*self.words(*overrides), **environment)

    def call(self, *words, **environment):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.path)
            for name, value in environment.items():
                patch.setenv(name, str(value))
            return runner.run(*words, quiet=True)

    def start(self, *overrides, **options):
        return start_runner(*self.words(*overrides), cwd=self.path, **options)

    @property
    def latest(self):
        return (self.path / "outputs/latest").resolve()

    def launches(self):
        """What the kernels of logged.cpp have logged."""
        log = self.path / "launches.txt"
        lines = map(str.split, log.read_text().splitlines() if log.exists() else [])
        return [Launch(kernel, *map(int, numbers)) for kernel, *numbers in lines]


def impls(*names):
    return f"impls=[{','.join(names)}]"


def sizes(values):
    return f"grid.n=[{','.join(map(str, values))}]"


def by_impl(frame):
    return {row.impl: row for row in frame.itertuples()}


def verdicts(frame):
    """'pass', 'fail overrun' and so on, in the order of the plan."""
    return [
        f"{row.status} {row.reason}" if isinstance(row.reason, str) else row.status
        for row in frame.itertuples()
    ]


def log_of(frame):
    return (Path(frame.attrs["folder"]) / "sweep.log").read_text()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False
