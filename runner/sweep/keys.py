"""Which cases may share a process. Nothing must carry from one impl or golden to another."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from runner.backends.interface import DeviceInfo
from runner.cases.case import Case, Job, digest
from runner.cases.templates import names_in
from runner.config.origins import BadKeyError
from runner.errors import CaseError


class WorkerKey(NamedTuple):
    """Cases with equal keys load the same code, and share a worker."""

    is_golden: bool
    code: str


def golden_key(job: Job, case: Case) -> WorkerKey:
    own = case.row.check and case.row.check.function
    return WorkerKey(True, _golden_code(job) + (digest(own) if own else ""))


@lru_cache(maxsize=256)
def _golden_code(job: Job) -> str:
    op = job.settings.op
    functions = [op.golden, *(tensor.init for tensor in op.inputs.values())]
    checks = [op.check, job.settings.check, *(tensor.check for tensor in op.outputs.values())]
    functions += [check.function for check in checks if check]
    return digest(functions, op.arrays, job.origins.folders)


def impl_key(job: Job, case: Case, device: DeviceInfo | None) -> WorkerKey:
    code, names = _impl_code(job, case.impl)
    built = case.build and (case.build.library or case.build.project)
    return WorkerKey(False, f"{code}{built or ''}{_values(job, case, names, device)}")


@lru_cache(maxsize=256)
def _impl_code(job: Job, impl: str) -> tuple[str, list[str]]:
    """A hash of the impl, and the names that choose among its libraries."""
    settings, spec = job.settings, job.settings.op.impls[impl]
    libraries = [spec.library, *(step.library for step in (*spec.prepare, *spec.steps))]
    functions = [
        settings.op.derive,
        spec.python,
        spec.setup,
        *(tensor.init for tensor in spec.tensors.values()),
    ]
    if not any([*libraries, spec.source, spec.project, *functions]):  # only the backend's own operators
        return "", []
    code = digest(
        settings.op.name, impl, replace(spec, params={}), job.origins.folders, settings.library_path
    )
    return code, [name for name in names_in(libraries) if name != "ctype"]


def _values(job: Job, case: Case, names: list[str], device: DeviceInfo | None) -> list[object]:
    known = {"dtype": case.dtype, **case.params}
    if not known.keys() >= set(names):
        # Imported only now: few impls name their library by a `let`, and this brings in numpy.
        from runner.cases.machine import machine_scope
        from runner.cases.problem import impl_scope, resolve_problem

        machine = machine_scope(device)
        try:
            known = dict(impl_scope(job, case, resolve_problem(job, case, machine), machine)[0].names)
        except (BadKeyError, CaseError):  # its worker will say so
            return []
    return [known.get(name) for name in names]
