"""Has a worker write the sweep's parquet, so that pandas is imported while the runner reads the config."""

from __future__ import annotations

import importlib
import math
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import Any

from runner.analysis.records import Record, summary_records
from runner.results.store import merge
from runner.sweep.process import WorkerLostError
from runner.sweep.starter import WorkerStarter
from runner.sweep.tasks import run_task
from runner.worker.messages import Call


class Merger:
    def __init__(self, starter: WorkerStarter) -> None:
        self._process = starter.start({})
        self._process.send(Call(_import_pandas))
        self._is_importing = True

    def wait_until_idle(self) -> None:
        if self._is_importing:
            self._is_importing = False
            self._reply()

    def merge(self, folder: Path) -> list[Record] | None:
        """What the summary needs of the rows. None if the worker is gone, as after a signal to all."""
        self.wait_until_idle()
        self._process.send(Call(_merge, (folder,)))
        records: list[Record] | None = self._reply()
        self.close()  # while its fork server is there to reap it, and so to account for its memory
        return records

    def _reply(self) -> Any:
        if self._process.is_alive():
            with suppress(WorkerLostError):
                return run_task(self._process.reply(math.inf, on_wait=lambda: None)).value
        return None

    def close(self) -> None:
        self._process.close(gently=False)


def merging(starter: WorkerStarter) -> AbstractContextManager[Merger | None]:
    """None if the starter was not got ready, since no workers are wanted."""
    return closing(Merger(starter)) if starter.is_ready else nullcontext()


def _import_pandas() -> None:
    for module in ("pandas", "runner.results.tables"):
        importlib.import_module(module)


def _merge(folder: Path) -> list[Record]:
    return summary_records(merge(folder))
