"""Goldens, fills and checks that are written for PyTorch."""

from pathlib import Path

import numpy as np
import pytest
import torch

import runner
from runner.dtypes import DTYPES
from runner.tensors.torch_tensors import to_numpy, to_torch, torch_dtype


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_every_dtype_goes_there_and_back(name, shape):
    values = np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(DTYPES[name].numpy)
    tensor = to_torch(values)
    assert (tensor.dtype, tuple(tensor.shape)) == (torch_dtype(name), shape)
    assert tensor.tolist() == values.tolist()
    back = to_numpy(tensor.t())
    assert back.dtype == (np.int8 if name == "int4" else values.dtype)
    assert back.tolist() == values.T.tolist()


@pytest.mark.parametrize("kind", ["fp64", "fp32", "native"])
@pytest.mark.parametrize("golden", ["linear", "mixed"])
def test_a_golden_works_as_pasted(run, golden, kind):
    frame = run("op=linear", f"op.golden=references.py:{golden}", f"check.golden={kind}")
    assert frame.status.tolist() == ["pass"] * 3, frame.message.tolist()


def test_a_golden_may_use_autograd(run):
    assert run("op=linear", "op.golden=references.py:by_autograd").passed.all()


def test_a_wrong_result_fails(run):
    assert set(run("op=linear", "op.golden=references.py:negated").reason) == {"mismatch"}


def test_assert_close_has_the_tolerance_of_the_outputs_dtype(run):
    checked = ("op=linear", "check.function=references.py:close")
    assert run(*checked).status.tolist() == ["pass"] * 3
    wrong = run(*checked, "op.golden=references.py:negated")
    assert wrong.message.str.contains("Tensor-likes are not close").all()


def test_a_fill_that_draws_from_torch_follows_the_seed(run):
    def drawn(seed):
        torch.rand(1)
        frame = run("op=linear", "dtypes=[fp32]", "dump=all", f"seed={seed}")
        return runner.load_dump(Path(frame.attrs["folder"], "dump", frame.case_id[0]))["input.x"].tolist()

    assert drawn(1) == drawn(1) != drawn(2)


NUMPY = ("op=linear", "op.arrays=numpy", "op.inputs.x.init=normal", "dtypes=[bf16]")


@pytest.mark.parametrize("golden", ["linear", "transposing", "upcasting", "broken"])
def test_only_a_torch_idiom_gets_the_hint(run, golden):
    (row,) = run(*NUMPY, f"op.golden=references.py:{golden}").itertuples()
    assert (row.status, row.stage) == ("error", "golden")
    assert ("`arrays: torch`" in row.message) == (golden != "broken")


def test_a_numpy_golden_may_return_a_tensor(run):
    assert run(*NUMPY, "op.golden=references.py:bfloat16_from_numpy").passed.all()


def test_a_golden_on_the_device_is_fp32_unless_stated(run):
    on_device = ("op=linear", "dtypes=[fp16]", "check.device=true")
    assert run(*on_device)[["status", "golden"]].to_numpy().tolist() == [["pass", "fp32"]]
    assert run(*on_device, "check.golden=fp64").golden.tolist() == ["fp64"]
    with pytest.raises(runner.RunnerError, match=r"check\.device: .*`arrays: torch`"):
        run(*NUMPY, "check.device=true")


def test_without_torch_an_op_that_needs_it_says_how_to_install_it(run, without_torch):
    with pytest.raises(
        runner.RunnerError, match=r"(?s)linear.yaml:\d+: op.golden: .*pip install .*\[torch\]"
    ):
        run("op=linear", "isolate=true")
    assert run("op=vec_add", "impls=[aclnn]", "isolate=true").passed.all()


def test_a_golden_may_return_its_outputs_by_name(run):
    assert run("op=linear", "op.golden=references.py:by_name").passed.all()


def test_a_golden_that_asks_about_its_widened_dtype_gets_a_hint(run):
    asking = ("op=linear", "dtypes=[fp32]", "op.golden=references.py:with_limit")
    assert "or set check.golden=native" in run(*asking).message[0]
    assert run(*asking, "check.golden=native").passed.all()
    assert "native" not in run(*asking, "op.golden=references.py:negated").message[0]


def test_a_goldens_fault_on_the_device_costs_one_case(run):
    faulting = ("op=linear", "dtypes=[fp32]", "op.golden=references.py:faulting", "grid.m=[1,2]")
    assert run(*faulting, "check.device=true", "isolate=true").status.tolist() == ["error", "pass"]
