"""Resolves a case into all that is needed to run it, without touching the device's memory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from runner.backends.acl.chips import ModelChip, model_chip
from runner.backends.acl.model import links_model
from runner.backends.discovery import BACKENDS
from runner.backends.interface import Device, Install
from runner.backends.library import load_library
from runner.backends.torch_device import TorchDevice
from runner.cases.case import Case, Job, with_row_check
from runner.cases.expressions import NotYetKnownError, Scope
from runner.cases.libraries import find_library, library_name
from runner.cases.machine import machine_scope
from runner.cases.problem import Problem, impl_scope, resolve_problem
from runner.cases.sharing import COMPUTED_GOLDENS, golden_type
from runner.cases.templates import names_in
from runner.cases.tensors import Tensor, TensorOrList, members, resolve_tensor, restate
from runner.config.layers import check_value
from runner.config.origins import BadKeyError
from runner.errors import CaseError, SkippedError
from runner.impls.call_impl import CallImpl
from runner.impls.interface import Impl
from runner.impls.python_impl import PythonImpl
from runner.impls.python_memory import NumpyViews, TorchViews, Views
from runner.impls.values import Address, Handle
from runner.tensors.torch_tensors import to_torch
from runner.worker.derive import derived_names
from runner.worker.functions import Function, Functions
from runner.worker.inputs import INIT_NAMES, Arrays, earlier_inputs, own_copies, stacked
from runner.worker.messages import FunctionUse


@dataclass(frozen=True)
class ResolvedCase:
    job: Job
    case: Case
    problem: Problem
    impl: Impl
    scope: Scope  # what `args` see
    tensors: list[Tensor]  # as this impl places them
    golden_type: str
    golden_functions: tuple[FunctionUse, ...]  # the golden, the checks and the inputs' fills
    impl_functions: Mapping[FunctionUse, Function]  # `derive`, `python`, `setup` and the scratch fills
    torch_device: TorchDevice
    draw: int = 0  # which set of inputs
    awaits_data: bool = False  # its `setup` takes the inputs, and has not run

    def scope_for(self, stream: int, rank: int | None = None, communicator: int = 0) -> Scope:
        names: dict[str, Any] = {"stream": Handle("stream", stream)}
        if self.problem.ranks is not None:
            names |= {"rank": rank or 0, "comm": Handle("communicator", communicator)}
        return self.scope.plus(names)


class CaseResolver:
    """Without a device, it checks what it can and loads no library."""

    def __init__(self, install: Install, device: Device | None, functions: Functions) -> None:
        self._install = install
        self._functions = functions
        self._impls: dict[tuple[Any, ...], Impl] = {}
        self._templated: dict[tuple[Job, str], list[str]] = {}
        self._device = device
        self._torch_device = BACKENDS[install.backend].torch_device(device.info.id if device else 0)
        self._torch_device.prepare()
        self._sync_address = cache(lambda: Address(device.sync_address() if device else 0))

    def resolve(
        self, job: Job, case: Case, judged: bool = True, draw: int = 0, inputs: Arrays | None = None
    ) -> ResolvedCase:
        """Raises BadKeyError for a wrong config, and CaseError for what only this case suffers."""
        info = self._device.info if self._device else None
        machine = machine_scope(info, self._sync_address, lambda: self._model_chip(job, case))
        functions: dict[FunctionUse, Function] = {}
        problem = resolve_problem(job, case, machine, partial(self._derive, job, case, draw, functions))
        kind = golden_type(job, case) if judged else "none"
        checks = _check_uses(with_row_check(job, case), case, problem) if judged else []
        if kind in COMPUTED_GOLDENS and checks and job.settings.op.golden is None:
            kind = kind if any(rule.needs_golden for rule in problem.rules.values()) else "none"
        golden = [_golden_use(job, problem)] if kind in COMPUTED_GOLDENS else []
        scope, preconditions = impl_scope(job, case, problem, machine)
        if python := _python_use(job, case):
            views = self._views(python)
            functions[python] = self._functions.load(python, job.origins)
            impl: Impl = PythonImpl(job.settings.op, case.impl, functions[python], views)
        else:
            impl = self._impl(job, case, scope.names)
        awaits_data = False
        if setup := _setup_use(job, case, scope):
            function = functions[setup] = self._functions.load(setup, job.origins)
            takes_data = "data" in function.parameters and "data" not in scope.names
            awaits_data = takes_data and inputs is None
            if self._device is None or awaits_data:
                scope = scope.plus({}, complete=False)
            else:
                data = {"data": _data_for_setup(job, problem, inputs or {})} if takes_data else {}
                scope = scope.plus(_set_up(function, {**scope.names, **data, "lib": impl.host_functions()}))
            preconditions.check(scope, last=True)
        entries = _place(job, case, {**problem.inputs, **problem.outputs}, scope)
        scope = scope.plus(
            entries, complete=entries.keys() >= job.settings.op.impls[case.impl].tensors.keys()
        )
        tensors = list(members(entries))
        for use in _fill_uses(job, problem, (tensor for tensor in tensors if tensor.role == "scratch")):
            functions[use] = self._functions.load(use, job.origins)
        shared = (*golden, *checks, *_fill_uses(job, problem, members(problem.inputs)))
        return ResolvedCase(
            with_row_check(job, case),
            case,
            problem,
            impl,
            scope,
            tensors,
            kind,
            shared,
            functions,
            self._torch_device,
            draw,
            awaits_data,
        )

    def _derive(
        self, job: Job, case: Case, draw: int, loaded: dict[FunctionUse, Function], known: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        """Draws 0 and 1 share their buffers, and so their names."""
        op = job.settings.op
        use = FunctionUse("op.derive", op.derive or "", ("rng", *known))
        loaded[use] = self._functions.load(use, job.origins)
        return derived_names(loaded[use], op, known, (*data_labels(job, case), draw if draw > 1 else 0))

    def _views(self, python: FunctionUse) -> Views:
        if python.arrays == "torch":
            return TorchViews(self._torch_device)
        if not self._install.is_host:
            raise SkippedError(
                "requires", f"numpy cannot reach the memory of backend {self._install.backend}."
            )
        return NumpyViews()

    def _model_chip(self, job: Job, case: Case) -> ModelChip | None:
        """The chip that the impl sees, if it is AscendC on the model."""
        backend, on_model = self._install.backend, False
        if case.build is not None and (case.build.library or case.build.project or case.build.error):
            on_model = self._install.is_host and case.build.is_ascendc
        elif self._install.is_host:
            with suppress(BadKeyError, CaseError):  # a `let` names the library, or it does not load
                library = job.settings.op.impls[case.impl].library
                name = library_name(
                    f"op.impls.{case.impl}", library, {"dtype": case.dtype, **case.params}, backend
                )
                path = find_library(job, name, backend) if name else None
                on_model = path is not None and links_model(load_library(path, eager=True))
        return model_chip(job.settings.chip) if on_model else None

    def _impl(self, job: Job, case: Case, names: Mapping[str, Any]) -> Impl:
        """Cases share one unless their builds or a {name} in the impl's text tell them apart."""
        name = case.impl
        if (job, name) not in self._templated:
            self._templated[job, name] = names_in(job.settings.op.impls[name])
        key = (job, name, case.build, *(str(names.get(each)) for each in self._templated[job, name]))
        if key not in self._impls and job.settings.op.impls[name].project:
            from runner.impls.project.impl import ProjectImpl  # which most sweeps do without

            self._impls[key] = ProjectImpl(job, name, self._install, case.build)
        elif key not in self._impls:
            self._impls[key] = CallImpl(job, name, names, self._install, case.build)
        return self._impls[key]


