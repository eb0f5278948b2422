"""Hands a sweep's jobs to a Hydra launcher, such as joblib or submitit."""

from __future__ import annotations

import copy
import os
import pickle
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf import DictConfig

from runner.cases.case import Case, Job
from runner.cases.plan import Plan
from runner.cluster.remote_job import RemoteJobs
from runner.config.interpolation import as_current
from runner.errors import BackendError
from runner.results.folder import random_id, write_atomically, write_error
from runner.results.journal import Journal
from runner.results.store import stored_fingerprints
from runner.sweep.observer import Observer
from runner.sweep.rows import build_row
from runner.worker.outcome import Outcome

_LOCAL_LAUNCHERS = (".JoblibLauncher", ".LocalLauncher")
_Work = Sequence[tuple[Job, Sequence[Case]]]


class _ComposedAlready(Callback):
    """A launcher's config loader and callbacks. A job reads its plan, and calls the callbacks itself."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        return copy.deepcopy(master_config)


def launch_jobs(plan: Plan, folder: Path, observer: Observer) -> bool:
    """Whether every job ran to its end. The cases that the others did not reach get rows that say so."""
    work = _split(plan)
    is_local = plan.first.hydra["launcher"]["_target_"].endswith(_LOCAL_LAUNCHERS)
    workspace = folder.absolute() / "jobs" / random_id()
    jobs = RemoteJobs(
        folder.absolute(), workspace, tuple(range(len(work))), os.getpid() if is_local else None
    )
    _write_plans(plan, jobs, work)
    name = plan.first.hydra["runtime"]["choices"]["hydra/launcher"]
    observer.note(f"launcher {name}: {len(work)} jobs, with their logs in {workspace}")
    started_at = time.time()
    cause = _launch_all(plan, jobs, observer)
    if cause and not any(workspace.glob("*.log")):
        raise BackendError(f"hydra/launcher: {name} started no job. Check hydra.launcher.\n{cause}")
    observer.begin(0)
    lost = [index for index in jobs.indices if not jobs.file(index, "done").exists()]
    _record_losses(jobs, lost, work, started_at)
    for index in jobs.indices:
        with suppress(OSError):
            jobs.file(index, "plan").unlink()
    return not lost


def _split(plan: Plan) -> _Work:
    """A job with no case, such as a surplus shard, is not launched."""
    cases: dict[int, list[Case]] = defaultdict(list)
    for case in plan.cases:
        cases[case.job].append(case)
    return [(job, cases[job.number]) for job in plan.jobs if job.number in cases]


def _write_plans(plan: Plan, jobs: RemoteJobs, work: _Work) -> None:
    try:
        jobs.workspace.mkdir(parents=True)
    except OSError as error:
        raise write_error(jobs.workspace, error) from None
    for index, (job, cases) in enumerate(work):
        write_atomically(jobs.file(index, "plan"), pickle.dumps((job, cases, plan.job_configs[job.number])))


def _launch_all(plan: Plan, jobs: RemoteJobs, observer: Observer) -> str | None:
    """joblib drops its whole pool when one process dies, so the jobs that never began are launched again."""
    while cause := _launch(plan, jobs, observer):
        unstarted = tuple(index for index in jobs.indices if not jobs.file(index, "log").exists())
        if unstarted in ((), jobs.indices):
            return cause
        jobs = replace(jobs, indices=unstarted)
    return None


def _launch(plan: Plan, jobs: RemoteJobs, observer: Observer) -> str | None:
    """What the launcher raised, if anything. Each has its own exceptions for the ways that a job can die."""
    config = plan.first.for_hydra(jobs.workspace)
    config.hydra.job.env_set = {}  # each job gives its own to its workers
    try:
        with as_current(config):
            if "hydra_submitit_launcher" in config.hydra.launcher._target_:
                from runner.cluster.submitit_jobs import submit_and_wait

                submit_and_wait(config.hydra.launcher, jobs, observer.note)
            else:
                stand_in: Any = _ComposedAlready()
                launcher = Plugins.instance().instantiate_launcher(
                    HydraContext(stand_in, stand_in), jobs, config
                )
                launcher.launch([[]] * len(jobs.indices), initial_job_idx=0)
    except Exception as error:
        return str(error).strip() or type(error).__name__
    return None


def _record_losses(jobs: RemoteJobs, lost: Sequence[int], work: _Work, started_at: float) -> None:
    """These rows have no fingerprint, so `resume` runs their cases."""
    stored = stored_fingerprints(jobs.folder) if lost else {}
    with Journal(jobs.folder) as journal:
        for index in lost:
            job, cases = work[index]
            outcome = _lost_job(jobs, index)
            for case in cases:
                if stored.get(case.slot) is None:
                    journal.append(build_row(jobs.folder, job, case, [outcome], started_at))


def _lost_job(jobs: RemoteJobs, index: int) -> Outcome:
    if jobs.file(index, "error").exists():
        return Outcome("error", stage="init", message=jobs.file(index, "error").read_text("utf-8"))
    message = f"Job {index} ended before this case did. Its logs are in {jobs.workspace}"
    return Outcome("crash", "job_lost", message=message)
