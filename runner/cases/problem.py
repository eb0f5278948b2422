"""What a case asks for, whichever impl runs it: tensors, rules and the amount of work."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner.cases.case import Case, Job, with_row_check
from runner.cases.expressions import NotYetKnownError, Scope, number, truth, whole_number
from runner.cases.sharing import stated_golden
from runner.cases.templates import fill_in
from runner.cases.tensors import Role, Tensor, TensorOrList, members, resolve_tensor
from runner.check.rules import Rule, validate_rule
from runner.config.layers import check_value, chosen_rule
from runner.config.model import TensorSpec
from runner.config.origins import BadKeyError, at_key
from runner.errors import SkippedError


@dataclass(frozen=True)
class Problem:
    values: Mapping[str, Any]  # the op's parameters, its `let` and derived names, and dtype
    inputs: Mapping[str, TensorOrList]
    outputs: Mapping[str, TensorOrList]
    ranks: int | None
    rules: Mapping[str, Rule]  # by the name of each output tensor that is judged, or that a function may take
    golden_files: Mapping[str, Path]
    slack_bytes: int
    bytes: int
    flops: float | None
    bus_bytes: float | None
    derived: tuple[str, ...] | None = ()  # the names that `derive` gave; None where it cannot be called

    def own_values(self) -> Mapping[str, Any]:
        """For a user's function: what it does to a derived array stays its own."""
        return {**self.values, **{name: deepcopy(self.values[name]) for name in self.derived or ()}}

    @property
    def rank_ids(self) -> Sequence[int | None]:
        """As a TensorId has them."""
        return [None] if self.ranks is None else range(self.ranks)

    @property
    def check_functions(self) -> list[str]:
        return list(dict.fromkeys(rule.function for rule in self.rules.values() if rule.function))

    def is_judged(self, output: Tensor) -> bool:
        return output.name in self.rules and self.rules[output.name].name != "none"

    def needs_golden(self, output: Tensor) -> bool:
        return output.name in self.rules and self.rules[output.name].needs_golden


class Preconditions:
    """Judges each `requires` as soon as its names exist, so that it can guard the expressions after it."""

    def __init__(self, key: str, expressions: tuple[Any, ...], machine: Scope) -> None:
        self._key = key
        self._open = dict(enumerate(expressions))
        self._machine = machine

    def check(self, scope: Scope, last: bool = False) -> None:
        if self._open:
            scope = scope.plus(self._machine.names, last and self._machine.complete)
        for index, expression in list(self._open.items()):
            try:
                with at_key(f"{self._key}.requires.{index}"):
                    met = truth(scope.evaluate(expression))
            except NotYetKnownError:
                continue
            del self._open[index]
            if not met:
                raise SkippedError("requires", f"requires {expression}")


def _with_let(key: str, let: Mapping[str, Any], scope: Scope, preconditions: Preconditions) -> Scope:
    """Adds the `let` names in order."""
    preconditions.check(scope)
    for name, expression in let.items():
        try:
            with at_key(f"{key}.let.{name}"):
                scope = scope.plus({name: scope.evaluate(expression)})
        except NotYetKnownError:
            continue
        preconditions.check(scope)
    return scope


def resolve_problem(
    job: Job,
    case: Case,
    machine: Scope,
    derive: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None,
) -> Problem:
    """`machine` holds `backend` and `device`. Raises BadKeyError, or SkippedError.

    Only a worker has the op's `derive`. Without it, the problem holds just what does not depend on that.
    """
    job = with_row_check(job, case)
    op = job.settings.op
    preconditions = Preconditions("op", op.requires, machine)
    given = Scope({"dtype": case.dtype, **{name: case.params[name] for name in op.params}})
    values = _with_let("op", op.let, given.plus({}, complete=op.derive is None), preconditions)
    derived: Mapping[str, Any] = {}
    if op.derive is not None:
        if derive is None:
            return _underived(job, values)
        derived = derive(values.names)
        values = _with_let("op", op.let, given.plus(derived), preconditions)
    inputs = _tensors(job, "input", op.inputs, values)
    outputs = _tensors(job, "output", op.outputs, values.plus(inputs))
    scope = values.plus(inputs).plus(outputs)
    preconditions.check(scope, last=True)
    golden = stated_golden(job, case)
    rules = _rules(job, outputs, scope, golden)
    trials_key, trials = check_value(job.settings, None, "trials", case.dtype)
    if golden == "file" and (trials or 1) > 1:
        raise BadKeyError(
            trials_key, "needs a golden for each trial, and check.golden=file has one. Remove it."
        )
    moved = [tensor for tensor in members(inputs) if not _has_views(tensor, inputs)] + list(members(outputs))
    with at_key("op.ranks"):
        ranks = None if op.ranks is None else whole_number(scope.evaluate(op.ranks), minimum=1)
    stated_bytes = _amount("op.bytes", op.bytes, scope)
    return Problem(
        values=values.names,
        inputs=inputs,
        outputs=outputs,
        ranks=ranks,
        rules=rules,
        golden_files=_golden_files(job, outputs, rules, scope) if golden == "file" else {},
        slack_bytes=int(check_value(job.settings, None, "slack_bytes", case.dtype)[1] or 0),
        bytes=sum(tensor.nbytes for tensor in moved) if stated_bytes is None else int(stated_bytes),
        flops=_amount("op.flops", op.flops, scope),
        bus_bytes=_amount("op.bus_bytes", op.bus_bytes, scope),
        derived=tuple(derived),
    )


