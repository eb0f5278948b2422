"""Hands a sweep's jobs to a Hydra launcher, such as joblib or submitit."""

from __future__ import annotations

import os
import pickle
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode

from runner.cases.case import Case, Job
from runner.cases.plan import Plan
from runner.cluster.remote_job import RemoteJobs
from runner.cluster.submitit_jobs import waiting_for_every_job
from runner.config.overrides import quoted
from runner.errors import BackendError
from runner.results.folder import random_id, write_atomically, write_error
from runner.results.journal import Journal
from runner.results.store import stored_fingerprints
from runner.sweep.observer import Observer
from runner.sweep.rows import build_row
from runner.worker.outcome import Outcome

_LOCAL_LAUNCHERS = (".JoblibLauncher", ".LocalLauncher")
_Work = Sequence[tuple[Job, Sequence[Case]]]


def launch_jobs(plan: Plan, folder: Path, observer: Observer) -> bool:
    """Whether every job ran to its end. The cases that the others did not reach get rows that say so."""
    work = _split(plan)
    is_local = plan.hydra.hydra.launcher._target_.endswith(_LOCAL_LAUNCHERS)
    workspace = folder.absolute() / "jobs" / random_id()
    jobs = RemoteJobs(
        folder.absolute(), workspace, tuple(range(len(work))), os.getpid() if is_local else None
    )
    _write_plans(jobs, work)
    name = plan.hydra.hydra.runtime.choices["hydra/launcher"]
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


def _write_plans(jobs: RemoteJobs, work: _Work) -> None:
    try:
        jobs.workspace.mkdir(parents=True)
    except OSError as error:
        raise write_error(jobs.workspace, error) from None
    for index, each in enumerate(work):
        write_atomically(jobs.file(index, "plan"), pickle.dumps(each))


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
    given = plan.hydra.hydra.overrides
    own = [
        f"hydra.sweep.dir={quoted(str(jobs.workspace))}",
        "hydra.sweep.subdir=.",
        "hydra.output_subdir=null",
        "hydra.job.chdir=false",
        "hydra/job_logging=none",
        "hydra/hydra_logging=none",
    ]
    loader = plan.composer.loader
    config = loader.load_configuration("config", [*given.task, *given.hydra, *own], RunMode.MULTIRUN)
    HydraConfig.instance().set_config(config)
    try:
        with waiting_for_every_job(config.hydra.launcher._target_, observer.note):
            context = HydraContext(loader, Callbacks(config))
            launcher = Plugins.instance().instantiate_launcher(context, jobs, config)
            launcher.launch([list(given.task)] * len(jobs.indices), initial_job_idx=0)
    except Exception as error:
        return str(error).strip() or type(error).__name__
    return None


def _record_losses(jobs: RemoteJobs, lost: Sequence[int], work: _Work, started_at: float) -> None:
    """These rows have no fingerprint, so `resume` runs their cases."""
    stored = stored_fingerprints(jobs.folder) if lost else {}
    with Journal(jobs.folder) as journal:
        for index in lost:
            job, cases = work[index]
            outcome = _loss(jobs, index)
            for case in cases:
                if stored.get(case.slot) is None:
                    journal.append(build_row(jobs.folder, job, case, [outcome], started_at))


def _loss(jobs: RemoteJobs, index: int) -> Outcome:
    if jobs.file(index, "error").exists():
        return Outcome("error", stage="init", message=jobs.file(index, "error").read_text("utf-8"))
    message = f"Job {index} ended before this case did. Its logs are in {jobs.workspace}"
    return Outcome("crash", "job_lost", message=message)
