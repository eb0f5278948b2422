"""Resolves a case into all that is needed to run it, without touching the device's memory."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from runner.backends.interface import Device, Install, Runtime
from runner.cases.case import Case, Job
from runner.cases.expressions import NotYetKnownError, Scope
from runner.cases.problem import Preconditions, Problem, derive, resolve_problem
from runner.cases.tensors import Entry, Tensor, members, resolve_tensor, restate
from runner.config.origins import BadKeyError, at_key
from runner.errors import CaseError
from runner.impls.program import HostFunctions, Program
from runner.impls.values import Address, Handle
from runner.worker.data import INIT_NAMES
from runner.worker.functions import Function, Functions

_BUILT_IN_FILLS = ("uniform", "normal", "constant", "file")


class DeviceFacts:
    """The `device` of expressions and of `setup`."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.name = device.info.name
        self.count = device.info.count
        self.cube_cores = device.info.cube_cores
        self.vector_cores = device.info.vector_cores

    @cached_property
    def sync_addr(self) -> Address:
        return Address(self._device.sync_address())


@dataclass(frozen=True)
class Blueprint:
    case: Case
    problem: Problem
    program: Program
    scope: Scope  # what `args` see
    tensors: list[Tensor]  # as this impl places them
    functions: Mapping[str, Function]  # the golden, the fills and `setup`, by reference
    golden: Function | None
    golden_type: str
    reference: Blueprint | None  # the impl whose outputs are the golden

    def scope_for(self, rank: int, stream: int, communicator: int) -> Scope:
        names: dict[str, Any] = {"stream": Handle("stream", stream)}
        if self.problem.ranks is not None:
            names |= {"rank": rank, "comm": Handle("communicator", communicator)}
        return self.scope.plus(names)


class Drafter:
    """Without a runtime and a device, it checks what it can and loads no library."""

    def __init__(
        self, install: Install, runtime: Runtime | None, device: Device | None, functions: Functions
    ) -> None:
        self._install = install
        self._runtime = runtime
        self._functions = functions
        self._programs: dict[tuple[Any, ...], Program] = {}
        self._templated: dict[tuple[Job, str], list[str]] = {}
        facts = {"backend": install.backend, "device": DeviceFacts(device)} if device else {}
        self._machine = Scope(facts, complete=device is not None)

    def draft(self, job: Job, case: Case, as_reference: bool = False) -> Blueprint:
        """Raises BadKeyError for a wrong config, and CaseError for what only this case suffers."""
        problem = resolve_problem(job, case, self._machine)
        functions: dict[str, Function] = {}
        golden_type = "none" if as_reference else self._golden_type(job, case, problem)
        golden = self._golden(job, problem, functions) if golden_type in ("fp64", "fp32", "native") else None
        key, impl = f"op.impls.{case.impl}", job.settings.op.impls[case.impl]
        preconditions = Preconditions(key, impl.requires, self._machine)
        scope = Scope({**problem.values, **case.params, **problem.inputs, **problem.outputs})
        scope = derive(key, impl.let, scope.plus(self._machine.names, self._machine.complete), preconditions)
        preconditions.check(scope, last=impl.setup is None)
        program = self._program(job, case.impl, scope.names)
        if impl.setup is not None:
            scope = self._set_up(job, program, scope, functions)
            preconditions.check(scope, last=True)
        entries = self._place(job, program, {**problem.inputs, **problem.outputs}, scope)
        scope = scope.plus(entries, complete=entries.keys() >= impl.tensors.keys())
        tensors = list(members(entries))
        self._load_fills(job, problem, tensors, functions)
        reference = self._reference(job, case, golden_type)
        return Blueprint(case, problem, program, scope, tensors, functions, golden, golden_type, reference)

    def _load(
        self, job: Job, key: str, reference: str, offered: list[str], loaded: dict[str, Function]
    ) -> Function:
        with at_key(key):
            loaded[reference] = self._functions.load(reference, job.origins)
            loaded[reference].require_only(offered)
        return loaded[reference]

    def _golden_type(self, job: Job, case: Case, problem: Problem) -> str:
        """An impl cannot vouch for itself, so the reference impl meets the op's golden if there is one."""
        if problem.golden != f"impl:{case.impl}":
            return problem.golden
        return "fp64" if job.settings.op.golden else "none"

    def _golden(self, job: Job, problem: Problem, loaded: dict[str, Function]) -> Function:
        reference = job.settings.op.golden
        if reference is None:
            raise BadKeyError(
                "op.golden", "is missing. Name one as file.py:function, or set check.golden=none."
            )
        return self._load(job, "op.golden", reference, [*problem.inputs, *problem.values], loaded)

    def _reference(self, job: Job, case: Case, golden_type: str) -> Blueprint | None:
        if not golden_type.startswith("impl:"):
            return None
        op, name = job.settings.op, golden_type.removeprefix("impl:")
        own = {
            key: (job.settings.params or {}).get(key, value) for key, value in op.impls[name].params.items()
        }
        params = {key: case.params[key] for key in op.params} | own
        return self.draft(job, replace(case, impl=name, params=params), as_reference=True)

    def _program(self, job: Job, impl: str, names: Mapping[str, Any]) -> Program:
        """Cases share a program unless a {name} in the impl's text tells them apart."""
        if (job, impl) not in self._templated:
            self._templated[job, impl] = re.findall(r"\{(\w+)\}", repr(job.settings.op.impls[impl]))
        key = (job, impl, *(str(names.get(name)) for name in self._templated[job, impl]))
        if key not in self._programs:
            self._programs[key] = Program(job, impl, names, self._install)
        return self._programs[key]

    def _set_up(self, job: Job, program: Program, scope: Scope, loaded: dict[str, Function]) -> Scope:
        assert program.spec.setup is not None
        names = [*scope.names, *program.spec.let, "backend", "device", "lib"]
        setup = self._load(job, f"{program.key}.setup", program.spec.setup, names, loaded)
        if self._runtime is None:
            return scope.plus({}, complete=False)
        added = setup.call("setup", {**scope.names, "lib": HostFunctions(program)})
        if not isinstance(added, Mapping):
            raise CaseError(
                "setup", f"{setup.reference} returned {type(added).__name__}. Return a dict of names."
            )
        return scope.plus(added)

    def _place(self, job: Job, program: Program, entries: dict[str, Entry], scope: Scope) -> dict[str, Entry]:
        for name, spec in program.spec.tensors.items():
            key, seen = f"{program.key}.tensors.{name}", scope.plus(entries)
            try:
                if name in entries:
                    entries[name] = restate(entries[name], key, spec, seen)
                else:
                    entries[name] = resolve_tensor(name, key, "scratch", spec, seen, job.origins)
            except NotYetKnownError:
                break
        return _follow_owners(entries) if program.spec.tensors else entries

    def _load_fills(
        self, job: Job, problem: Problem, tensors: list[Tensor], loaded: dict[str, Function]
    ) -> None:
        for tensor in tensors:
            if tensor.source is not None and tensor.source.fill not in _BUILT_IN_FILLS:
                inputs = list(problem.inputs)
                name = tensor.name.partition("[")[0]
                earlier = inputs[: inputs.index(name)] if name in inputs else inputs
                offered = [*INIT_NAMES, *problem.values, *earlier]
                self._load(job, f"{tensor.key}.init", tensor.source.fill, offered, loaded)


def _follow_owners(entries: dict[str, Entry]) -> dict[str, Entry]:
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