def _underived(job: Job, values: Scope) -> Problem:
    op, scope = job.settings.op, values
    groups: dict[Role, Mapping[str, TensorSpec]] = {"input": op.inputs, "output": op.outputs}
    for role, specs in groups.items():
        for name, spec in specs.items():
            with suppress(NotYetKnownError, BadKeyError):  # a worker will say what is really wrong
                scope = scope.plus(_tensors(job, role, {name: spec}, scope))
    inputs, outputs = (
        {name: scope[name] for name in specs if name in scope.names} for specs in groups.values()
    )
    return Problem(values.names, inputs, outputs, None, {}, {}, 0, 0, None, None, derived=None)


def impl_scope(job: Job, case: Case, problem: Problem, machine: Scope) -> tuple[Scope, Preconditions]:
    """What an impl sees before its `setup` has run, and those of its `requires` that wait for that."""
    key, impl = f"op.impls.{case.impl}", job.settings.op.impls[case.impl]
    preconditions = Preconditions(key, impl.requires, machine)
    scope = Scope(
        {**problem.own_values(), **case.params, **problem.inputs, **problem.outputs},
        problem.derived is not None,
    )
    scope = _with_let(key, impl.let, scope.plus(machine.names, machine.complete), preconditions)
    preconditions.check(scope, last=impl.setup is None)
    return scope, preconditions


def _has_views(tensor: Tensor, inputs: Mapping[str, TensorOrList]) -> bool:
    """An input that other inputs view is their storage, and is not read besides."""
    return any(other.base is tensor for other in members(inputs))


def _tensors(job: Job, role: Role, specs: Mapping[str, TensorSpec], scope: Scope) -> dict[str, TensorOrList]:
    entries: dict[str, TensorOrList] = {}
    for name, spec in specs.items():
        entries[name] = resolve_tensor(
            name, f"op.{role}s.{name}", role, spec, scope.plus(entries), job.origins
        )
    return entries


def _amount(key: str, expression: Any, scope: Scope) -> float | None:
    if expression is None:
        return None
    with at_key(key):
        amount = number(scope.evaluate(expression))
        if not 0 <= amount < 2**63:
            raise ValueError(f"{amount} is not an amount. It must be 0 or more, and below 2^63.")
        return amount


def _rules(job: Job, outputs: Mapping[str, TensorOrList], scope: Scope, golden: str) -> dict[str, Rule]:
    rules, settings, dtype = {}, job.settings, scope["dtype"]
    functions = {name: check_value(settings, name, "function", dtype)[1] for name in outputs}
    for name, entry in outputs.items():
        key, rule_name = chosen_rule(settings, name, dtype)
        if rule_name == "none" and not any(functions.values()):
            continue
        (_, atol), (_, rtol), (_, share), (length_key, length) = (
            check_value(settings, name, field, dtype) for field in ("atol", "rtol", "share", "reduce_len")
        )
        with at_key(length_key):
            length = None if length is None else whole_number(scope.evaluate(length))
        rule = Rule(rule_name, atol, rtol, length, share, functions[name])
        if golden == "none" and any(functions.values()) and rule.needs_golden:
            rule = Rule("function", function=functions[name])
        for tensor in members({name: entry}):
            if golden != "none":
                with at_key(key):
                    validate_rule(rule, tensor.dtype)
            rules[tensor.name] = rule
    if not rules and golden != "none":
        raise BadKeyError("op.outputs", "no output is judged. Judge one, or say so with check.golden=none.")
    return rules


def _golden_files(
    job: Job, outputs: Mapping[str, TensorOrList], rules: Mapping[str, Rule], scope: Scope
) -> dict[str, Path]:
    files = {}
    for name, entry in outputs.items():
        path = job.settings.op.outputs[name].file
        for index, tensor in enumerate(members({name: entry})):
            if tensor.name in rules and (path is not None or rules[tensor.name].needs_golden):
                with at_key(f"{tensor.key}.file"):
                    if path is None:
                        raise ValueError(
                            "is missing, and check.golden=file needs it. Name a .npy or .bin file."
                        )
                    files[tensor.name] = job.origins.find(fill_in(path, {**scope.names, "i": index}))
    return files
