"""What a worker can be asked to do. With isolate=false, the runner's own process holds one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from runner.backends.interface import DeviceInfo, Install, Runtime
from runner.backends.library import rebuilt_libraries
from runner.backends.loading import load_runtime
from runner.backends.locks import DeviceLocks
from runner.cases.case import Case, Job
from runner.config.origins import BadKeyError
from runner.errors import BackendError, CaseError, DeviceError, SkippedError, UnsupportedError
from runner.results.row import Status
from runner.worker.bound_case import Mark
from runner.worker.execute import Executor
from runner.worker.functions import Functions
from runner.worker.outcome import Outcome, Workload
from runner.worker.preflight import inspect_case
from runner.worker.ranks import Collective, RetiredError, Roster, Station, Team, require_device
from runner.worker.resolve import Drafter

_STATUS_OF: dict[type[CaseError], Status] = {SkippedError: "skipped", UnsupportedError: "unsupported"}
# How HCCL's own timeouts surface: HCCL_E_TIMEOUT from a call, and two of ACL's codes from a sync.
_COLLECTIVE_TIMEOUTS = (9, 507046, 507048)


class Session:
    def __init__(self, mark: Mark, on_wait: Callable[[bool], None]) -> None:
        self._mark = mark
        self._locks = DeviceLocks(on_wait)
        self._functions = Functions()
        self._jobs: dict[int, Job] = {}
        self._collective: Collective | None = None
        self._station: Station | None = None

    def open(self, install: Install, device_id: int) -> DeviceInfo:
        self._mark("init")
        for path in rebuilt_libraries():
            raise BackendError(
                f"{path} has changed since this process loaded it. Use isolate=true, or restart."
            )
        try:
            self._runtime: Runtime = load_runtime(install)
            require_device(install.backend, device_id, self._runtime.device_count())
            self._station = Station(self._runtime, device_id)
        except CaseError as error:
            raise BackendError(
                f"Backend {install.backend} cannot start on device {device_id}: {error}\n"
                f"Run `python -m runner doctor backend={install.backend}` for the next step."
            ) from None
        self._drafter = Drafter(install, self._runtime, self._station.device, self._functions)
        self._executor = Executor(self._runtime, self._mark)
        self._alone = Team([self._station])
        return self._station.device.info

    def define(self, job: Job) -> None:
        self._jobs[job.number] = job

    def inspect(self, cases: Sequence[Case], install: Install, with_device: bool) -> list[str]:
        """The cases' fingerprints. Without the device no library loads and no `setup` runs."""
        self._mark("preflight")
        info = self._station.device.info if self._station else None
        drafter = self._drafter if with_device else Drafter(install, None, None, self._functions)
        runtime = self._runtime if with_device else None
        return [inspect_case(drafter, runtime, info, self._jobs[case.job], case) for case in cases]

    def warm_up(self, case: Case, install: Install) -> None:
        """Imports the golden, which can take longer than a short timeout_s allows."""
        self._mark("setup")
        with suppress(CaseError, BadKeyError):  # the case itself will say so
            Drafter(install, None, None, self._functions).draft(self._jobs[case.job], case)

    def run(self, case: Case, roster: Roster, dump_folder: Path) -> Outcome:
        job, workload = self._jobs[case.job], Workload()
        try:
            self._mark("setup")
            blueprint = self._drafter.draft(job, case)
            team = self._team(blueprint.problem.ranks, roster)
            workload = self._executor.workload(blueprint)
            with self._locks.shared(station.device.info.lock_name for station in team.stations) as alone:
                outcome = self._executor.run(job, blueprint, team, alone, dump_folder)
            if outcome.measurement is not None:
                workload = self._executor.with_peaks(workload, job, case.dtype, team)
        except CaseError as error:
            outcome = self._ended_by(error, collective=workload.ranks is not None)
        except BadKeyError as error:
            outcome = Outcome("error", stage="setup", message=str(job.origins.blame(error)))
        except MemoryError as error:
            message = f"The host ran out of memory: {error}. Use a smaller shape, or a leaner golden."
            outcome = Outcome("error", stage="memory", message=message, faulted=True)
        return replace(outcome, workload=workload)

    def _ended_by(self, error: CaseError, collective: bool) -> Outcome:
        gave_up = collective and error.code in _COLLECTIVE_TIMEOUTS
        stuck = self._collective is not None and self._collective.stuck
        return Outcome(
            "timeout" if gave_up else _STATUS_OF.get(type(error), "error"),
            stage=error.stage,
            message=error.message,
            error_code=error.code,
            faulted=stuck or isinstance(error, DeviceError),
            provisional=isinstance(error, RetiredError),
        )

    def _team(self, ranks: int | None, roster: Roster) -> Team:
        if ranks is None:
            return self._alone
        device_ids = roster.take(ranks)
        if self._collective is None or self._collective.device_ids != device_ids:
            self._close_collective()
            self._mark("init")
            self._collective = Collective(self._runtime, device_ids)
        return self._collective

    def _close_collective(self) -> None:
        collective, self._collective = self._collective, None
        if collective is not None and not collective.stuck:
            collective.close()

    def close(self, finalize: bool = False) -> None:
        """A device that has faulted may refuse to close; its row has already said why."""
        self._locks.close()
        with suppress(CaseError):
            self._close_collective()
            if self._station is not None:
                self._station.close()
                if finalize:
                    self._runtime.close()
