"""Calls a sweep's `hydra.callbacks`, at the moments and with the arguments that Hydra would."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra.core.utils import JobReturn, JobStatus, env_override
from hydra.experimental.callback import Callback
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from runner.cases.case import Case
from runner.config.compose import NO_FOLDER_YET, JobConfig
from runner.config.interpolation import as_current
from runner.config.origins import BadKeyError
from runner.errors import RunnerError
from runner.results.store import read_sweep


class Callbacks:
    def __init__(self, jobs: Mapping[int, JobConfig], note: Callable[[str], None]) -> None:
        """`jobs` are by their numbers. Raises ConfigError for a callback that cannot be made."""
        self._jobs, self._note = jobs, note
        self._first = next(iter(jobs.values()))
        self._is_multirun = self._first.hydra["mode"] == "MULTIRUN"
        self._folder: Path | None = None
        self._running: dict[int, DictConfig] = {}
        self._callbacks = [
            self._make(name) for name, given in self._first.hydra["callbacks"].items() if given
        ]

    def _make(self, name: str) -> Any:
        try:
            config = self._first.for_hydra(self._first.named_folder or NO_FOLDER_YET)
            with as_current(config):
                callback = instantiate(config.hydra.callbacks[name])
            if OmegaConf.is_config(callback):
                raise ValueError("It has no _target_")
        except Exception as error:  # the user's own code may raise anything
            cause = str(error.__cause__ or error).partition("full_key")[0]
            problem = (
                f"cannot be made. {' '.join(cause.split())}. Give _target_: module.Class, and its arguments."
            )
            raise self._first.origins.blame(BadKeyError(f"hydra.callbacks.{name}", problem)) from None
        return callback

    @property
    def _watch_jobs(self) -> bool:
        events = ("on_job_start", "on_job_end")
        return any(
            getattr(type(each), name, None) is not getattr(Callback, name)
            for each in self._callbacks
            for name in events
        )

    def start_sweep(self, folder: Path) -> None:
        self._folder = folder
        self._notify_sweep("on_multirun_start" if self._is_multirun else "on_run_start")

    def end_sweep(self, error: BaseException | None) -> None:
        if self._folder is None or not self._callbacks:
            return
        for number in list(self._running):
            self._end_job(number, self._folder, error)
        if self._is_multirun:
            self._notify_sweep("on_multirun_end")
        else:
            self._notify_sweep(
                "on_run_end", job_return=self._returned(next(iter(self._jobs)), self._folder, error)
            )

    def job_by_job(self, cases: Sequence[Case], folder: Path) -> Iterator[Sequence[Case]]:
        """The cases to run next: one job's if a callback is told of jobs, else all at once."""
        if not self._watch_jobs or not cases:
            yield cases
            return
        for number, group in itertools.groupby(cases, lambda case: case.job):
            own = list(group)
            self.start_jobs(own, folder)
            yield own
            self._end_job(number, folder, None)

    def start_jobs(self, cases: Sequence[Case], folder: Path) -> None:
        for number in sorted({case.job for case in cases} - self._running.keys()) if self._watch_jobs else ():
            config = self._running[number] = self._jobs[number].for_hydra(folder.absolute())
            with env_override(self._jobs[number].environment):
                self._notify("on_job_start", config, task_function=None)

    def _end_job(self, number: int, folder: Path, error: BaseException | None) -> None:
        self._notify(
            "on_job_end", self._running.pop(number), job_return=self._returned(number, folder, error)
        )

    def _returned(self, number: int, folder: Path, error: BaseException | None) -> JobReturn:
        """Its value is the job's rows."""
        job = self._jobs[number]
        value: Any = error
        config = job.for_hydra(folder.absolute())
        try:
            if error is None:
                rows = read_sweep(folder)
                value = rows[rows["job"] == number].reset_index(drop=True)
        except RunnerError as unread:
            value = unread
        returned = JobReturn(
            overrides=job.hydra["overrides"]["task"],
            cfg=OmegaConf.masked_copy(config, list(job.config)),
            hydra_cfg=OmegaConf.masked_copy(config, "hydra"),
            working_dir=str(Path.cwd()),
            task_name=job.hydra["job"]["name"],
            status=JobStatus.FAILED if isinstance(value, BaseException) else JobStatus.COMPLETED,
        )
        returned.return_value = value
        return returned

    def _notify_sweep(self, event: str, **arguments: Any) -> None:
        if self._callbacks and self._folder is not None:
            config = self._first.for_hydra(self._folder.absolute())
            self._notify(event, config, config_name=config.hydra.job.config_name, **arguments)

    def _notify(self, event: str, config: DictConfig, **arguments: Any) -> None:
        """As in Hydra, a callback that raises costs a warning and no job."""
        for each in self._callbacks[:: -1 if event.endswith("end") else 1]:
            try:
                if hasattr(each, event):
                    with as_current(config):
                        getattr(each, event)(config=config, **arguments)
            except Exception as error:
                self._note(
                    f"warning: callback {type(each).__name__}.{event} raised {type(error).__name__}: {error}"
                )
