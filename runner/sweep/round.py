"""One round or trial of one case on one device's workers."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from runner.results.row import RAN_RIGHT
from runner.sweep.device import DeviceWorkers
from runner.sweep.inspection import InspectedCase
from runner.sweep.keys import golden_key
from runner.sweep.process import WorkerLostError
from runner.sweep.tasks import Task
from runner.worker.messages import AvailableDevices, Run
from runner.worker.outcome import Outcome


def run_round(
    workers: DeviceWorkers, inspected: InspectedCase, devices: AvailableDevices, folder: Path, done: int = 0
) -> Task[Outcome]:
    """`done` counts the case's rounds and trials so far."""
    case = inspected.case
    name = f"{case.case_id}-{case.variant}" if case.variant else case.case_id
    trial = max(done + 1 - inspected.job.settings.timing.rounds, 0)
    # Draw 1 has the shapes of draw 0, whose buffers it reuses. A trial may derive others.
    draw = trial + bool(trial and inspected.job.settings.op.derive)
    request = Run(case, devices, folder / "dump" / name, draw, is_first=done == 0, slow_us=inspected.slow_us)
    while (outcome := (yield from _run(workers, inspected, request))).lacks_golden is not None:
        assert inspected.golden is not None
        golden = inspected.golden
        as_golden = replace(request, case=golden.case, draw=outcome.lacks_golden, golden_for=case)
        given = yield from _run(workers, golden, as_golden)
        if given.status != "unchecked":
            return replace(_without_golden(golden.case.impl, given), workload=outcome.workload)
    if draw and outcome.status not in RAN_RIGHT:
        note = f"That was trial {trial + 1} of {inspected.trials}. The earlier inputs gave right results."
        return replace(outcome, message="\n".join(filter(None, [outcome.message, note])))
    return outcome


def _run(workers: DeviceWorkers, inspected: InspectedCase, request: Run) -> Task[Outcome]:
    """What earlier cases left in other workers must not be why this one finds too little memory."""
    job, key, golden = inspected.job, inspected.key, golden_key(inspected.job, inspected.case)
    while True:
        try:
            yield from workers.load(golden, job, inspected.golden_functions)
            yield from workers.load(key, job, inspected.impl_functions)
            outcome = yield from workers.run(key, job, request)
        except WorkerLostError as error:
            return error.outcome
        if outcome.stage != "memory" or outcome.faulted or not workers.release_idle(key, golden):
            return outcome


def _without_golden(impl: str, outcome: Outcome) -> Outcome:
    if outcome.status == "skipped" and outcome.stage == "requires":
        return outcome
    problem = "is wrong" if outcome.status == "fail" else "did not run"
    message = f"The golden impl '{impl}' {problem}: {outcome.message}"
    if outcome.status in ("crash", "timeout"):
        return replace(outcome, stage="golden", message=message)
    return Outcome(
        "error", stage="golden", message=message, error_code=outcome.error_code, faulted=outcome.faulted
    )
