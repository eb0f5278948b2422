import numpy as np
import pytest

from runner.check.judge import judge
from runner.check.poison import find_unwritten
from runner.check.rules import Rule
from runner.dtypes import DTYPES
from runner.tensors.files import load_tensors

COMPLEX = ("dtypes=[complex64,complex128]", "timing.timer=none")


def test_hostacls_ops_compute_with_complex_numbers(sweep):
    frame = sweep("-m", "op=add,adds,mul,cat,reduce_sum", *COMPLEX, "dump=all")
    assert list(frame.status) == ["pass"] * 10
    saved = load_tensors(f"{frame.attrs['folder']}/dump/{frame.case_id[0]}")
    assert all(abs(tensor.imag).max() > 1 for tensor in saved.values())


def test_casts_to_and_from_complex(sweep):
    dtypes = "dtypes=[complex64,complex128,fp16,int8]"
    frame = sweep("op=cast", dtypes, "grid.to=[complex64,complex128,bf16,int32,bool]", "timing.timer=none")
    assert list(frame.status) == ["pass"] * 20


@pytest.mark.parametrize("error", [1e-3, 1e-3j])
def test_an_error_in_either_part_is_found(error):
    golden = np.full((4, 5), 1 + 2j)
    got = golden.astype(np.complex64)
    assert judge(got, golden, DTYPES["complex64"], Rule()).passed
    got[2, 3] += error
    found = judge(got, golden, DTYPES["complex64"], Rule())
    assert not found.passed and found.worst_index == (2, 3, int(isinstance(error, complex)))
    assert judge(got, np.ma.masked_array(golden, got != golden), DTYPES["complex64"], Rule()).passed


def test_an_imaginary_part_that_was_never_written_is_found():
    first, second = (np.full(64, poison, np.uint8).view(np.complex128) for poison in (0xFF, 0xAA))
    first.real = second.real = 0
    assert find_unwritten(first, 0xFF, second, 0xAA, DTYPES["complex128"]).first_index == (0, 1)


def test_only_muls_stores_a_float_result_in_an_integer_tensor(project, sweep):
    project.write(
        "conf/op/scaled.yaml",
        """
dtypes: [int32, int64]
params: {other: 0.37, out_dtype: int32}
inputs: {x: {shape: [999], range: [-1000000000, 1000000000]}}
outputs: {out: {shape: [999], dtype: out_dtype}}
golden: runner.goldens.elementwise:mul
impls:
  muls: {call: aclnnMuls, args: [x, other, out]}
  adds: {call: aclnnAdds, args: [x, other, 1, out]}
""",
    )
    frame = sweep("op=scaled", "timing.timer=none")
    assert list(frame.status) == ["pass", "unsupported"] * 2
