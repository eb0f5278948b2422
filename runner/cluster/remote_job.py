"""One job of a sweep, as a Hydra launcher runs it: in another process, perhaps on another machine."""

from __future__ import annotations

import os
import pickle
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from runner.errors import RunnerError
from runner.results.folder import write_atomically
from runner.sweep.callbacks import Callbacks
from runner.sweep.engine import Engine
from runner.sweep.observer import Observer, SweepLog
from runner.sweep.signals import interruptible
from runner.sweep.starter import WorkerStarter

_WATCH_S = 0.2


@dataclass(frozen=True)
class RemoteJobs:
    """The launcher's task. Each job reads its own plan and writes its own files, so none shares a file."""

    folder: Path
    workspace: Path  # this launch's own, below the sweep's folder
    indices: tuple[int, ...]  # of the plans, by Hydra's job number
    runner_pid: int | None  # None for a cluster, whose jobs may outlast the runner

    def file(self, index: int, suffix: str) -> Path:
        """A job has a `plan`; a `log` once it starts; then `done`, or an `error`."""
        return self.workspace / f"{index}.{suffix}"

    def __call__(self, config: DictConfig) -> None:
        self.run(self.indices[HydraConfig.get().job.num])

    def run(self, index: int) -> None:
        in_runner = os.getpid() == self.runner_pid  # as joblib does with n_jobs=1
        if self.runner_pid is not None and not in_runner:
            threading.Thread(target=_exit_after, args=(self.runner_pid,), daemon=True).start()
        job, cases, config = pickle.loads(self.file(index, "plan").read_bytes())
        with interruptible(), closing(SweepLog(Observer())) as log:
            log.open(self.file(index, "log"))
            try:
                with WorkerStarter() as starter, Engine([job], starter, log) as engine:
                    engine.inspect(cases)
                    callbacks = Callbacks({job.number: config}, log.note)
                    for missing in callbacks.job_by_job(engine.missing(cases, self.folder), self.folder):
                        engine.run(missing, self.folder)
                write_atomically(self.file(index, "done"), b"")
            except RunnerError as error:
                write_atomically(self.file(index, "error"), str(error).encode(errors="replace"))
            except KeyboardInterrupt:
                log.note("The job was stopped.")
                if in_runner:
                    raise


def _exit_after(pid: int) -> None:
    """Ends this process, and with it its workers, once the runner has gone."""
    while _is_running(pid):
        time.sleep(_WATCH_S)
    os._exit(1)


def _is_running(pid: int) -> bool:
    try:
        state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1]
    except OSError:
        return False
    return state != b"Z"
