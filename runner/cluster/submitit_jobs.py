"""Waits for all of submitit's jobs.

Hydra's launcher gives up at the first job that fails, while the others still write rows, and on a cluster
without accounting it never learns of a job that was cancelled. So the runner does the waiting.
"""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

_STOP_S = 5.0
_LOCAL_POLL_S = 0.1
_SLURM_POLL_S = (1.0, 15.0)  # from the first to the longest, to spare the controller


class _AllEndedError(Exception):
    """Leaves the launcher before it asks each job for a result, which is in the sweep's folder anyway."""


@contextmanager
def waiting_for_every_job(launcher_class: str, note: Callable[[str], None]) -> Iterator[None]:
    if "hydra_submitit_launcher" not in launcher_class:
        yield
        return
    from unittest.mock import patch

    from submitit import AutoExecutor

    submit = AutoExecutor.map_array

    def submit_and_wait(executor: Any, *arguments: Any) -> None:
        jobs, on_slurm = submit(executor, *arguments), executor.cluster == "slurm"
        try:
            note(f"submitted as {', '.join(job.job_id for job in jobs[:8])}{', ...' * (len(jobs) > 8)}")
            _wait(jobs, on_slurm, note)
        except BaseException:
            _cancel(jobs, on_slurm)
            raise
        raise _AllEndedError

    with patch.object(AutoExecutor, "map_array", submit_and_wait), suppress(_AllEndedError):
        yield


def _cancel(jobs: Sequence[Any], on_slurm: bool) -> None:
    """Gives the jobs a moment to stop, so that the parquet has their last rows."""
    if on_slurm:
        subprocess.run(["scancel", *_arrays(jobs)], capture_output=True, check=False)
    else:
        for job in jobs:
            job.cancel()
    deadline = time.monotonic() + _STOP_S
    while _running(jobs, on_slurm) and time.monotonic() < deadline:
        time.sleep(_SLURM_POLL_S[0] if on_slurm else _LOCAL_POLL_S)


def _wait(jobs: Sequence[Any], on_slurm: bool, note: Callable[[str], None]) -> None:
    running, start = list(jobs), time.monotonic()
    while running:
        pause_s = min(max((time.monotonic() - start) / 20, _SLURM_POLL_S[0]), _SLURM_POLL_S[1])
        time.sleep(pause_s if on_slurm else _LOCAL_POLL_S)
        left = _running(running, on_slurm)
        if len(left) < len(running):
            note(f"{len(jobs) - len(left)} of {len(jobs)} jobs have ended")
        running = left


def _arrays(jobs: Sequence[Any]) -> set[str]:
    return {job.job_id.partition("_")[0] for job in jobs}


def _running(jobs: Sequence[Any], on_slurm: bool) -> list[Any]:
    if not on_slurm:
        return [job for job in jobs if not job.done()]
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--jobs={','.join(_arrays(jobs))}"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode and "Invalid job id" not in answer.stderr:
        return list(jobs)  # a busy controller says nothing about the jobs
    queued = set(answer.stdout.split())
    return [job for job in jobs if job.job_id in queued]
