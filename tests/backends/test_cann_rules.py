"""Points at which CANN is stricter than hostacl, on install trees that are made to behave as it does."""

import shutil
from pathlib import Path

import pytest

from runner.backends.acl.chips import CHIPS
from runner.backends.acl.host import host_root
from runner.backends.discovery import discover
from runner.errors import ConfigError
from tests.backends.test_ascend import run
from tests.backends.trees import cann_9, copy_library, fixture_library, vendor, write

OPS = """
dtypes: [fp32]
params: {shape: [101]}
inputs: {x: {shape: shape}}
outputs: {y: {shape: shape}}
golden: "golden.py:twice"
impls:
  spills: {call: aclnnSpills}
  other_chip: {call: aclnnOtherChip}
  no_config: {call: aclnnNoConfig}
  bad_shape: {call: aclnnBadShape}
  nd: {call: aclnnPool}
"""
NAMED_AXES = {"ncl": [2, 3, 4], "nchw": [2, 3, 4, 5], "nhwc": [2, 4, 5, 3], "ncdhw": [2, 3, 4, 5, 6]}
PADDING = 12 + 32  # of 101 floats


def run_ops(folder, *overrides, **environment):
    impls = "".join(
        f"  {name}: {{call: aclnnPool, requires: len(shape) == {len(shape)}, "
        f"tensors: {{x: {{format: {name}}}, y: {{format: {name}}}}}}}\n"
        for name, shape in NAMED_AXES.items()
    )
    write(folder / "conf/op/ops.yaml", OPS + impls)
    return run(folder, "op=ops", "timing.timer=none", *overrides, **environment)


@pytest.fixture
def built_in(tmp_path):
    """A tree in which the fixture's ops are CANN's own."""
    root, package = cann_9(tmp_path / "cann"), vendor(tmp_path / "package")
    shutil.copy(package / "op_api/lib/libcust_opapi.so", root / "lib64/libopapi_cv.so")
    shutil.copy(package / "op_api/include/ops.h", root / "include/aclnnop/aclnn_ops.h")
    return tmp_path


@pytest.mark.parametrize("soc", ["Ascend910B3", "Ascend950PR_9599"])
def test_nz_outputs_pass_the_size_query_of_either_chip(tmp_path, soc):
    libraries = cann_9(tmp_path / "cann") / "lib64"
    copy_library(host_root() / "lib64/libopapi.so", libraries / "libopapi.so")
    strict = fixture_library("size_query.cpp", "-Wl,--no-as-needed", "-lopapi")
    copy_library(strict, libraries / "libopapi_math.so")
    blas = dict(discover("host").environment)
    ran = run(tmp_path, "-m", "op=format_cast,matmul_weight_nz", "dtypes=[fp16]", soc=soc, **blas)
    assert set(ran.rows["status"]) == {"pass"}


def test_missing_kernels_are_an_error_and_a_bad_shape_is_not(built_in):
    ran = run_ops(built_in, "impls=[other_chip,no_config,bad_shape]")
    for impl, code in (("other_chip", 561103), ("no_config", 161002)):
        row = ran.row(impl)
        assert (row.status, row.stage, row.error_code) == ("error", "phase1", code)
        assert "Install the operator package for this chip" in row.message
    row = ran.row("bad_shape")
    assert (row.status, row.error_code) == ("unsupported", 561103)
    assert "Install" not in row.message


def test_legacy_has_the_last_word(tmp_path):
    libraries = cann_9(tmp_path / "cann") / "lib64"
    wrong_relu = vendor(tmp_path / "package") / "op_api/lib/libcust_opapi.so"
    for part in ("legacy", "cv", "oam", "a_new_one"):
        shutil.copy(wrong_relu, libraries / f"libopapi_{part}.so")
    row = run(tmp_path, "op=relu", "dtypes=[fp32]").row("aclnn")
    assert (row.status, Path(row.library).name) == ("pass", "libopapi_nn.so")


@pytest.mark.parametrize(("spill", "status"), [(PADDING, "pass"), (PADDING + 4, "fail")])
def test_a_built_in_op_owns_the_padding_and_no_more(built_in, spill, status):
    row = run_ops(built_in, "impls=[spills]", FIXTURE_SPILL_BYTES=str(spill)).row("spills")
    assert row.status == status
    if status == "fail":
        assert row.message == f"wrote {spill} bytes past the end of 'y'"


def test_a_users_op_does_not_and_is_told_the_key(tmp_path):
    cann_9(tmp_path / "cann")
    environment = {"ASCEND_CUSTOM_OPP_PATH": vendor(tmp_path / "mine"), "FIXTURE_SPILL_BYTES": str(PADDING)}
    row = run_ops(tmp_path, "impls=[spills]", **environment).row("spills")
    assert (row.status, row.reason) == ("fail", "overrun")
    assert f"within the {PADDING} bytes of padding" in row.message
    advice = row.message.rpartition(" set ")[2].rstrip(".")
    assert advice.startswith("check.slack_bytes=")
    assert run_ops(tmp_path, "impls=[spills]", advice, **environment).row("spills").status == "pass"


def test_an_op_that_refuses_nd_takes_named_axes(built_in):
    shapes = ",".join(f"{{shape:{shape}}}".replace(" ", "") for shape in NAMED_AXES.values())
    rows = run_ops(built_in, f"impls=[nd,{','.join(NAMED_AXES)}]", f"shapes=[{shapes}]").rows
    passed = {row.impl: list(row.param_shape) for row in rows[rows["passed"]].itertuples()}
    assert passed == NAMED_AXES
    assert set(rows.loc[rows["impl"] == "nd", "status"]) == {"unsupported"}


def test_a_ring_of_eight_that_rounds_at_each_hop_passes(tmp_path):
    libraries = cann_9(tmp_path / "cann") / "lib64"
    real = copy_library(libraries / "libhccl.so", libraries / "libreal.so", soname="libreal.so")
    ring = fixture_library("ring.cpp", "-Wl,--no-as-needed", f"-L{real.parent}", "-lreal")
    copy_library(ring, libraries / "libhccl.so")
    ranks = ("op=all_reduce", "params.world=8", "devices=all", "timing.timer=none", "dtypes=[fp16,bf16]")
    arbitrary = run(tmp_path, *ranks, "op.inputs.x.init=uniform", HOSTACL_DEVICES="8").rows
    assert arbitrary["tolerance_used"].min() > 0.7  # so that some seeds and sizes would fail
    rows = run(tmp_path, *ranks, HOSTACL_DEVICES="8").rows
    assert (list(rows["status"]), list(rows["max_abs_err"])) == (["pass"] * 2, [0, 0])


def test_named_axes_need_their_rank(sweep):
    with pytest.raises(ConfigError, match=r"nchw format needs 4 axes.*Write it as \[n, c, h, w\]"):
        sweep("op=vec_add", "op.inputs.x.format=nchw")


@pytest.mark.parametrize(
    ("soc", "gbps", "tflops"), [("Ascend910B2C", 1750, 354), ("Ascend910_9363", None, 246)]
)
def test_peaks_of_later_chips(soc, gbps, tflops):
    assert (CHIPS[soc].gbps, round(CHIPS[soc].fp16_tflops)) == (gbps, tflops)
