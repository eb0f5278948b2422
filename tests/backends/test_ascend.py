"""The ascend backend, end to end, on install trees made of hostacl."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from runner.errors import BackendError
from tests.backends.trees import BUILT_IN, cann_8_1, cann_9, copy_library, run_in, vendor, write

QUICK = ("timing.warmup=1", "timing.repeat=2", "timing.cache=hot")
SCALE = """
dtypes: [fp32]
params: {n: 100}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
golden: "golden.py:twice"
impls:
  scale: {call: aclnnScale}
  garbage: {call: aclnnGarbage}
  no_package: {call: aclnnNoKernelPackage}
  at_launch: {call: aclnnFailsAtLaunch}
  faults: {call: aclnnFaults}
  twice_wrong: {call: aclnnFailsThenFaults}
  absent: {call: aclnnNowhere}
  override: {call: aclnnRelu, args: [x, y]}
"""
SYNC_ADDRESS = """
inputs: {x: {shape: [4]}}
outputs: {y: {shape: [4]}}
golden: "golden.py:relu"
impls:
  aclnn: {call: aclnnRelu, args: [x, y], setup: "golden.py:setup"}
"""
GOLDEN = """
from pathlib import Path

def twice(x):
    return 2 * x

def relu(x):
    return x * (x > 0)

def setup(device):
    Path("sync_addr.txt").write_text(str(int(device.sync_addr)))
    return {}
"""


@dataclass(frozen=True)
class Run:
    folder: Path
    rows: pd.DataFrame

    def row(self, impl, **columns):
        rows = self.rows[self.rows["impl"] == impl]
        for name, value in columns.items():
            rows = rows[rows[name] == value]
        (row,) = rows.itertuples()
        return row

    def logged(self, word):
        """What the fixture runtime wrote after that word."""
        lines = (self.folder / "log").read_text().splitlines()
        return [line.removeprefix(f"{word} ") for line in lines if line.startswith(f"{word} ")]

    def operators_in_the_worker(self):
        return set(re.findall(r"libopapi\w*\.so", "\n".join(self.logged("mapped"))))


def run(folder, *overrides, soc="Ascend910B3", **environment):
    write(folder / "conf/op/scale.yaml", SCALE)
    write(folder / "conf/op/sync_address.yaml", SYNC_ADDRESS)
    write(folder / "golden.py", GOLDEN)
    environment |= {"ASCEND_HOME_PATH": folder / "cann", "FIXTURE_SOC": soc, "FIXTURE_LOG": folder / "log"}
    return Run(folder, run_in(folder, "backend=ascend", *QUICK, *overrides, **environment))


@pytest.fixture(scope="module")
def on_8_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("8.1")
    cann_8_1(folder / "cann")
    return run(folder, "-m", "op=relu_reduce_sum,sync_address,all_reduce", "dtypes=[fp32]", "devices=[0,1]")


@pytest.fixture(scope="module")
def on_8_5(tmp_path_factory):
    folder = tmp_path_factory.mktemp("8.5")
    cann_9(folder / "cann", both_families=True)
    return run(folder, "-m", "op=vec_add,softmax", "dtypes=[fp16]", "impls=[aclnn]")


@pytest.fixture(scope="module")
def with_vendors(tmp_path_factory):
    """On 9.x. Where both vendors have an op, only the listed one's is right."""
    folder = tmp_path_factory.mktemp("9.0")
    vendors = cann_9(folder / "cann") / "opp/vendors"
    listed = vendor(folder / "listed", hide=["Garbage"])
    vendor(vendors / "configured", factor=3)
    write(vendors / "config.ini", "load_priority=configured\n")
    return run(folder, "op=scale", "dtypes=[fp32]", ASCEND_CUSTOM_OPP_PATH=listed, soc="Ascend910B")


def test_8_1_runs_ops_whose_library_and_headers_are_under_opp(on_8_1):
    row = on_8_1.row("aclnn", op="relu_reduce_sum")
    assert (row.status, row.backend, row.timer) == ("pass", "ascend", "event")
    assert Path(row.library).resolve().is_relative_to(on_8_1.folder / "cann" / BUILT_IN)


def test_8_1_has_the_sync_address_from_libruntime(on_8_1):
    assert on_8_1.row("aclnn", op="sync_address").status == "pass"
    assert int((on_8_1.folder / "sync_addr.txt").read_text()) == 0xC2C000


def test_hccl_comes_from_the_tree(on_8_1):
    row = on_8_1.row("hccl")
    assert (row.status, row.library) == ("pass", str(on_8_1.folder / "cann/lib64/libhccl.so"))


def test_a_host_kernel_is_never_taken_for_an_npus(on_8_1):
    assert on_8_1.row("cpu").status == "skipped"
    row = on_8_1.row("custom")
    assert (row.status, row.stage) == ("error", "build")
    for words in ("bisheng was not found", "librelu_reduce_sum_kernel.so", "library_path=[FOLDER]"):
        assert words in row.message


def test_the_families_are_never_mixed(on_8_5):
    assert list(on_8_5.rows["status"]) == ["pass", "pass"]
    assert [Path(each).name for each in on_8_5.rows["library"]] == ["libopapi_math.so", "libopapi_nn.so"]
    assert on_8_5.operators_in_the_worker() == {"libopapi_math.so", "libopapi_nn.so"}


