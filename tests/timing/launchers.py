"""The op whose impls are the launchers of launchers.cpp."""

import re
from pathlib import Path

from tests.backends.trees import fixture_library, write

SOURCE = Path(__file__).with_suffix(".cpp")


def write_op(folder):
    """Returns the override that chooses it."""
    library = fixture_library(SOURCE, "-Wno-unused-parameter")
    parameters = "void* stream, float* x, float* y, int64_t n"
    impls = "".join(
        f"  {name}: {{library: {library}, call: 'void {name}({parameters})'}}\n"
        for name in re.findall(r"^LAUNCHER\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
    )
    write(folder / "twice.py", "def twice(x):\n    return 2 * x\n")
    tensors = "params: {n: 100}\ninputs: {x: {shape: [n]}}\noutputs: {y: {shape: [n]}}\n"
    write(folder / "conf/op/launchers.yaml", f"{tensors}golden: twice.py:twice\nimpls:\n{impls}")
    return "op=launchers"
