"""The cuda backend, end to end, on a fake driver that runs on the CPU."""

import ctypes.util
from pathlib import Path

import pandas as pd
import pytest

from runner.backends.acl.host import host_root
from runner.backends.cuda import api as cuda_api
from runner.bundle import native_dir
from tests.backends.trees import FIXTURES, run_in, write
from tests.conftest import build_library
from tests.gpu.toolkit import include_folder
from tests.gpu.verdicts import EXPECTED, PASSING, run_wrong_kernels, verdicts

NAME = "fake driver on the CPU, no GPU"
# The fake's streams are hostacl's, so the host's builds of the bundled kernels run on them.
HOST_KERNELS = f"library_path=['{native_dir() / 'kernels/host'}']"
STAGED = """
params: {n: 1000}
inputs: {x: {shape: [n]}, y: {shape: [n], memory: pinned}}
outputs: {out: {of: x}}
golden: runner.goldens.vec_add:golden
impls:
  in_place:
    params: {block_dim: 0}
    library: libvec_add_kernel.so
    header: vec_add.h
    call: vec_add_do_fp32
  host_only:
    library: {host: libvec_add_kernel.so}
    call: void vec_add_do_fp32(void* stream)
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """The folder of libcuda.so.1."""
    folder = tmp_path_factory.mktemp("driver")
    own = f'#include <stddef.h>\nextern "C" {{{cuda_api.TYPES}{cuda_api.FUNCTIONS}{cuda_api.GRAPHS}}}\n'
    header = include_folder() / "cuda.h" if include_folder() else write(folder / "own.h", own)
    flags = ("-O0", f'-DCUDA_HEADER="{header}"', f"-Wl,-rpath,{host_root() / 'lib64'}")
    return build_library(FIXTURES / "cuda.cpp", folder / "libcuda.so.1", *flags).parent


@pytest.fixture(scope="module")
def wrong_rows(tmp_path_factory, driver):
    folder = tmp_path_factory.mktemp("wrong")
    library = build_library(FIXTURES / "wrong.cpp", folder / "libwrong.so", "-O0")
    return run_wrong_kernels(folder, library, "devices=[1]", LD_LIBRARY_PATH=driver)


@pytest.fixture(scope="module")
def sweep_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bundled")


@pytest.fixture(scope="module")
def rows(sweep_folder, driver):
    write(sweep_folder / "conf/op/staged.yaml", STAGED)
    ops = "op=vec_add,relu_reduce_sum,staged,async_copy,all_reduce"
    timing = ("timing.timer=event,wall,graph", "timing.warmup=1", "timing.repeat=2")
    overrides = ("-m", ops, "backend=cuda", "dtypes=[fp32]", HOST_KERNELS, *timing)
    return run_in(sweep_folder, *overrides, LD_LIBRARY_PATH=driver, FIXTURE_LOG=sweep_folder / "log")


@pytest.mark.parametrize("name", EXPECTED)
def test_a_wrong_kernel_gets_its_verdict_and_the_next_case_passes(wrong_rows, name):
    assert verdicts(wrong_rows, name) == [EXPECTED[name], PASSING]


def test_a_fault_has_the_drivers_words(wrong_rows):
    row = wrong_rows.loc["illegal_address"]
    assert row["stage"] == "sync"
    assert "700 CUDA_ERROR_ILLEGAL_ADDRESS: a kernel left its memory" in row["message"]


def test_rows_say_where_they_ran(wrong_rows):
    row = wrong_rows.loc["after_overrun"]
    origin = tuple(row[["backend", "device", "device_id", "runtime_version"]])
    assert origin == ("cuda", NAME, 1, "CUDA 12.4")
    assert Path(row["library"]).name == "libwrong.so"
    assert pd.isna(row["peak_gbps"])


def test_launchers_pass_under_each_timer(rows):
    ran = rows[rows["impl"].isin(["custom", "in_place"])]
    assert list(ran["status"]) == ["pass"] * 9
    assert sorted(ran["timer"]) == ["event"] * 3 + ["graph"] * 3 + ["wall"] * 3
    assert (ran["min_us"] > 0).all()


def own_kernels(folder, name):
    lines = map(str.split, (folder / "log").read_text().splitlines())
    return [int(number) for kernel, number in lines if kernel == name]


def test_the_cache_is_emptied_by_reading_twice_its_size(rows, sweep_folder):
    assert set(rows.loc[rows["cache"] == "cold", "eviction"]) == {"read"}
    assert set(own_kernels(sweep_folder, "runner_evict")) == {2 << 20}


def test_the_kernel_timer_reads_cuptis_own_records_and_leaves_out_the_eviction(tmp_path, driver):
    if include_folder() is None or not (include_folder() / "cupti.h").is_file():
        pytest.skip("there is no nvcc with a cupti.h")
    build_library(FIXTURES / "cupti.cpp", tmp_path / "libcupti.so.12", "-O0", f"-isystem{include_folder()}")
    overrides = ("op=vec_add", "impls=[custom]", "backend=cuda", "dtypes=[fp32]", HOST_KERNELS)
    timing = ("timing.timer=kernel", "timing.warmup=1", "timing.repeat=5")
    row = run_in(tmp_path, *overrides, *timing, LD_LIBRARY_PATH=f"{driver}:{tmp_path}").iloc[0]
    assert (row.status, row.timer, row.eviction) == ("pass", "kernel", "read")
    assert (list(row.kernels), len(row.samples_us)) == (["void add<float>(float*)"], 5)


def test_the_event_timer_queues_the_delay_kernel(rows, sweep_folder):
    timed = rows[rows["timer"] == "event"]
    delays_ns = own_kernels(sweep_folder, "delay")
    assert len(delays_ns) >= (timed["warmup"] + timed["repeat"]).sum() > 0
    assert all(10_000 <= delay <= 10_000_000 for delay in delays_ns)


@pytest.mark.parametrize("impl", ["aclnn", "acl", "hccl", "host_only"])
def test_what_needs_another_backend_is_skipped(rows, impl):
    assert set(rows.loc[rows["impl"] == impl, "status"]) == {"skipped"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [(100, "A CUDA device was not found"), (34, "only the toolkit's stub"), (803, "cuInit failed with 803")],
)
def test_a_driver_that_does_not_start(cli, project, driver, monkeypatch, code, expected):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver))
    monkeypatch.setenv("FIXTURE_INIT_CODE", str(code))
    ended = cli("op=vec_add", "backend=cuda")
    assert ended.code == 2
    assert expected in ended.err
    assert "Traceback" not in ended.out + ended.err
    assert list(project.path.iterdir()) == []


def test_no_driver(cli):
    if ctypes.util.find_library("cuda"):
        pytest.skip("this machine has libcuda")
    ended = cli("op=vec_add", "backend=cuda")
    assert ended.code == 2
    assert ended.err.startswith("error: libcuda.so.1 was not found")
    assert "Traceback" not in ended.out + ended.err


@pytest.mark.parametrize("built", [True, False])
def test_doctor(cli, project, driver, monkeypatch, built):
    bundled = project.path / "native"
    if built:
        write(bundled / "kernels/cuda/libvec_add_kernel.so")
    monkeypatch.setattr("runner.cli.checkup.bundled_libraries", lambda name: bundled / "kernels" / name)
    monkeypatch.setenv("CUDACXX", "no-nvcc")  # what it builds does not run on the fake driver
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{driver}:{native_dir() / 'kernels/host'}")
    ended = cli("doctor", "backend=cuda")
    words = " ".join(ended.out.split())
    assert ended.code == 0
    assert f"device 0 {NAME} (one of 2) runtime CUDA 12.4 in {driver}/libcuda.so.1" in words
    assert ("add pass, by libvec_add_kernel.so" if built else "Run `make cuda`") in words
