"""Submits jobs with the keys of Hydra's submitit launcher, and waits for all of them.

That launcher itself gives up at the first job that fails, while the others still write rows, and on a cluster
without accounting it never learns of a job that was cancelled.
"""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
from omegaconf import DictConfig, OmegaConf

from runner.cluster.remote_job import RemoteJobs

_STOP_S = 5.0
_LOCAL_POLL_S = 0.1
_SLURM_POLL_S = (1.0, 15.0)  # from the first to the longest, to spare the controller


@dataclass(frozen=True)
class _Requeued(submitit.helpers.Checkpointable):
    """A job that is preempted or out of time starts again, up to `max_num_timeout` times."""

    jobs: RemoteJobs

    def __call__(self, index: int) -> None:
        self.jobs.run(index)


def submit_and_wait(launcher: DictConfig, remote: RemoteJobs, note: Callable[[str], None]) -> None:
    given: Any = OmegaConf.to_container(launcher, resolve=True)
    on_slurm = given.pop("_target_").endswith(".SlurmLauncher")
    cluster, common = "slurm" if on_slurm else "local", [each.name for each in fields(BaseQueueConf)]
    named = {key if key in common else f"{cluster}_{key}": value for key, value in given.items()}
    timeouts = {key: named.pop(key) for key in list(named) if key.endswith("max_num_timeout")}
    executor = submitit.AutoExecutor(named.pop("submitit_folder"), cluster, **timeouts)
    executor.update_parameters(**named)
    jobs = executor.map_array(_Requeued(remote), remote.indices)
    try:
        note(f"submitted as {', '.join(job.job_id for job in jobs[:8])}{', ...' * (len(jobs) > 8)}")
        _wait(jobs, on_slurm, note)
    except BaseException:
        _cancel(jobs, on_slurm)
        raise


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
