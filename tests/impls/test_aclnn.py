import ctypes

import pytest
import yaml

from runner.backends.acl.host import host_root
from runner.bundle import conf_dir

COUNTERS = (
    "hostaclLiveAllocations",
    "hostaclLiveDescriptors",
    "hostaclLiveExecutors",
    "hostaclLifetimeErrors",
)


def test_every_parameter_type_arrives_at_a_vendor_op(run_there, folder):
    rows = run_there("op=echo", "grid.has_bias=[true,false]", HOSTACL_CUSTOM_OPP_PATH=folder / "vendor")
    assert list(rows.status) == ["pass"] * 4, list(rows.message)
    assert set(rows.library) == {str(folder / "vendor/op_api/lib/libcust_opapi.so")}


@pytest.fixture
def moody(run_there, folder):
    """Runs the op in this process. Gives the rows, the plans and the launches, and checks for leaks."""
    ctypes.CDLL(str(host_root() / "lib64/libnnopbase.so"))
    library = ctypes.CDLL(str(folder / "vendor/op_api/lib/libcust_opapi.so"))
    live = {name: getattr(library, name)() for name in COUNTERS}
    plans, launches = (ctypes.c_uint64.in_dll(library, name) for name in ("moodyPlans", "moodyLaunches"))

    def run(*overrides, **timing):
        plans.value = launches.value = 0
        rows = run_there("op=moody", "isolate=false", *overrides, **timing)
        assert {name: getattr(library, name)() for name in COUNTERS} == live
        return rows, plans.value, launches.value

    return run


def test_a_repeatable_executor_serves_200_launches(moody):
    rows, plans, launches = moody("impls=[alone]", repeat=200)
    assert list(rows.status) == ["pass"]
    assert launches > 200 > 10 > plans


def test_without_one_each_launch_has_its_own(moody):
    rows, plans, launches = moody("impls=[alone]", "params.mode=once", repeat=200)
    assert list(rows.status) == ["pass"]
    assert plans >= launches > 200


@pytest.mark.parametrize(
    ("mode", "status", "words"),
    [
        ("wrong", "fail", "y"),
        ("refuse", "unsupported", "not in the mood"),  # and its out-parameters hold garbage
        ("greedy", "error", "207001"),
        ("fail", "error", "361001"),
        ("fail_once", "error", "361001"),
    ],
)
@pytest.mark.parametrize("impl", ["alone", "after_another"])
def test_a_case_that_goes_wrong_leaves_nothing(moody, impl, mode, status, words):
    rows, _, _ = moody(f"impls=[{impl}]", f"params.mode={mode}")
    assert list(rows.status) == [status]
    assert words in rows.message[0]


@pytest.mark.parametrize("timer", ["wall", "event"])
def test_phase_one_is_outside_the_timed_span(moody, timer):
    rows, _, _ = moody("impls=[alone]", "params.mode=slow", f"timing.timer={timer}", warmup=0, repeat=3)
    assert rows.min_us[0] < 30_000 <= rows.phase1_us[0]  # phase 1 sleeps that long


def test_every_bundled_op_passes_in_each_of_its_dtypes(sweep):
    ops = {path.stem: yaml.safe_load(path.read_text()) for path in (conf_dir() / "op").glob("*.yaml")}
    rows = sweep("-m", f"op={','.join(ops)}", "timing.timer=none", "devices=[0,1]")
    assert list(rows.message[rows.status != "pass"]) == []
    assert set(zip(rows.op, rows.impl, rows.dtype, strict=True)) == {
        (name, impl, dtype) for name, op in ops.items() for impl in op["impls"] for dtype in op["dtypes"]
    }
