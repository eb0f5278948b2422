"""Builds a case's row from the outcomes of its rounds and trials."""

from __future__ import annotations

import re
import shlex
import socket
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median, pstdev
from typing import Any

from runner import __version__
from runner.backends.interface import DeviceInfo
from runner.cases.case import Case, Job
from runner.cases.sharing import conditions_id
from runner.config.model import TimingSpec
from runner.results.case_warning import CaseWarning, with_details
from runner.results.row import RAN_RIGHT, Row
from runner.sweep.expect import unmet
from runner.timing.statistics import NOISY, STATISTICS, Measurement, noise
from runner.worker.outcome import Outcome, Workload

# Writes may still be in the cache when a kernel ends, and reading alone can beat a measured copy.
_FAR_OVER_PEAK_PCT = 300


def build_row(
    folder: Path,
    job: Job,
    case: Case,
    outcomes: Sequence[Outcome],
    started_at: float,
    info: DeviceInfo | None = None,
    fingerprint: str | None = None,
    **columns: Any,
) -> Row:
    """The last outcome gives the verdict: one that does not pass is the last."""
    settings, last = job.settings, outcomes[-1]
    ran_right = last.status in RAN_RIGHT
    timed = [each for each in outcomes if each.measurement and ran_right]
    rounds = [each.measurement for each in timed if each.measurement]
    timing = _timing(rounds, settings.timing, timed[-1].workload) if timed else {}
    if not timed and ran_right and settings.timing.rounds > 1:
        timing = {"rounds": settings.timing.rounds}
    worst = max(outcomes, key=lambda each: each.accuracy.tolerance_used or 0) if ran_right else last
    warnings = [warning for outcome in outcomes for warning in outcome.warnings]
    warnings += [CaseWarning("noisy")] * ((timing.get("noise") or 0) > NOISY)
    warnings += [CaseWarning("off_stream")] * any(each.off_stream for each in rounds)
    warnings += [CaseWarning("no_kernel")] * (
        settings.timing.timer == "kernel" and timing.get("timer") == "event"
    )
    warnings += _over_peak(timing, timed[-1].workload) if timed else []
    message, accepted = with_details(last.message, warnings), last.status in settings.accept
    if expect := case.row.expect:
        problem = unmet(expect, last, message)
        accepted = problem is None
        note = problem or (expect.why and f"Expected: {expect.why}")
        message = "\n".join(filter(None, [note, message])) or None
    return Row(
        sweep_id=folder.name,
        case_id=case.case_id,
        variant=case.variant,
        job=job.number,
        position=case.position,
        problem_id=case.problem_id,
        conditions_id=conditions_id(job),
        fingerprint=fingerprint,
        experiment=settings.experiment,
        tag=settings.tag,
        name=case.row.name,
        op=settings.op.name,
        impl=case.impl,
        dtype=case.dtype,
        seed=settings.seed,
        params=case.params,
        status=last.status,
        accepted=accepted,
        expect=expect.status if expect else None,
        reason=last.reason,
        stage=last.stage,
        message=message,
        error_code=last.error_code,
        warnings=tuple(dict.fromkeys(each.name for each in warnings)),
        repro=_repro(folder, job, case),
        **vars(worst.accuracy),
        **vars(last.model),
        **vars(last.tiling),
        **timing,
        bytes=outcomes[0].workload.bytes,
        flops=outcomes[0].workload.flops,
        baseline=settings.baseline,
        **(_origin(info) if info else {}),
        ranks=last.workload.ranks,
        library=last.workload.library,
        library_sha256=last.workload.library_sha256,
        started_at=started_at,
        runner_version=__version__,
        **columns,
    )


def _over_peak(timing: dict[str, Any], work: Workload) -> list[CaseWarning]:
    if timing.get("cache") != "cold" or (timing["pct_peak_gbps"] or 0) <= _FAR_OVER_PEAK_PCT:
        return []
    detail = f"{work.bytes:,} `bytes` give {timing['gbps']:,.0f} GB/s, and the peak is {work.peak_gbps:,.0f}"
    return [CaseWarning("over_peak", detail)]


def _repro(folder: Path, job: Job, case: Case) -> str:
    reads_as_number = re.fullmatch(r"\d+(e\d+)?", case.selector)
    selector = f"'{case.selector}'" if reads_as_number else case.selector
    words = [f"replay={folder.absolute()}", f"case={selector}", f"job={job.number}"]
    return shlex.join(["python", "-m", "runner", *words])


def _origin(info: DeviceInfo) -> dict[str, Any]:
    return {
        "backend": info.backend,
        "device": info.name,
        "device_id": info.id,
        "runtime_version": info.runtime_version,
        "host": socket.gethostname(),
    }


def _timing(rounds: Sequence[Measurement], spec: TimingSpec, work: Workload) -> dict[str, Any]:
    statistic = STATISTICS[spec.statistic]
    samples = tuple(sample for each in rounds for sample in each.samples_us)
    phases = [each.phase1_us for each in rounds if each.phase1_us is not None]
    time_us = statistic(samples)
    gbps, tflops = _rate(work.bytes, time_us * 1e3), _rate(work.flops, time_us * 1e6)
    return {
        **vars(max((each.method for each in rounds), key=lambda method: method.timer == "wall")),
        "cache": spec.cache,
        "statistic": spec.statistic,
        "warmup": sum(each.warmup for each in rounds),
        "repeat": len(samples),
        "retaken": sum(each.retaken for each in rounds),
        "rounds": len(rounds),
        **_kernels(rounds),
        "time_us": time_us,
        "mean_us": fmean(samples),
        "std_us": pstdev(samples),
        "min_us": min(samples),
        "median_us": median(samples),
        "max_us": max(samples),
        "samples_us": samples,
        "rounds_us": tuple(statistic(each.samples_us) for each in rounds),
        "noise": noise(samples),
        "stop_reason": min((each.stop_reason for each in rounds), key=lambda reason: reason == "stable"),
        "phase1_us": median(phases) if phases else None,
        "launch_us": median([each.launch_us for each in rounds]),
        "gbps": gbps,
        "bus_gbps": _rate(work.bus_bytes, time_us * 1e3),
        "tflops": tflops,
        "peak_gbps": work.peak_gbps,
        "peak_tflops": work.peak_tflops,
        "pct_peak_gbps": _rate(gbps, (work.peak_gbps or 0) / 100),
        "pct_peak_tflops": _rate(tflops, (work.peak_tflops or 0) / 100),
    }


def _kernels(rounds: Sequence[Measurement]) -> dict[str, Any]:
    names = tuple(dict.fromkeys(name for each in rounds for name in each.kernels_us))
    times = [sum(each.kernels_us.get(name, 0.0) for each in rounds) for name in names]
    total = sum(times)
    return {"kernels": names, "kernel_shares": tuple(each / total for each in times)} if total else {}


def _rate(amount: float | None, per: float) -> float | None:
    return amount / per if amount and per > 0 else None
