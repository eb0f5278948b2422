"""Runs one case of a stored sweep again, in one process, under the backend's profiler."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from runner.backends.interface import Install
from runner.config.overrides import spelled
from runner.errors import BackendError, RunnerError, StoreError
from runner.profiling.counters import Counters, Profiler
from runner.profiling.msprof import Msprof
from runner.profiling.ncu import Ncu
from runner.results.folder import find_sweep
from runner.results.row import RAN_RIGHT, Row
from runner.results.store import read_rows

_PROFILERS: dict[str, Callable[[Install], Profiler]] = {"ascend": Msprof, "cuda": Ncu}
_LOG_LINES = 8
# Nothing but the impl may launch a kernel, and it only once.
ONE_LAUNCH = (
    "isolate=false",
    "hydra/launcher=basic",
    "timing.timer=external",
    "timing.rounds=1",
    "check.golden=none",
    "check.trials=1",
    "baseline=null",
    "dump=none",
)


class ProfileError(RunnerError):
    exit_code = 1


def find_profiler(install: Install) -> Profiler:
    if install.backend not in _PROFILERS:
        raise BackendError(
            f"Backend {install.backend} has no profiler. Counters need an NPU with msprof, or a GPU with "
            "ncu: run this there, with backend=ascend or backend=cuda. Here, timing.timer=kernel gives "
            "each kernel's share, and the model fills gm_read_bytes and ub_peak_bytes."
        )
    return _PROFILERS[install.backend](install)


def profile(
    profiler: Profiler, words: Sequence[str], environment: Mapping[str, str], folder: Path
) -> tuple[Row, list[Counters]]:
    """`words` are a sweep's, for one case. The tool's files, its log and its program stay in `folder`."""
    log = folder / "profiler.log"
    with tempfile.TemporaryDirectory() as outputs:  # a row under a profiler is no result
        program = _write_program(folder, [*words, f"output_dir={spelled(outputs)}"])
        with log.open("wb") as file:
            command = profiler.command(program, folder)
            code = subprocess.run(
                command, env={**os.environ, **environment}, stdout=file, stderr=file, check=False
            ).returncode
        try:
            row = next(iter(read_rows(find_sweep(Path(outputs)))), None)
        except StoreError:
            row = None
    if row is None:
        raise _failure(f"The case did not run under {profiler.name}, which exited with {code}.", log)
    if row.status not in RAN_RIGHT:
        raise _failure(f"Under {profiler.name} the case ended as {row.status}: {row.message}", log)
    try:
        counters = profiler.read(folder)
    except (ValueError, KeyError) as error:
        raise ProfileError(
            f"Cannot read the files of {profiler.name}: {error}. Open them in {folder}."
        ) from None
    if not counters:
        raise _failure(f"{profiler.name} recorded no kernel, and exited with {code}.", log)
    return row, counters


def _write_program(folder: Path, words: Sequence[str]) -> Path:
    """A script, so that no tool splits the words again, or follows the link of a venv's Python."""
    program = folder / "run.sh"
    program.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-m', 'runner', *words])}\n")
    program.chmod(0o750)
    return program


def _failure(problem: str, log: Path) -> ProfileError:
    lines = log.read_text(errors="replace").strip().splitlines()[-_LOG_LINES:]
    return ProfileError("\n".join([problem, f"The end of {log}:", *(f"  {line[:300]}" for line in lines)]))
