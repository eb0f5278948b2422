"""Calls the aclnn op that a project's own build.sh has made."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.backends.acl.operators import VENDOR_LIBRARY
from runner.backends.interface import Call, Install, Runtime
from runner.cases.case import Job
from runner.cases.expressions import Scope
from runner.cases.tensors import Tensor
from runner.config.model import ImplSpec
from runner.errors import CaseError
from runner.impls.call_impl import CallImpl
from runner.impls.interface import Placement
from runner.impls.launcher import StepLauncher
from runner.impls.project.launcher import OperatorCall, download
from runner.tensors import layout

_SEARCH_PATH = "ASCEND_CUSTOM_OPP_PATH"
_HOST_VALUES = ("aclScalar*", "aclScalarList*", "aclIntArray*", "aclFloatArray*", "aclBoolArray*")


class PackagedOp:
    def __init__(
        self, job: Job, impl: str, install: Install, vendor: Path, operator: str, arguments: int
    ) -> None:
        self._vendor = vendor
        name = f"aclnn{operator}"
        headers = sorted(vendor.glob("op_api/include/**/aclnn*.h"))
        declaring = [str(each) for each in headers if f"{name}GetWorkspaceSize".encode() in each.read_bytes()]
        if not declaring:
            raise CaseError(
                "build", f"No header in {vendor} declares {name}. Name its op in an impl with `call`."
            )
        self.names = [f"runner_{index}" for index in range(arguments)]
        spec = ImplSpec(
            library=str(vendor / VENDOR_LIBRARY), header=(declaring[0],), call=name, args=tuple(self.names)
        )
        op = replace(job.settings.op, impls={impl: spec})
        self.impl = CallImpl(replace(job, settings=replace(job.settings, op=op)), impl, {}, install)

    def load(self, runtime: Runtime) -> None:
        """CANN looks there for the op's tiling and its kernels."""
        others = [
            each
            for each in os.environ.get(_SEARCH_PATH, "").split(":")
            if each not in ("", str(self._vendor))
        ]
        os.environ[_SEARCH_PATH] = ":".join([str(self._vendor), *others])
        self.impl.load(runtime)


class PackageLauncher:
    """An input that is Scalar or ValueDepend is a host value in aclnn, so new data needs new arguments."""

    is_built_in = False
    warnings = ()

    def __init__(self, op: PackagedOp, call: OperatorCall, placement: Placement) -> None:
        self._op = op
        self._call = call
        self._placement = placement
        self._values = self._arguments()
        self._steps = self._bind()
        self.tensors = [tensor for group in call.tensors for tensor in group]

    def _arguments(self) -> list[Any]:
        """The inputs, the attributes, and the outputs that are not in place."""
        operator, inputs = self._call.operator, len(self._call.operator.inputs)
        tensors = [
            group if each.is_list else group[0] if group else None
            for place, (each, group) in enumerate(zip(operator.tensors, self._call.tensors, strict=True))
            if place < inputs or not operator.is_in_place(each)
        ]
        values = [*tensors[:inputs], *self._call.attributes, *tensors[inputs:]]
        kinds = [each.type for each in self._op.impl.steps[0].callee.parameters]
        if len(kinds) != len(values):
            raise CaseError(
                "header",
                f"aclnn{operator.name} takes {len(kinds)} arguments, but its OpDef gives {len(values)}. "
                "Call it in an impl with `call`.",
            )
        return [
            self._host_value(value, kind) if isinstance(value, Tensor) and kind in _HOST_VALUES else value
            for value, kind in zip(values, kinds, strict=True)
        ]

    def _host_value(self, tensor: Tensor, kind: str) -> Any:
        raw = download(tensor, self._placement)[: tensor.nbytes]
        items = layout.unpack(raw, tensor.shape, tensor.dtype, tensor.format, None, 0).reshape(-1).tolist()
        scalars = [{"value": each, "dtype": tensor.dtype.name} for each in items]
        return scalars[0] if kind == "aclScalar*" else scalars if kind == "aclScalarList*" else items

    def _bind(self) -> StepLauncher:
        return self._op.impl.bind(
            Scope(dict(zip(self._op.names, self._values, strict=True))), self._placement
        )

    @property
    def phase1_us(self) -> float | None:
        return self._steps.phase1_us

    def arm(self, fresh: bool = False) -> list[Call]:
        if fresh and (values := self._arguments()) != self._values:
            self._values = values
            self._steps = self._bind()
        return self._steps.arm(fresh)

    def error(self, call: Call, code: int) -> CaseError:
        return self._steps.error(call, code)

    def collect(self) -> None:
        self._steps.collect()