def data_labels(job: Job, case: Case) -> tuple[Any, ...]:
    """What a case's random data depends on."""
    return job.settings.seed, {name: case.params[name] for name in job.settings.op.params}


def _set_up(setup: Function, offered: Mapping[str, Any]) -> Mapping[str, Any]:
    added = setup.call("setup", offered)
    if not isinstance(added, Mapping):
        raise CaseError(
            "setup", f"{setup.reference} returned {type(added).__name__}. Return a dict of names."
        )
    return added


def _data_for_setup(job: Job, problem: Problem, inputs: Arrays) -> Any:
    data = own_copies(problem.inputs, partial(stacked, problem, inputs), "native")
    return to_torch(data) if job.settings.op.arrays == "torch" else data


def _golden_use(job: Job, problem: Problem) -> FunctionUse:
    if job.settings.op.golden is None:
        raise BadKeyError("op.golden", "is missing. Name one as file.py:function, or set check.golden=none.")
    return FunctionUse(
        "op.golden", job.settings.op.golden, (*problem.inputs, *problem.values), job.settings.op.arrays
    )


def _check_uses(job: Job, case: Case, problem: Problem) -> list[FunctionUse]:
    if not problem.check_functions:
        return []
    given = job.settings.op.golden or golden_type(job, case) not in COMPUTED_GOLDENS
    golden = ["golden"] if given and golden_type(job, case) != "none" else []
    offered = (*problem.outputs, *problem.inputs, *problem.values, *golden)
    stated = (check_value(job.settings, name, "function", case.dtype) for name in problem.outputs)
    keys = {reference: key for key, reference in stated}
    return [
        FunctionUse(keys.get(each, "check.function"), each, offered, job.settings.op.arrays)
        for each in problem.check_functions
    ]