def test_a_vendor_built_on_libopapi_keeps_the_split_family_out(tmp_path):
    cann_9(tmp_path / "cann", both_families=True)
    first = vendor(tmp_path / "first", hide=["Relu"], links=["-lopapi"])
    second = vendor(tmp_path / "second")
    ran = run(tmp_path, "op=scale", "impls=[scale,override]", ASCEND_CUSTOM_OPP_PATH=f"{first}:{second}")
    assert ran.operators_in_the_worker() == {"libopapi.so"}
    # The first vendor reaches the built-in aclnnRelu through its link, which must not hide the second's.
    assert list(ran.rows["status"]) == ["pass", "pass"]
    assert [Path(each).parents[2] for each in ran.rows["library"]] == [first, second]


def test_peaks_follow_the_soc_name(on_8_5, with_vendors):
    row = on_8_5.row("aclnn", op="vec_add")
    assert (row.device, row.peak_gbps, round(row.peak_tflops)) == ("Ascend910B3", 1750, 295)
    first_generation = with_vendors.row("scale")
    assert first_generation.gbps > 0
    assert pd.isna(first_generation.peak_gbps)


@pytest.mark.parametrize("impl", ["scale", "override"])
def test_the_first_vendor_wins_over_later_ones_and_the_built_in_op(with_vendors, impl):
    row = with_vendors.row(impl)
    assert (row.status, Path(row.library).parents[2].name) == ("pass", "listed")


def test_every_worker_has_its_paths_before_init(with_vendors):
    folder = with_vendors.folder
    assert len(with_vendors.logged("ASCEND_OPP_PATH")) > 1
    assert set(with_vendors.logged("ASCEND_OPP_PATH")) == {f"{folder}/cann/opp"}
    assert set(with_vendors.logged("ASCEND_CUSTOM_OPP_PATH")) == {
        f"{folder}/listed:{folder}/cann/opp/vendors/configured"
    }
    assert {each.split(":")[0] for each in with_vendors.logged("LD_LIBRARY_PATH")} == {f"{folder}/cann/lib64"}


@pytest.mark.parametrize(
    ("impl", "status", "stage", "code", "text"),
    [
        ("garbage", "unsupported", "phase1", 561000, "ACLNN_ERR_INNER: planning went wrong"),
        ("no_package", "error", "phase1", 561112, "Install the operator package"),
        ("at_launch", "error", "launch", 361001, "no kernel for this chip"),
        ("faults", "error", "sync", 507035, "the vector core tripped"),
        ("twice_wrong", "error", "launch", 361001, "no kernel for this chip"),
    ],
)
def test_the_first_error_keeps_its_stage_code_and_text(with_vendors, impl, status, stage, code, text):
    row = with_vendors.row(impl)
    assert (row.status, row.stage, row.error_code) == (status, stage, code)
    assert text in row.message
    assert pd.isna(row.time_us)


def test_an_op_that_nobody_has_is_unsupported(with_vendors):
    row = with_vendors.row("absent")
    assert row.status == "unsupported"
    assert "aclnnNowhere" in row.message


def test_a_refused_dtype_is_unsupported_and_the_next_one_passes(tmp_path):
    cann_9(tmp_path / "cann")
    overrides = ("op=scale", "impls=[scale]", "dtypes=[bf16,fp32]")
    ran = run(tmp_path, *overrides, ASCEND_CUSTOM_OPP_PATH=vendor(tmp_path / "mine"), soc="Ascend910B9")
    row = ran.row("scale", dtype="bf16")
    assert (row.status, row.stage, row.error_code) == ("unsupported", "phase1", 161002)
    assert "ACLNN_ERR_PARAM_INVALID: x must be FLOAT" in row.message
    assert ran.row("scale", dtype="fp32").status == "pass"
    assert ran.rows["peak_gbps"].isna().all()  # an unknown chip gets no neighbour's figure


def test_a_vendor_that_does_not_load_is_not_replaced_by_the_built_in_op(tmp_path):
    cann_9(tmp_path / "cann")
    broken = write(tmp_path / "mine/op_api/lib/libcust_opapi.so", "cut short")
    row = run(tmp_path, "op=relu", "dtypes=[fp32]", ASCEND_CUSTOM_OPP_PATH=tmp_path / "mine").row("aclnn")
    assert (row.status, row.stage) == ("error", "library")
    assert f"{broken} does not load" in row.message


def test_a_stub_is_known_by_its_code(tmp_path):
    cann_9(tmp_path / "cann")
    with pytest.raises(BackendError, match=r"libacl_rt\.so is a link-time stub \(100039"):
        run(tmp_path, "op=relu", FIXTURE_INIT_CODE="100039")
    assert not (tmp_path / "outputs").exists()


def test_a_runtime_that_is_too_old_names_what_it_lacks(tmp_path):
    library = cann_8_1(tmp_path / "cann") / "lib64/libascendcl.so"
    copy_library(library, library, hide=["aclGetDeviceCapability"])
    with pytest.raises(BackendError, match=r"lacks aclGetDeviceCapability\. Install CANN 8\.1"):
        run(tmp_path, "op=relu")


def test_auto_never_falls_back_from_an_npu_that_does_not_open(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(cann_9(tmp_path / "cann")))
    monkeypatch.setenv("RUNNER_DEVICE_FILES", str(write(tmp_path / "dev/davinci0").parent))
    monkeypatch.setenv("FIXTURE_OPEN_CODE", "507033")
    ended = cli("op=relu")
    assert ended.code == 2
    assert "aclrtSetDevice failed with 507033 ACL_ERROR_RT_DEV_SETUP_ERROR: the fixture" in ended.err
    assert "doctor backend=ascend" in ended.err
    assert not (tmp_path / "outputs").exists()
