"""Opens devices in workers and checks one tiny add on each, and one built from source. Stores no rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from runner.backends.acl.chips import DEFAULT_CHIP
from runner.backends.discovery import BACKENDS
from runner.backends.interface import DeviceInfo, Fact, Install
from runner.build.builder import Builder
from runner.build.compiler import TOOLCHAINS
from runner.build.tools import Tools
from runner.bundle import bundled_libraries
from runner.cases.case import Job, make_case
from runner.config.compose import Composer
from runner.config.dirs import ConfigDirs
from runner.config.validate import validate
from runner.errors import BackendError, BuildError
from runner.sweep.fingerprints import LoadedVersions
from runner.sweep.inspection import inspect
from runner.sweep.isolated import IsolatedWorkers
from runner.sweep.observer import Observer
from runner.sweep.pins import PinnedBuilds
from runner.sweep.round import run_round
from runner.sweep.starter import WorkerStarter
from runner.sweep.tasks import run_task
from runner.worker.messages import AvailableDevices

# Timed once, which tries the events too. A cold cache would take hundreds of megabytes.
_ADD = (
    "op=vec_add",
    "dtypes=[fp32]",
    "params.n=1000",
    "timing.cache=hot",
    "timing.warmup=0",
    "timing.repeat=1",
)
_KERNEL = "libvec_add_kernel.so"
_FROM_SOURCE = "op.impls.custom.library=null"


@dataclass(frozen=True)
class Checkup:
    info: DeviceInfo | None = None  # None if the device does not open
    add: str | None = None  # how the add went
    problem: str | None = None
    peaks: tuple[float | None, float | None] = (None, None)  # GB/s and fp32 TFLOPS, as a row would have them


class _Notes(Observer):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell

    def note(self, text: str) -> None:
        self._tell(text)

    def output(self, text: str) -> None:
        self._tell(f"The worker printed: {text}")


def tiny_add(overrides: Sequence[str]) -> Job:
    """From the bundled files alone, so that no file of the user's can make a backend look broken."""
    (composed,) = Composer(ConfigDirs([])).compose([*_ADD, *overrides], multirun=False)
    return Job(0, validate(composed.config, composed.origins), composed.origins)


def check_devices(install: Install, job: Job, tell: Callable[[str], None]) -> Iterator[Checkup]:
    devices = job.settings.devices
    if devices != "all":
        yield from (_check(install, job, device_id, tell) for device_id in devices)
        return
    first = _check(install, job, 0, tell)
    yield first
    count = first.info.count if first.info else 0
    yield from (_check(install, job, device_id, tell) for device_id in range(1, count))


def check_toolchain(
    install: Install, overrides: Sequence[str], info: DeviceInfo, tell: Callable[[str], None]
) -> Iterator[Fact]:
    """A missing compiler is no problem: libraries and aclnn ops need none."""
    job = tiny_add([*overrides, _FROM_SOURCE])
    try:
        toolchain = TOOLCHAINS[install.backend](install, info, job.settings.chip)
    except BuildError as error:
        yield "compiler", f"none, so no `source` can be built. {error}"
        return
    try:
        yield "compiler", toolchain.describe(Tools(dict(install.environment)))
    except BuildError as error:
        yield "problem", str(error)
        return
    checkup = _check(install, job, info.id, tell, from_source=True)
    if checkup.add:
        yield "  add", checkup.add
    if checkup.problem:
        yield "problem", checkup.problem


def other_compilers(backend: str) -> Iterator[Fact]:
    """Those of the other backends that are installed."""
    for other in [name for name in TOOLCHAINS if name != backend]:
        with suppress(BackendError, BuildError):
            toolchain = TOOLCHAINS[other](BACKENDS[other].find(""), None, DEFAULT_CHIP)
            yield "compiler", f"{toolchain.compiler[0]}, for backend={other}"


def _check(
    install: Install, job: Job, device_id: int, tell: Callable[[str], None], from_source: bool = False
) -> Checkup:
    backend = BACKENDS[install.backend]
    impl = "aclnn" if backend.has_aclnn and not from_source else "custom"
    case = make_case(job, impl, "fp32", job.settings.params or {})
    with WorkerStarter() as starter, ExitStack() as builds:
        workers = IsolatedWorkers(
            install, device_id, LoadedVersions(), _Notes(tell), starter, PinnedBuilds(), {}
        )
        try:
            run_task(workers.open())
            if (
                impl == "custom"
                and not from_source
                and not (bundled_libraries(backend.name) / _KERNEL).is_file()
            ):
                return Checkup(
                    workers.info, f"not tried: the bundled kernels are not built. {backend.repair}"
                )
            builder = builds.enter_context(closing(Builder(install, workers.info, Observer())))
            (inspected,) = run_task(inspect(workers, builder, job, [case]))
            outcome = run_task(
                run_round(workers, inspected, AvailableDevices((device_id,), (device_id,)), Path())
            )
        except BackendError as error:
            lines = [line for line in str(error).splitlines() if "runner doctor" not in line]  # that is us
            return Checkup(problem="\n".join(lines))
        finally:
            workers.close(gently=True)
    workload = outcome.workload
    if outcome.status == "pass":
        by = Path(workload.library or "").name
        if inspected.case.build and inspected.case.build.recipe and from_source:
            by = f"{inspected.case.build.recipe.sources[0].name}, built from source"
        add = f"pass, by {by}" + f" for the model of the {outcome.model.model}" * bool(outcome.model.model)
        return Checkup(workers.info, add, peaks=(workload.peak_gbps, workload.peak_tflops))
    verdict = " at ".join(filter(None, [outcome.status, outcome.stage]))
    advice = "Libraries that you build yourself may still run." if from_source else backend.repair
    return Checkup(workers.info, verdict, f"{outcome.message}\n{advice}")
