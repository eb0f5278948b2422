"""Opens devices in workers and checks one tiny add on each, storing nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.backends.interface import DeviceInfo, Install
from runner.bundle import native_dir
from runner.cases.case import Case, Job, plan_cases
from runner.config.compose import Composer
from runner.config.validate import validate
from runner.errors import BackendError
from runner.results.row import Row
from runner.sweep.device_worker import Lane
from runner.sweep.process import ProcessWorker, drive
from runner.worker.outcome import Outcome
from runner.worker.ranks import Roster

# Timed once, which tries the events too. A cold cache would take hundreds of megabytes.
_ADD = (
    "op=vec_add",
    "dtypes=[fp32]",
    "params.n=1000",
    "timing.cache=hot",
    "timing.warmup=0",
    "timing.repeat=1",
)
_CUDA_KERNEL = "kernels/cuda/libvec_add_kernel.so"


@dataclass(frozen=True)
class Checkup:
    info: DeviceInfo | None = None  # None if the device does not open
    add: str | None = None  # how the add went
    problem: str | None = None
    peaks: tuple[float | None, float | None] = (None, None)  # GB/s and fp32 TFLOPS, as a row would have them


@dataclass(frozen=True)
class _Notes:
    """A lane's observer that passes on only what the user should see."""

    tell: Callable[[str], None]

    def note(self, text: str) -> None:
        self.tell(text)

    def output(self, text: str) -> None:
        self.tell(f"The worker printed: {text}")

    def begin(self, total: int) -> None: ...

    def finished(self, case: Case, row: Row) -> None: ...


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
    lane = Lane(install, device_id, lambda install: ProcessWorker(dict(install.environment)), _Notes(tell))
    impl = "custom" if install.backend == "cuda" else "aclnn"
    try:
        drive([lane.start()])
        if impl == "custom" and not (native_dir() / _CUDA_KERNEL).is_file():
            return Checkup(lane.info, "not tried: the bundled CUDA kernels are not built. Run `make cuda`.")
        case = next(case for case in plan_cases([job]) if case.impl == impl)
        roster = Roster(listed=(device_id,), working=(device_id,))
        (outcome,) = drive([lane.run(job, case, roster, dump_folder=Path())])
    except BackendError as error:
        lines = [line for line in str(error).splitlines() if "runner doctor" not in line]  # that is us
        return Checkup(problem="\n".join(lines))
    finally:
        lane.close(gently=True)
    return _judge(lane.info, outcome)


def _judge(info: DeviceInfo | None, outcome: Outcome) -> Checkup:
    workload = outcome.workload
    if outcome.status == "pass":
        return Checkup(
            info,
            f"pass, by {Path(workload.library or '').name}",
            peaks=(workload.peak_gbps, workload.peak_tflops),
        )
    verdict = " at ".join(filter(None, [outcome.status, outcome.stage]))
    advice = "Check that the driver, the toolkit and its operators are of releases that belong together."
    if info is not None and info.backend != "ascend":
        advice = f"Build the runner's libraries again: `make {'clean run' if info.is_host else 'cuda'}`."
    return Checkup(info, verdict, f"{outcome.message}\n{advice}")
