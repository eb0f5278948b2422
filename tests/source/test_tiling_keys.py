"""The tiling keys that a project's kernel can be launched with, read from its preprocessed source."""

import pytest

from runner.build.project.scan import KernelScan


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        ("", [0]),  # CANN finds no entry for any other
        ("if (TILING_KEY_VAR == (3)) {} else if (TILING_KEY_VAR == (0x10UL)) {}", [3, 16]),
        ("if (TILING_KEY_VAR == (kPlain)) {}", [None]),
    ],
)
def test_a_kernel_has_the_keys_that_it_asks_for(body, keys):
    scan = KernelScan(f"__global__ void twice(uint8_t* x) {{ {body} }}", "Twice")
    assert [each.key for each in scan.variants([], [])] == keys
