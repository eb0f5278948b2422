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
        jobs = submit(executor, *arguments)
        try:
            note(f"submitted as {', '.join(job.job_id for job in jobs[:8])}{', ...' * (len(jobs) > 8)}")
            _wait(jobs, executor.cluster == "slurm", note)
        except BaseException:
            for job in jobs:
                job.cancel(check=False)
            raise
        raise _AllEndedError

    with patch.object(AutoExecutor, "map_array", submit_and_wait), suppress(_AllEndedError):
        yield


def _wait(jobs: Sequence[Any], on_slurm: bool, note: Callable[[str], None]) -> None:
    running, start = list(jobs), time.monotonic()
    while running:
        pause_s = min(max((time.monotonic() - start) / 20, _SLURM_POLL_S[0]), _SLURM_POLL_S[1])
        time.sleep(pause_s if on_slurm else _LOCAL_POLL_S)
        left = (
            _still_queued(running) if on_slurm else [job for job in running if not job.done(force_check=True)]
        )
        if len(left) < len(running):
            note(f"{len(jobs) - len(left)} of {len(jobs)} jobs have ended")
        running = left


def _still_queued(jobs: Sequence[Any]) -> list[Any]:
    arrays = ",".join({job.job_id.partition("_")[0] for job in jobs})
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--jobs={arrays}"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode and "Invalid job id" not in answer.stderr:
        return list(jobs)  # a busy controller says nothing about the jobs
    queued = set(answer.stdout.split())
    return [job for job in jobs if job.job_id in queued]
