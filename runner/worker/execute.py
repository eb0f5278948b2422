"""Runs one round of one case: fill, launch, check, time, check again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runner.backends.interface import Runtime
from runner.cases.case import Job
from runner.config.layers import for_dtype
from runner.errors import CaseError, DeviceError
from runner.tensors.files import save_tensors
from runner.timing.measure import measure
from runner.timing.peaks import HostPeaks, device_peaks, host_peaks
from runner.worker.bound_case import Mark, Rig, rigged
from runner.worker.budget import check_fit
from runner.worker.checking import Checker
from runner.worker.data import Arrays, compute_goldens, make_inputs, make_tensor, read_goldens
from runner.worker.host_memory import memory_limit, release_after
from runner.worker.outcome import Outcome, Workload
from runner.worker.ranks import Team
from runner.worker.resolve import Blueprint


@dataclass
class _Material:
    """Inputs and goldens, kept while impls and launch parameters take turns on one problem."""

    key: tuple[Any, ...]
    tensor_bytes: int
    inputs: list[Arrays]
    goldens: dict[str, list[Arrays]]


class Executor:
    def __init__(self, runtime: Runtime, mark: Mark) -> None:
        self._runtime = runtime
        self._mark = mark
        self._material: _Material | None = None
        self._host_peaks: HostPeaks | None = None

    def workload(self, blueprint: Blueprint) -> Workload:
        """Loads the impl's libraries."""
        self._mark("library")
        program, problem = blueprint.program, blueprint.problem
        library = [step.link(self._runtime) for step in (*program.prepare, *program.steps)][-1][0].library
        return Workload(
            problem.bytes,
            problem.flops,
            problem.bus_bytes,
            problem.ranks,
            library=str(library.path),
            library_sha256=library.sha256,
        )

    def run(
        self, job: Job, blueprint: Blueprint, team: Team, alone: Callable[[bool], None], dump_folder: Path
    ) -> Outcome:
        timed = job.settings.timing.timer != "none"
        material = self._material_for(job, blueprint, team, timed)
        goldens = self._goldens(job, blueprint, team, material)
        self._mark("memory")
        with rigged(self._runtime, team, blueprint, self._data(job, blueprint, material)) as rigs:
            checker = Checker(team, rigs, blueprint, goldens, self._mark)
            outcome = checker.first()
            if outcome.status != "fail" and timed:
                outcome = checker.after_timing(self._time(job, team, rigs, alone, outcome))
            if outcome.status != "fail":
                outcome = checker.last(outcome)
            if job.settings.dump == "all" or (job.settings.dump == "fail" and outcome.status == "fail"):
                outcome = _dump(dump_folder, material.inputs, checker.outputs(), goldens, outcome)
            self._mark("cleanup")
        return outcome

    def with_peaks(self, workload: Workload, job: Job, dtype: str, team: Team) -> Workload:
        gbps, tflops = device_peaks(team.stations[0].device.info, self._host_peaks, dtype)
        given = job.settings.peaks
        return replace(
            workload,
            peak_gbps=for_dtype(given.gbps, dtype) or gbps,
            peak_tflops=for_dtype(given.tflops, dtype) or tflops,
        )

    def _material_for(self, job: Job, blueprint: Blueprint, team: Team, timed: bool) -> _Material:
        key = (job, blueprint.case.problem_id)
        if self._material is not None and self._material.key != key:
            size, self._material = self._material.tensor_bytes, None
            release_after(size)
        exists = self._material is not None
        team.each(lambda rank: check_fit(blueprint, team.stations[rank].device, timed, exists))
        if self._material is None:
            self._mark("init")
            ranks = range(len(team.stations))
            inputs = [
                make_inputs(blueprint.problem, blueprint.functions, _labels(job, blueprint, rank))
                for rank in ranks
            ]
            self._material = _Material(key, sum(tensor.nbytes for tensor in blueprint.tensors), inputs, {})
        return self._material

    def _data(self, job: Job, blueprint: Blueprint, material: _Material) -> list[Arrays]:
        """The inputs, and the impl's scratch tensors that have a fill."""
        problem = blueprint.problem
        scratch = [tensor for tensor in blueprint.tensors if tensor.role == "scratch" and tensor.source]
        return [
            inputs
            | {
                tensor.name: make_tensor(
                    tensor,
                    blueprint.functions,
                    _labels(job, blueprint, rank),
                    problem.values,
                    (problem.inputs, inputs),
                )
                for tensor in scratch
            }
            for rank, inputs in enumerate(material.inputs)
        ]

    def _goldens(
        self, job: Job, blueprint: Blueprint, team: Team, material: _Material
    ) -> list[Arrays] | None:
        kind = blueprint.golden_type
        if kind != "none" and kind not in material.goldens:
            self._mark("golden")
            if blueprint.reference is not None:
                material.goldens[kind] = self._reference_outputs(job, blueprint.reference, team, material)
            elif blueprint.golden is not None:
                with memory_limit():
                    material.goldens[kind] = compute_goldens(
                        blueprint.problem, blueprint.golden, material.inputs, kind
                    )
            else:
                material.goldens[kind] = [read_goldens(blueprint.problem)] * len(team.stations)
        return material.goldens.get(kind)

    def _reference_outputs(
        self, job: Job, reference: Blueprint, team: Team, material: _Material
    ) -> list[Arrays]:
        subject = f"The golden impl '{reference.case.impl}'"
        try:
            with rigged(self._runtime, team, reference, self._data(job, reference, material)) as rigs:
                checker = Checker(team, rigs, reference, None, lambda stage: None)
                outcome = checker.first()
        except CaseError as error:
            kind = DeviceError if isinstance(error, DeviceError) else CaseError
            raise kind("golden", f"{subject} did not run: {error}", error.code) from None
        if outcome.status == "fail":
            raise (DeviceError if outcome.faulted else CaseError)(
                "golden", f"{subject} is wrong: {outcome.message}"
            )
        return checker.outputs()

    def _time(
        self, job: Job, team: Team, rigs: Sequence[Rig], alone: Callable[[bool], None], outcome: Outcome
    ) -> Outcome:
        self._mark("timing")
        team.each(lambda rank: rigs[rank].memory.poison_outputs())
        alone(True)
        first = team.stations[0]
        if first.device.info.is_host and self._host_peaks is None:
            self._host_peaks = team.each(
                lambda rank: None if rank else host_peaks(first.device, first.stream)
            )[0]
        measurement = measure([rig.subject() for rig in rigs], team.each, job.settings.timing)
        alone(False)
        return replace(outcome, measurement=measurement)


def _labels(job: Job, blueprint: Blueprint, rank: int) -> tuple[Any, ...]:
    return job.settings.seed, {name: blueprint.case.params[name] for name in job.settings.op.params}, rank


def _dump(
    folder: Path,
    inputs: Sequence[Arrays],
    outputs: Sequence[Arrays],
    goldens: Sequence[Arrays] | None,
    outcome: Outcome,
) -> Outcome:
    """A dump that cannot be written is told in the message, and leaves the verdict alone."""
    arrays = {
        f"{f'rank{rank}.' * (len(inputs) > 1)}{role}.{name}": array
        for role, ranks in (("input", inputs), ("output", outputs), ("golden", goldens or ()))
        for rank, named in enumerate(ranks)
        for name, array in named.items()
    }
    try:
        save_tensors(folder, arrays)
        note = f"Tensors are in {folder}"
    except (OSError, ValueError) as error:
        note = f"The tensors could not be saved: {error}"
    return replace(outcome, message="\n".join(filter(None, [outcome.message, note])))
