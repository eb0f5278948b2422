"""Judges every kernel of the table. Run as a module, it prints what docs/precision.md states."""

import sys
import zlib
from collections import Counter, defaultdict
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
    error: float  # the RMS error over the golden's RMS, of the worst output


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def verdicts_of(kind, dtype, seed):
    """A variant whose output equals that of the plain kernel is left out."""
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
        if plain and all(map(np.array_equal, outputs, plain)):
            continue
        plain = plain or outputs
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
        error = max(
            each.rmse / np.sqrt(np.mean(np.square(goldens[at], dtype=float))) for at, each in enumerate(found)
        )
        yield Verdict(kind.name, dtype.name, variant, variant in kind.honest, outcome, detail, error)


def all_verdicts(seed=0):
    return [
        each for kind in KINDS.values() for name in TYPES for each in verdicts_of(kind, DTYPES[name], seed)
    ]


def within_rounding(verdicts):
    """The faults with at most twice the error of an honest kernel of that op: too little to tell them by."""
    honest = defaultdict(float)
    for each in verdicts:
        if each.honest:
            honest[each[:2]] = max(honest[each[:2]], each.error)
    return [each for each in verdicts if not each.honest and each.error <= 2 * honest[each[:2]]]


def main(seed):
    verdicts = all_verdicts(seed)
    faint = within_rounding(verdicts)
    groups = {
        "Honest": [each for each in verdicts if each.honest],
        "Faults": [each for each in verdicts if not each.honest],
        "of which beyond rounding": [each for each in verdicts if not each.honest and each not in faint],
    }
    print(f"{len(KINDS)} kinds of op\n")
    print("| Kernels | dtype | Count | Fail | Warn | Pass in silence |\n|---|---|---|---|---|---|")
    for group, own in groups.items():
        for name in (*TYPES, "all"):
            counts = Counter(each.outcome for each in own if name in (each.dtype, "all"))
            cells = [group, name, counts.total(), *(counts[each] for each in ("fail", "warn", "pass"))]
            print("|", " | ".join(map(str, cells)), "|")
    print()
    for each in verdicts:
        if each.honest != (each.outcome == "pass"):
            group = "honest" if each.honest else "within rounding" if each in faint else "fault"
            print(f"{group}: {' '.join(each[:3])}: {each.outcome} ({each.detail})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
