"""Hands a sweep's jobs to a Hydra launcher, such as joblib or submitit."""

from __future__ import annotations

import os
import pickle
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from runner.cli.overrides import quoted
from runner.cli.plan import Plan
from runner.cli.progress import Reporter
from runner.cli.signals import interruptible
from runner.cli.submitit_jobs import waiting_for_every_job
from runner.errors import BackendError, RunnerError
from runner.results.folder import random_id, write_atomically, write_error
from runner.results.journal import Journal
from runner.results.store import stored_fingerprints
from runner.spec.cases import Case, Job
from runner.sweep.engine import Engine
from runner.sweep.outcome import Outcome
from runner.sweep.rows import build_row
from runner.sweep.serve import die_with


def uses_launcher(plan: Plan) -> bool:
    return not plan.hydra.hydra.launcher._target_.endswith(".BasicLauncher")


@dataclass(frozen=True)
class _Task:
    """What the launcher runs. A job reads its own plan and writes its own files, so none shares a file."""

    folder: Path
    workspace: Path  # this launch's own, below the sweep's folder
    runner_pid: int

    def file(self, index: int, suffix: str) -> Path:
        return self.workspace / f"{index}.{suffix}"

    def __call__(self, config: DictConfig) -> None:
        index = HydraConfig.get().job.num
        if os.getppid() == self.runner_pid:
            die_with(self.runner_pid)
        job, cases = pickle.loads(self.file(index, "plan").read_bytes())
        with interruptible(), closing(Reporter(quiet=True)) as reporter, Engine(reporter) as engine:
            reporter.log_to(self.file(index, "log"))
            try:
                engine.inspect([job], cases)
                engine.run(self.folder)
                write_atomically(self.file(index, "done"), b"")
            except RunnerError as error:
                write_atomically(self.file(index, "error"), str(error).encode(errors="replace"))
            except KeyboardInterrupt:
                reporter.note("The job was stopped.")
                if os.getpid() == self.runner_pid:
                    raise


def launch_jobs(plan: Plan, folder: Path, reporter: Reporter) -> bool:
    """Whether every job ran to its end. The cases that the others did not reach get rows that say so."""
    by_job: dict[int, list[Case]] = defaultdict(list)
    for case in plan.cases:
        by_job[case.job].append(case)
    work = [(job, by_job[job.number]) for job in plan.jobs if job.number in by_job]
    task = _Task(folder.absolute(), folder.absolute() / "jobs" / random_id(), os.getpid())
    try:
        task.workspace.mkdir(parents=True)
    except OSError as error:
        raise write_error(task.workspace, error) from None
    for index, each in enumerate(work):
        write_atomically(task.file(index, "plan"), pickle.dumps(each))
    name = plan.hydra.hydra.runtime.choices["hydra/launcher"]
    reporter.note(f"launcher {name}: {len(work)} jobs, with their logs in {task.workspace}")
    started_at = time.time()
    cause = _launch(plan, task, len(work), reporter)
    if cause and not any(task.workspace.glob("*.log")):
        raise BackendError(
            f"hydra/launcher: {name} started no job: {cause}\nCheck the settings under hydra.launcher."
        )
    reporter.began = True
    lost = [index for index in range(len(work)) if not task.file(index, "done").exists()]
    for index in lost:
        _record_loss(task, index, *work[index], cause, started_at)
    for index in range(len(work)):
        with suppress(OSError):
            task.file(index, "plan").unlink()
    return not lost


def _launch(plan: Plan, task: _Task, count: int, reporter: Reporter) -> str | None:
    """What the launcher raised, if anything. It has its own exception for each way that a job can die."""
    given = plan.hydra.hydra.overrides
    own = [
        f"hydra.sweep.dir={quoted(str(task.workspace))}",
        "hydra.sweep.subdir=.",
        "hydra.output_subdir=null",
    ]
    own += ["hydra/job_logging=none", "hydra/hydra_logging=none", "hydra.job.chdir=false"]
    loader = plan.composer.loader
    config = loader.load_configuration("config", [*given.task, *given.hydra, *own], RunMode.MULTIRUN)
    HydraConfig.instance().set_config(config)
    try:
        with waiting_for_every_job(config.hydra.launcher._target_, reporter.note):
            context = HydraContext(loader, Callbacks(config))
            launcher = Plugins.instance().instantiate_launcher(context, task, config)
            launcher.launch([list(given.task)] * count, initial_job_idx=0)
    except Exception as error:
        return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
    return None


def _record_loss(
    task: _Task, index: int, job: Job, cases: Sequence[Case], cause: str | None, started_at: float
) -> None:
    """These rows have no fingerprint, so `resume` runs their cases."""
    try:
        outcome = Outcome("error", stage="init", message=task.file(index, "error").read_text())
    except OSError:
        words = [f"Job {index} ended before this case did. See {task.workspace}, then use resume=.", cause]
        outcome = Outcome("crash", "job_lost", message="\n".join(filter(None, words)))
    stored = stored_fingerprints(task.folder)
    with Journal(task.folder) as journal:
        for case in cases:
            if stored.get(case.slot) is None:
                journal.append(build_row(task.folder, job, case, [outcome], started_at))
