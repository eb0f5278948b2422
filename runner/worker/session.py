"""What a worker can be asked to do. With isolate=false, the runner's own process holds one."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from socket import SHUT_RDWR, socket
from typing import TypeVar

from runner.backends.context import DeviceContext
from runner.backends.discovery import load_runtime
from runner.backends.interface import DeviceInfo, Install, require_device
from runner.backends.library import COPIES, rebuilt_libraries
from runner.backends.locks import DeviceLocks
from runner.cases.case import Job
from runner.cases.sharing import data_id
from runner.config.layers import for_dtype
from runner.config.origins import BadKeyError, Origins
from runner.errors import BackendError, CaseError, DeviceError, SkippedError, UnsupportedError
from runner.results.row import NO_TILING, Slot, Status
from runner.timing.peaks import HostPeaks, device_peaks, host_peaks
from runner.worker.bound_case import BoundCase, Launchable, Mark
from runner.worker.budget import check_fit, memory_need
from runner.worker.data_files import data_files, take_new_data_files
from runner.worker.functions import Functions
from runner.worker.golden_link import GoldenLink, LocalLink, RemoteLink, answer_calls
from runner.worker.golden_session import GoldenSession
from runner.worker.hazards import HazardWatch
from runner.worker.host_memory import release_after
from runner.worker.inputs import Arrays
from runner.worker.leftovers import FloatMode, NewThreads
from runner.worker.loaded import LoadedFiles
from runner.worker.messages import (
    AvailableDevices,
    Call,
    Done,
    FunctionUse,
    Hold,
    Inspect,
    Inspected,
    Request,
    Run,
)
from runner.worker.outcome import Outcome, Workload
from runner.worker.preflight import inspect_case
from runner.worker.ranks import BoundCollective, Ranks, RetiredError, choose_devices
from runner.worker.resolve import CaseResolver, ResolvedCase
from runner.worker.run_case import CaseRun, golden_task
from runner.worker.turns import HeldCase

T = TypeVar("T")

_STATUS_OF: dict[type[CaseError], Status] = {SkippedError: "skipped", UnsupportedError: "unsupported"}
# How HCCL's own timeouts surface: HCCL_E_TIMEOUT from a call, and two of ACL's codes from a sync.
_COLLECTIVE_TIMEOUTS = (9, 507046, 507048)


def refuse_rebuilt_libraries() -> None:
    for path in rebuilt_libraries():
        raise BackendError(f"{path} has changed since this process loaded it. Use isolate=true, or restart.")


class Session:
    def __init__(
        self, mark: Mark, on_wait: Callable[[bool], None], restart_timeout: Callable[[], None] = lambda: None
    ) -> None:
        self._restart_timeout = restart_timeout
        self.jobs: dict[int, Job] = {}
        self._mark = mark
        self.locks = DeviceLocks(on_wait)
        self._loaded = LoadedFiles()
        self._functions = Functions()
        self._golden = GoldenSession(self._functions, mark)
        self._context: DeviceContext | None = None
        self._ranks: Ranks | None = None
        self._held: dict[Slot, HeldCase] = {}
        self._host_peaks: HostPeaks | None = None

    def answer(self, request: Request[T]) -> Done[T]:
        value = request.carry_out(self)
        if isinstance(request, Call):
            return Done(value, {}, {})
        return Done(value, self._loaded.take_new(), take_new_data_files())

    def open(self, install: Install, device_id: int, copies: Mapping[str, str]) -> DeviceInfo:
        self._mark("init")
        COPIES.update(copies)
        refuse_rebuilt_libraries()
        try:
            self._runtime = load_runtime(install)
            require_device(install.backend, device_id, self._runtime.device_count())
            self._context = DeviceContext(self._runtime.open(device_id))
        except CaseError as error:
            raise BackendError(
                f"Backend {install.backend} cannot start on device {device_id}: {error}\n"
                f"Run `python -m runner doctor backend={install.backend}` for the next step."
            ) from None
        self._resolver = CaseResolver(install, self._context.device, self._functions)
        self._loaded.pass_over_installed()
        self._threads = NewThreads()
        return self._context.device.info

    def inspect(self, request: Inspect) -> list[Inspected]:
        self._mark("preflight")
        if request.with_device:
            resolver, runtime = self._resolver, self._runtime
        else:
            resolver, runtime = CaseResolver(request.install, None, self._functions), None
        return [inspect_case(resolver, runtime, self.jobs[case.job], case) for case in request.cases]

    def import_functions(self, uses: Sequence[FunctionUse], origins: Origins) -> list[str | BadKeyError]:
        self._mark("setup")

        def load(use: FunctionUse) -> str | BadKeyError:
            try:
                return self._functions.load(use, origins).file_version
            except BadKeyError as error:
                return error

        return list(map(load, uses))

    def watch_dependencies(self) -> None:
        self._golden.watch_dependencies()

    def serve_golden(self, link: socket) -> None:
        answer_calls(self._golden, link, self._mark)

    def run(self, request: Run) -> Outcome:
        job, workload, watch = self.jobs[request.case.job], Workload(), HazardWatch()
        loaded = None
        try:
            with _hanging_up(request.link):
                resolved = self._resolve(request)
                ranks = self._ranks_for(resolved, request.devices)
                workload, loaded = self._load(resolved), resolved.impl
                watch.begin(resolved)
                outcome = self._run(resolved, ranks, watch, request)
            if outcome.measurement is not None:
                workload = self._with_peaks(workload, resolved)
        except CaseError as error:
            outcome = self._ended_by(error, collective=workload.ranks is not None)
        except BadKeyError as error:
            outcome = Outcome("error", stage="setup", message=str(job.origins.blame(error)))
        except MemoryError as error:
            message = f"The host ran out of memory: {error}. Use a smaller shape, or a leaner golden."
            outcome = Outcome("error", stage="memory", message=message, faulted=True)
        return watch.annotate(
            replace(
                outcome, workload=_with_data_files(workload), tiling=loaded.tiling if loaded else NO_TILING
            )
        )

    def _resolve(self, request: Run, inputs: Arrays | None = None) -> ResolvedCase:
        self._mark("setup")
        job, case = self.jobs[request.case.job], request.case
        return self._resolver.resolve(job, case, request.golden_for is None, request.draw, inputs)

    def _load(self, resolved: ResolvedCase) -> Workload:
        self._mark("library")
        library, problem = resolved.impl.load(self._runtime), resolved.problem
        return Workload(
            problem.bytes,
            problem.flops,
            problem.bus_bytes,
            problem.ranks,
            library=str(library.path),
            library_sha256=library.sha256,
            sources=tuple(map(str, resolved.impl.source_files())),
        )

    def _run(self, resolved: ResolvedCase, ranks: Ranks | None, watch: HazardWatch, request: Run) -> Outcome:
        assert self._context is not None
        golden: GoldenLink = RemoteLink(request.link) if request.link else LocalLink(self._golden)
        resolved = self._with_data(resolved, ranks, golden, judged=request.golden_for is None)
        bound, lock_names = self._unbound(resolved, ranks)
        case_run = CaseRun(
            resolved, bound, watch, golden, self._mark, _seldom(self._restart_timeout, resolved)
        )
        float_mode = FloatMode()
        with self.locks.shared(lock_names) as alone:
            self._check_fit(resolved, ranks, golden)
            try:
                if request.golden_for is not None:
                    return case_run.run_as_golden(request.golden_for)
                outcome = case_run.run(request, alone, partial(self._resolve, request))
            finally:
                float_mode.restore()
            self._threads.wait_until_at_rest()
            release_after(sum(tensor.nbytes for tensor in resolved.tensors))
            if outcome.measurement and self._context.device.info.is_host and self._host_peaks is None:
                alone(True)
                self._host_peaks = host_peaks(self._context.device, self._context.stream)
        return outcome

    def _with_data(
        self, resolved: ResolvedCase, ranks: Ranks | None, golden: GoldenLink, judged: bool
    ) -> ResolvedCase:
        """Runs a `setup` that takes the inputs."""
        if not resolved.awaits_data:
            return resolved
        self._check_fit(resolved, ranks, golden)
        inputs = golden.call(GoldenSession.inputs, golden_task(resolved, resolved.draw))
        self._mark("setup")
        job = self.jobs[resolved.case.job]
        return self._resolver.resolve(job, resolved.case, judged, resolved.draw, inputs)

    def _unbound(self, resolved: ResolvedCase, ranks: Ranks | None) -> tuple[Launchable, list[str]]:
        """With the names of its devices' locks."""
        assert self._context is not None
        bound: Launchable
        if ranks is None:
            contexts, bound = [self._context], BoundCase(resolved, self._runtime, self._context, self._mark)
        else:
            contexts, bound = ranks.contexts, BoundCollective(resolved, self._runtime, ranks, self._mark)
        return bound, [context.device.info.lock_name for context in contexts]

    def hold(self, request: Hold) -> Workload | Outcome:
        sys.path[:0] = [str(folder) for folder in request.import_first if str(folder) not in sys.path]
        job, watch = self.jobs[request.case.job], HazardWatch()
        try:
            self._mark("setup")
            resolved = self._resolver.resolve(job, request.case, judged=False)
            ranks = self._ranks_for(resolved, request.devices)
            workload = self._load(resolved)
            watch.begin(resolved)
            inputs = LocalLink(GoldenSession(self._functions, self._mark))
            resolved = self._with_data(resolved, ranks, inputs, judged=False)
            bound, lock_names = self._unbound(resolved, ranks)
            with self.locks.shared(lock_names), ExitStack() as undo:
                self._check_fit(resolved, ranks, inputs)
                undo.callback(FloatMode().restore)
                undo.enter_context(CaseRun(resolved, bound, watch, inputs, self._mark).ready_to_time())
                resources = undo.pop_all()
        except CaseError as error:
            return self._ended_by(error, collective=False)
        except BadKeyError as error:
            return Outcome("error", stage="setup", message=str(job.origins.blame(error)))
        except MemoryError:
            return Outcome("error", stage="memory", message="The host ran out of memory.", faulted=True)
        self._held[request.case.slot] = HeldCase(bound, job.settings.timing, lock_names, resources)
        return _with_data_files(workload)

    def release(self, slot: Slot) -> Outcome | None:
        outcome = self.with_held(slot, HeldCase.release)
        self._held.pop(slot, None)
        return outcome

    def with_held(self, slot: Slot, action: Callable[[HeldCase], T]) -> T | Outcome:
        self._mark("timing")
        try:
            if slot not in self._held:
                raise CaseError("timing", "Its worker was replaced, because a library changed.")
            return action(self._held[slot])
        except CaseError as error:
            return self._ended_by(error, collective=False)

    def _check_fit(self, resolved: ResolvedCase, ranks: Ranks | None, golden: GoldenLink) -> None:
        assert self._context is not None
        identity, is_host = data_id(resolved.job, resolved.case), self._context.device.info.is_host
        need = memory_need(resolved, is_host, lambda: golden.call(GoldenSession.holds, identity))
        if ranks is None:
            check_fit(need, self._context.device)
        else:
            ranks.map(lambda context: check_fit(need, context.device), ranks.contexts)

    def _with_peaks(self, workload: Workload, resolved: ResolvedCase) -> Workload:
        assert self._context is not None
        given, dtype = resolved.job.settings.peaks, resolved.case.dtype
        gbps, tflops = device_peaks(self._context.device.info, self._host_peaks, dtype)
        return replace(
            workload,
            peak_gbps=for_dtype(given.gbps, dtype) or gbps,
            peak_tflops=for_dtype(given.tflops, dtype) or tflops,
        )

    def _ended_by(self, error: CaseError, collective: bool) -> Outcome:
        gave_up = collective and error.code in _COLLECTIVE_TIMEOUTS
        stuck = self._ranks is not None and self._ranks.stuck
        return Outcome(
            "timeout" if gave_up else _STATUS_OF.get(type(error), "error"),
            stage=error.stage,
            message=error.message,
            error_code=error.code,
            faulted=stuck or isinstance(error, DeviceError),
            provisional=isinstance(error, RetiredError),
        )

    def _ranks_for(self, resolved: ResolvedCase, available: AvailableDevices) -> Ranks | None:
        if resolved.problem.ranks is None:
            return None
        device_ids = choose_devices(available, resolved.problem.ranks)
        if self._ranks is None or self._ranks.device_ids != device_ids:
            self._close_ranks()
            self._mark("init")
            self._ranks = Ranks(self._runtime, device_ids)
        return self._ranks

    def _close_ranks(self) -> None:
        ranks, self._ranks = self._ranks, None
        if ranks is not None:
            ranks.close()

    def close(self, finalize: bool = False) -> None:
        """A device that has faulted may refuse to close; its row has already said why."""
        self.locks.close()
        with suppress(CaseError):
            self._close_ranks()
            if self._context is not None:
                self._context.close()
                if finalize:
                    self._runtime.close()


def _with_data_files(workload: Workload) -> Workload:
    return replace(workload, sources=(*workload.sources, *data_files()))


def _seldom(restart_timeout: Callable[[], None], resolved: ResolvedCase) -> Callable[[], None]:
    """A quick case need not wake the runner for it."""
    last = time.monotonic()

    def restart() -> None:
        nonlocal last
        if time.monotonic() - last > resolved.job.settings.timeout_s / 100:
            restart_timeout()
            last = time.monotonic()

    return restart


@contextmanager
def _hanging_up(link: socket | None) -> Iterator[None]:
    """Closing alone would leave the link open in any child that a launcher has forked."""
    try:
        yield
    finally:
        if link is not None:
            with link, suppress(OSError):
                link.shutdown(SHUT_RDWR)
