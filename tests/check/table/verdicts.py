"""Judges every kernel of the table. Run as a module, it prints what docs/precision.md states."""

import sys
import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np

from runner import loops
from runner.check.honest_error import HonestError
from runner.check.judge import judge
from runner.dtypes import DTYPES
from runner.tensors.convert import widen
from tests.check.plain import cast
from tests.check.table import kernels  # noqa: F401  (fills KINDS)
from tests.check.table.kind import KINDS, Core

TYPES = ("fp32", "fp16", "bf16")


class Verdict(NamedTuple):
    kind: str
    dtype: str
    variant: str
    honest: bool
    outcome: str  # pass, warn or fail
    detail: str


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def verdicts_of(kind, dtype, seed):
    """A variant whose output is bit for bit that of the plain kernel is left out."""
    rng = np.random.default_rng([seed, zlib.crc32(kind.name.encode())])
    drawn = {name: draw(rng) for name, draw in kind.inputs.items()}
    inputs = {name: cast(each, dtype) if each.dtype.kind == "f" else each for name, each in drawn.items()}

    def golden(given):
        return dict(enumerate(as_tuple(kind.golden(*(widen(each, "fp64") for each in given.values())))))

    goldens, honest_error, plain = golden(inputs), HonestError(golden, inputs), None
    for variant in (*kind.honest, *kind.faults):
        core = Core(dtype, variant)
        with np.errstate(all="ignore"):
            results = as_tuple(kind.kernel(core, *map(core.load, inputs.values())))
            outputs = [core.store(each) for each in results]
        bits = [each.tobytes() for each in outputs]
        if bits == plain:
            continue
        plain = plain or bits
        found = []
        for number, got in enumerate(outputs):
            stored = loops.dtype_of(got.dtype)
            allowances = honest_error.allowances(number, stored)
            found.append(judge(got, goldens[number], stored, kind.rule, inputs, allowances))
        warnings = [name for each in found for name in each.doubts]
        warnings += ["vacuous" for each in found if each.constant is not None]
        outcome = "fail" if not all(each.passed for each in found) else "warn" if warnings else "pass"
        used = max(each.tolerance_used or 0 for each in found)
        detail = " ".join([f"{used:.2g} of the tolerance", *warnings])
        yield Verdict(kind.name, dtype.name, variant, variant in kind.honest, outcome, detail)


def all_verdicts(seed=0):
    return [
        each for kind in KINDS.values() for name in TYPES for each in verdicts_of(kind, DTYPES[name], seed)
    ]


def main(seeds):
    verdicts = [each for seed in seeds for each in all_verdicts(seed)]
    print(f"{len(KINDS)} kinds of op\n")
    print(
        "| dtype | Honest kernels | fail | warn | Faults | fail | warn | pass in silence |\n"
        + "|---" * 8
        + "|"
    )
    for name in (*TYPES, "all"):
        counts = Counter((each.honest, each.outcome) for each in verdicts if name in (each.dtype, "all"))
        right, wrong = (
            [counts[honest, each] for each in ("fail", "warn", "pass")] for honest in (True, False)
        )
        print("| " + " | ".join(map(str, [name, sum(right), *right[:2], sum(wrong), *wrong])) + " |")
    print()
    for each in verdicts:
        if each.honest != (each.outcome == "pass"):
            print("honest" if each.honest else "fault ", each.outcome, *each[:3], f"({each.detail})")


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]] or [0])
