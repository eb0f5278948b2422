"""An integer output starts as -1, so adding to it is off by one, as a wrong rounding is."""

import pytest

SOURCE = """\
#include <stdint.h>
void k(void* stream, const int32_t* x, int32_t* y, int64_t n) {{
  for (int64_t i = 0; i < n; ++i) {statement};
}}
"""


@pytest.mark.parametrize(("statement", "adds"), [("y[i] += 2 * x[i]", True), ("y[i] = 2 * x[i] - 1", False)])
def test_only_a_kernel_that_adds_to_its_output_is_told_so(project, op, run, statement, adds):
    op(dtypes=["int32"], custom={"source": "k.c", "call": "k"})
    project.write("k.c", SOURCE.format(statement=statement))
    (row,) = run("+op.inputs.x.range=[1,100]").itertuples()
    assert (row.status, row.reason, row.max_abs_err) == ("fail", "mismatch", 1)
    assert ("The kernel may add to its output" in row.message) == adds
