"""Opens devices in workers and checks one tiny add on each, storing nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.backends.discovery import BACKENDS
from runner.backends.interface import DeviceInfo, Install
from runner.bundle import native_dir
from runner.cases.case import Job, make_case
from runner.config.compose import Composer
from runner.config.validate import validate
from runner.errors import BackendError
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
    (composed,) = Composer([], []).compose([*_ADD, *overrides], multirun=False)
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


def _check(install: Install, job: Job, device_id: int, tell: Callable[[str], None]) -> Checkup:
    backend = BACKENDS[install.backend]
    case = make_case(job, "aclnn" if backend.has_aclnn else "custom", "fp32", job.settings.params or {})
    with WorkerStarter() as starter:
        workers = IsolatedWorkers(
            install, device_id, LoadedVersions(), _Notes(tell), starter, PinnedBuilds(), {}
        )
        try:
            run_task(workers.open())
            if not backend.has_aclnn and not (native_dir() / "kernels" / backend.name / _KERNEL).is_file():
                return Checkup(
                    workers.info, f"not tried: the bundled kernels are not built. {backend.repair}"
                )
            (inspected,) = run_task(inspect(workers, job, [case]))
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
        add = f"pass, by {Path(workload.library or '').name}"
        return Checkup(workers.info, add, peaks=(workload.peak_gbps, workload.peak_tflops))
    verdict = " at ".join(filter(None, [outcome.status, outcome.stage]))
    return Checkup(workers.info, verdict, f"{outcome.message}\n{backend.repair}")
