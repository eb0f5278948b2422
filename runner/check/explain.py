"""The text of a failed check, in lines that fit 80 columns."""

from __future__ import annotations

import math

from runner.check.spread import Index, share_text
from runner.check.tally import Pair, Tally
from runner.dtypes import DTYPES, DType
from runner.loops import Array
from runner.tensors.convert import narrow
from runner.tensors.limits import FLOAT_FORMATS


def explain_mismatches(pair: Pair, tally: Tally, complaint: str, has_tolerance: bool) -> str:
    """`complaint` finishes the sentence that starts with the count of wrong elements."""
    assert tally.wrong is not None and tally.worst is not None
    lines = [f"{share_text(tally.mismatches, tally.judged)} {complaint}", *tally.wrong.describe()]
    lines += _hints(pair, tally)
    lines.append(describe_element("worst", pair, tally.worst))
    if has_tolerance and math.isfinite(tally.worst_score):
        error = abs(_value(pair.got, tally.worst) - _value(pair.golden, tally.worst))
        lines.append(f"      off by {error:.3g}, where {error / tally.worst_score:.3g} is allowed")
    if tally.mismatches > 1:
        for number, index in enumerate(tally.wrong.first_indices):
            lines.append(describe_element("" if number else "first", pair, index))
    return "\n".join(lines)


def describe_element(label: str, pair: Pair, index: Index) -> str:
    got, expected = (_text(_value(array, index), pair.dtype) for array in (pair.got, pair.golden))
    return f"{label:5} {list(index)}: got {got}, expected {expected}"


def _hints(pair: Pair, tally: Tally) -> list[str]:
    hints = []
    if tally.mismatches > 1:
        for count, value in ((tally.wrong_nans, "NaN"), (tally.wrong_zeros, "0")):
            if count == tally.mismatches:
                hints.append(f"every wrong value is {value}")
        if 0 < tally.wrong_nans < tally.mismatches:
            hints.append(f"NaN makes up {tally.wrong_nans:,} of the wrong values")
    if pair.dtype.kind != "float" and tally.worst is not None and _value(pair.golden, tally.worst) % 1 > 0:
        hints.append(f"the golden is not a whole number: round it as {pair.dtype.name} should be")
    return hints


def _value(array: Array, index: Index) -> float:
    """A Python float, or an int, which keeps all 64 bits."""
    element = array[index]
    if array.dtype.kind in "iub" or array.dtype == DTYPES["int4"].numpy:
        return int(element)
    return float(narrow(element, DTYPES["fp64"]))


def _text(value: float, dtype: DType) -> str:
    """Enough digits to tell neighbouring values of the dtype apart."""
    if dtype.kind != "float" or dtype.bits == 64:
        return repr(value)
    digits = math.ceil((FLOAT_FORMATS[dtype.name].mantissa_bits + 1) * math.log10(2)) + 1
    return f"{value:.{max(digits, 5)}g}"
