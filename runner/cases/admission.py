"""Whether a case could run, as far as that shows without a device. Sampling and searches ask first."""

from __future__ import annotations

from runner.cases.case import Case, Job
from runner.cases.machine import machine_scope
from runner.cases.problem import impl_scope, resolve_problem
from runner.cases.tensors import members


def tensor_bytes(job: Job, case: Case) -> int:
    """Of the op's tensors. Raises SkippedError for a `requires` that is not met, and BadKeyError."""
    machine = machine_scope(None)
    problem = resolve_problem(job, case, machine)
    impl_scope(job, case, problem, machine)
    return sum(tensor.nbytes for tensor in members({**problem.inputs, **problem.outputs}) if not tensor.base)
