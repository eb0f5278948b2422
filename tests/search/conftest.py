import pytest

_KERNEL = """
#include <stdint.h>
#include <unistd.h>

// Wrong in the last element where `wrong` says so, and unwritten there where `unwritten` does.
extern "C" void twice(void* stream, const float* x, float* y, int64_t n, int wrong, int unwritten, int us) {
    for (int64_t i = 0; i < n - unwritten; ++i) y[i] = 2 * x[i] + (wrong && i == n - 1);
    if (us) usleep(us);
}
"""
_OP = """
dtypes: [fp32]
params: {{n: 1000, mode: plain}}
requires: ["{requires}"]
inputs: {{x: {{shape: [n]}}}}
outputs: {{y: {{shape: [n]}}}}
golden: twice.py:golden
impls:
  custom:
    params: {{tile: 64, depth: 1}}
    requires: ["{impl_requires}"]
    source: twice.cpp
    call: twice
    args: [stream, x, y, n, "{wrong}", "{unwritten}", "{sleep_us}"]
"""


@pytest.fixture
def twice(project):
    """Writes an op whose faults and time are expressions of its parameters."""

    def write(wrong=0, unwritten=0, sleep_us=0, requires="true", impl_requires="true"):
        project.write("twice.cpp", _KERNEL)
        project.write("twice.py", "def golden(x):\n    return 2 * x\n")
        project.write("conf/op/twice.yaml", _OP.format(**locals()))

    return write