def _python_use(job: Job, case: Case) -> FunctionUse | None:
    spec = job.settings.op.impls[case.impl]
    key = f"op.impls.{case.impl}.python"
    return None if spec.python is None else FunctionUse(key, spec.python, None, spec.arrays or "torch")


def _setup_use(job: Job, case: Case, scope: Scope) -> FunctionUse | None:
    spec = job.settings.op.impls[case.impl]
    offered = (*scope.names, *spec.let, "backend", "device", "lib", "data")
    return None if spec.setup is None else FunctionUse(f"op.impls.{case.impl}.setup", spec.setup, offered)


def _fill_uses(job: Job, problem: Problem, tensors: Iterable[Tensor]) -> list[FunctionUse]:
    return [
        FunctionUse(
            f"{tensor.key}.init",
            reference,
            (*INIT_NAMES, *problem.values, *earlier_inputs(problem, tensor)),
            job.settings.op.arrays,
        )
        for tensor in tensors
        if (reference := tensor.fill_function)
    ]


def _place(job: Job, case: Case, entries: dict[str, TensorOrList], scope: Scope) -> dict[str, TensorOrList]:
    own = job.settings.op.impls[case.impl].tensors
    for name, spec in own.items():
        key, seen = f"op.impls.{case.impl}.tensors.{name}", scope.plus(entries)
        try:
            if name in entries:
                entries[name] = restate(entries[name], key, spec, seen)
            else:
                entries[name] = resolve_tensor(name, key, "scratch", spec, seen, job.origins)
        except NotYetKnownError:
            break
    return _follow_owners(entries) if own else entries


def _follow_owners(entries: dict[str, TensorOrList]) -> dict[str, TensorOrList]:
    """Points each view at its owner as the impl has restated it."""
    by_name = {tensor.name: tensor for tensor in members(entries)}

    def follow(tensor: Tensor) -> Tensor:
        owner = by_name[tensor.owner.name]
        if tensor.base is None or owner is tensor.base:
            return tensor
        if owner.base is not None or owner.format != tensor.format:
            raise BadKeyError(
                f"{tensor.key}.of", f"the impl moves '{owner.name}'. Restate '{tensor.name}' after it."
            )
        return replace(tensor, base=owner)

    return {
        name: [follow(each) for each in entry] if isinstance(entry, list) else entry and follow(entry)
        for name, entry in entries.items()
    }
