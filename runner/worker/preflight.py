"""Finds a case's config errors before anything launches, and fingerprints what its row depends on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from runner.backends.interface import DeviceInfo, Runtime
from runner.backends.library import file_sha256
from runner.cases.case import Case, Job, conditions, digest
from runner.cases.tensors import Tensor
from runner.config.origins import BadKeyError, at_key
from runner.errors import CaseError
from runner.impls.binding import bind
from runner.tensors import fill
from runner.tensors.files import check_tensor_file
from runner.worker.resolve import Blueprint, Drafter

_SMALL_BYTES = 1 << 20  # filling a larger tensor just to check its value would slow the start


def inspect_case(
    drafter: Drafter, runtime: Runtime | None, info: DeviceInfo | None, job: Job, case: Case
) -> str:
    """Raises ConfigError. What only this case suffers is left for its row, and is part of the fingerprint."""
    try:
        try:
            sources = _inspect(drafter.draft(job, case), job, runtime)
        except CaseError as error:
            sources = [error.message]
    except BadKeyError as error:
        raise job.origins.blame(
            BadKeyError(error.key, f"{error.problem}\nIn the case: {case.describe()}")
        ) from None
    return digest(case.case_id, _config_digest(job, case.impl), info and (info.backend, info.name), sources)


@lru_cache(maxsize=64)
def _config_digest(job: Job, impl: str) -> str:
    """Leaves out other impls, and the defaults, which the case's id covers."""
    settings, op = job.settings, job.settings.op
    own = replace(
        op, impls={impl: replace(op.impls[impl], params={})}, params={}, dtypes=None, description=None
    )
    return digest(conditions(settings), own, settings.devices if op.ranks else None)


def _inspect(blueprint: Blueprint, job: Job, runtime: Runtime | None) -> list[str]:
    """The hashes of the files that the case reads."""
    program, problem = blueprint.program, blueprint.problem
    sources = [function.source_hash for function in blueprint.functions.values()] + list(program.header_texts)
    for tensor in blueprint.tensors:
        _check_data(tensor)
        if path := tensor.file or problem.golden_files.get(tensor.name):
            with at_key(f"{tensor.key}.file"):
                check_tensor_file(path, tensor.shape, tensor.dtype, golden=tensor.role == "output")
            sources.append(file_sha256(path))
    if blueprint.reference is not None:
        sources += [
            _config_digest(job, blueprint.reference.case.impl),
            *_inspect(blueprint.reference, job, runtime),
        ]
    steps = (*program.prepare, *program.steps)
    for step in steps:
        with suppress(CaseError):
            bind(step.callee, blueprint.scope_for(0, 0, 0), lambda tensor: 0)
    if program.library_path is not None:
        sources.append(file_sha256(program.library_path))
    elif runtime is not None:
        sources += [step.link(runtime)[0].library.sha256 for step in steps]
    return sources


def _check_data(tensor: Tensor) -> None:
    source, dtype = tensor.source, tensor.dtype
    if source is not None and source.fill == "uniform":
        with at_key(f"{tensor.key}.range"):
            fill.check_range(dtype, *source.values)
    elif source is not None and source.fill == "normal":
        with at_key(f"{tensor.key}.init"):
            fill.normal(0, (0,), dtype, *source.values)
    elif source is not None and source.fill == "constant" and not isinstance(source.values[0], bytes):
        with at_key(f"{tensor.key}.value"):
            value = source.values[0]
            fill.constant(value, tensor.shape if tensor.nbytes < _SMALL_BYTES else np.shape(value), dtype)
