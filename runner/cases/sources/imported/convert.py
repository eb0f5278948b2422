"""From a file's cases to one op with its rows, leaving out the cases that do not fit it."""

from __future__ import annotations

import importlib.util
import math
import multiprocessing
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

from runner.cases.sources.imported import goldens
from runner.cases.sources.imported.binding import BoundCase, bind, members
from runner.cases.sources.imported.case import Argument, Case, LeftOut, NotConvertedError
from runner.cases.sources.imported.signature import (
    Signature,
    bundled_signature,
    call_of,
    declared_signature,
    guessed_signature,
)
from runner.cases.sources.imported.table import Table, form_of, inferred_outputs
from runner.errors import ConfigError, nearest

# The C types and names that an op's header declares, or None without a header.
Declared = Callable[[str], Sequence[tuple[str, str | None]] | None]
_Each = TypeVar("_Each", Case, BoundCase)
_Result = TypeVar("_Result")


class Conversion:
    """`table` is None if no case could be converted."""

    def __init__(
        self, read: Sequence[Case | LeftOut], op: str | None, declared: Declared, max_elements: int | None
    ) -> None:
        self.left_out = [each for each in read if isinstance(each, LeftOut)]
        self.notes: list[str] = []
        self.golden_text: str | None = None
        self.takes_torch = False  # whether that golden does
        self.table: Table | None = None
        self.cases: list[BoundCase] = []
        cases = self._of_one_op([each for each in read if isinstance(each, Case)], op)
        if not cases:
            return
        self.signature = self._signature(cases, declared)
        bound = self._each(cases, lambda case: bind(case, self.signature))
        if bound and self.signature.golden is None:
            bound = self._with_golden(bound)
        if max_elements is not None:
            bound = self._each(bound, lambda each: _within(each, max_elements))
        bound = self._of_one_form(bound)
        pairs = self._each(bound, lambda each: (each, inferred_outputs(each, self.signature)))
        if pairs:
            self.cases = [each for each, _ in pairs]
            self.table = Table(self.cases, [inferred for _, inferred in pairs], self.signature)

    def _each(self, cases: Sequence[_Each], step: Callable[[_Each], _Result]) -> list[_Result]:
        results = []
        for each in cases:
            try:
                results.append(step(each))
            except NotConvertedError as error:
                self.left_out.append(
                    LeftOut((each if isinstance(each, Case) else each.case).name, str(error))
                )
        return results

    def _of_one_op(self, cases: list[Case], wanted: str | None) -> list[Case]:
        counts = Counter(case.op for case in cases)
        if wanted is not None and wanted not in counts:
            raise ConfigError(f"--op: the file has no usable case of '{wanted}'. {nearest(wanted, counts)}")
        chosen = wanted or max(counts, key=counts.__getitem__, default=None)
        self.left_out += [
            LeftOut(case.name, f"it is for another op. Import it with --op {case.op}")
            for case in cases
            if case.op != chosen
        ]
        return [case for case in cases if case.op == chosen]

    def _signature(self, cases: Sequence[Case], declared: Declared) -> Signature:
        first = cases[0]
        bundled = bundled_signature(first.op)
        if bundled and (first.golden is None or all(_fits(case, bundled) for case in cases)):
            return bundled
        call = call_of(first.op)
        if parameters := declared(call):
            return declared_signature(call, parameters, cases)
        self.notes.append(
            f"No header here declares {call}, so its `args` are a guess. --header settles them."
        )
        if first.plug_in:
            self.notes.append(
                f"ATK runs these cases through its plug-in {first.plug_in}, which is not imported."
            )
        return guessed_signature(call, cases)

    def _with_golden(self, bound: list[BoundCase]) -> list[BoundCase]:
        first = bound[0].case
        if first.golden and not first.golden.path.is_file():
            self.notes.append(f"The file's golden, {first.golden.path}, is not here.")
            return bound
        if first.golden and first.golden.style == "msopst":
            self.golden_text = goldens.msopst_golden(first.golden, self.signature)
            return bound
        texts = goldens.torch_goldens(bound[0], self.signature)
        if not texts:
            return bound
        found = _ask_torch(texts, None if first.golden else goldens.function_of(first.torch_function), bound)
        self.takes_torch = bool(first.golden) or not isinstance(found, str)
        if isinstance(found, str):
            self.golden_text = texts[0] if first.golden else None
            lacks = "did not tell the outputs" if first.golden else "cannot be used"
            self.notes.append(f"The golden that the file names {lacks}: {found.rstrip('.')}.")
            return bound
        self.golden_text, results = found
        if self.signature.is_guess and not first.outputs:
            count = Counter(len(each) for each in results if not isinstance(each, str)).most_common(1)[0][0]
            self.signature = guessed_signature(self.signature.call, [each.case for each in bound], count)
        by_case = dict(zip(map(id, bound), results, strict=True))
        return self._each(bound, lambda each: self._with_outputs(each, by_case[id(each)]))

    def _with_outputs(self, bound: BoundCase, result: list[Any] | str) -> BoundCase:
        if isinstance(result, str):
            raise NotConvertedError(f"its golden raises {result}")
        if len(result) != len(self.signature.outputs):
            counts = f"{len(result)} outputs, and {self.signature.call} has {len(self.signature.outputs)}"
            raise NotConvertedError(f"its golden gives {counts}")
        return replace(
            bound, outputs=dict(zip(self.signature.outputs, result, strict=True)) | dict(bound.outputs)
        )

    def _of_one_form(self, bound: list[BoundCase]) -> list[BoundCase]:
        counts = Counter(item for each in bound for item in form_of(each).items())
        usual = dict(item for item, _ in reversed(counts.most_common()))

        def kept(each: BoundCase) -> BoundCase:
            for name, form in form_of(each).items():
                if form != usual[name]:
                    raise NotConvertedError(f"its {name} differs from most in being a list, a file or in NZ")
            return each

        return self._each(bound, kept)


def _fits(case: Case, signature: Signature) -> bool:
    try:
        inferred_outputs(bind(case, signature), signature)
    except NotConvertedError:
        return False
    return True


def _within(bound: BoundCase, most: int) -> BoundCase:
    entries = [each.value for each in bound.arguments.values() if each.kind == "tensor"]
    tensors = [tensor for entry in (*entries, *bound.outputs.values()) for tensor in members(entry)]
    if any(math.prod(tensor.shape) > most for tensor in tensors):
        raise NotConvertedError(f"a tensor has over {most:,} elements")
    return bound


def _ask_torch(
    texts: Sequence[str], function: str | None, bound: Sequence[BoundCase]
) -> tuple[str, list[list[Any] | str]] | str:
    if importlib.util.find_spec("torch") is None:
        return "it needs PyTorch. Install that, and import again"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        try:
            return child.submit(_in_child, texts, function, [each.arguments for each in bound]).result()
        except BrokenExecutor:
            return "it crashed"


def _in_child(
    texts: Sequence[str], function: str | None, cases: Sequence[Mapping[str, Argument]]
) -> tuple[str, list[list[Any] | str]] | str:
    from runner.cases.sources.imported.torch_shapes import outputs_of

    return outputs_of(texts, function, cases)
