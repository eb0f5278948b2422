"""Finds a case's config errors before anything launches, and hashes the files that its row depends on."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from runner.backends.interface import Runtime
from runner.cases.case import Case, Job, blame_case, digest
from runner.cases.tensors import Tensor
from runner.config.origins import BadKeyError, at_key
from runner.dtypes import DType
from runner.errors import CaseError
from runner.files import file_sha256
from runner.tensors import fill
from runner.tensors.files import check_tensor_file
from runner.tensors.random_data import random_data
from runner.worker.messages import Inspected
from runner.worker.resolve import CaseResolver, ResolvedCase

_SMALL_BYTES = 1 << 20  # filling a larger tensor just to check its value would slow the start


def inspect_case(resolver: CaseResolver, runtime: Runtime | None, job: Job, case: Case) -> Inspected:
    """Raises ConfigError. What only this case suffers is left for its row, and is part of the hash."""
    resolved = None
    try:
        try:
            resolved = resolver.resolve(job, case)
            hashes = list(_hashes(resolved, runtime))
        except CaseError as error:
            hashes = [error.message]
    except BadKeyError as error:
        raise blame_case(job, case, error) from None
    if resolved is None:
        return Inspected(digest(hashes))
    return Inspected(digest(hashes), resolved.golden_functions, tuple(resolved.impl_functions))


def _hashes(resolved: ResolvedCase, runtime: Runtime | None) -> Iterable[str]:
    yield from (function.file_version for function in resolved.impl_functions.values())
    for tensor in resolved.tensors:
        _check_data(tensor)
        if path := tensor.file or resolved.problem.golden_files.get(tensor.name):
            with at_key(f"{tensor.key}.file"):
                check_tensor_file(path, tensor.shape, tensor.dtype, golden=tensor.role == "output")
            yield file_sha256(path)
    yield from resolved.impl.fingerprint(resolved.scope_for(stream=0), runtime)
    if runtime is not None:
        resolved.impl.load(runtime)  # which shows the libraries that it links to


def _check_data(tensor: Tensor) -> None:
    given, dtype = tensor.fill, tensor.dtype
    if given is not None and given.kind in ("uniform", "normal"):
        with at_key(f"{tensor.key}.{'range' if given.kind == 'uniform' else 'init'}"):
            _check_random(dtype, given.kind, given.values)
        if given.contains:
            with at_key(f"{tensor.key}.contains"):
                random_data(0, (0,), dtype, given.kind, given.values, given.contains)
    elif given is not None and given.kind == "constant" and not isinstance(given.values[0], bytes):
        with at_key(f"{tensor.key}.value"):
            value = given.values[0]
            fill.constant(value, tensor.shape if tensor.nbytes < _SMALL_BYTES else np.shape(value), dtype)


@lru_cache(maxsize=256)
def _check_random(dtype: DType, kind: str, values: tuple[float, ...]) -> None:
    random_data(0, (0,), dtype, kind, values)
