"""The sweep of wrong kernels and what it must give, for a GPU and for the fake driver alike."""

import json

import pandas as pd

from tests.backends.trees import run_in, write

# status, reason, error_code, off_stream
EXPECTED = {
    "overrun": ("fail", "overrun", None, False),
    "unwritten_tail": ("fail", "unwritten", None, False),
    "illegal_address": ("error", None, 700, False),
    "another_stream": ("pass", None, None, True),
}
PASSING = ("pass", None, None, False)


def run_wrong_kernels(folder, library, *overrides, **environment):
    """Rows by impl. Each wrong kernel is followed by the right one, as the impl after_<name>."""
    impls = {}
    for name in EXPECTED:
        for impl, function in ((name, name), (f"after_{name}", "right")):
            impls[impl] = {
                "library": {"cuda": str(library), "host": "libnot_for_cuda.so"},
                "call": f"int {function}(void* stream, const float* x, float* y, int64_t n)",
            }
    op = {
        "params": {"n": 1000},
        "inputs": {"x": {"shape": ["n"]}},
        "outputs": {"y": {"shape": ["n"]}},
        "golden": "golden.py:twice",
        "impls": impls,
    }
    write(folder / "conf/op/twice.yaml", json.dumps(op))
    write(folder / "golden.py", "def twice(x):\n    return 2 * x\n")
    timing = ("timing.warmup=1", "timing.repeat=3")
    return run_in(folder, "op=twice", "backend=cuda", *timing, *overrides, **environment).set_index("impl")


def verdicts(rows, name):
    """That of a wrong kernel, and that of the case after it."""
    return [_verdict(rows.loc[impl]) for impl in (name, f"after_{name}")]


def _verdict(row):
    cells = (None if pd.isna(row[column]) else row[column] for column in ("status", "reason", "error_code"))
    return (*cells, "off_stream" in list(row["warnings"]))
