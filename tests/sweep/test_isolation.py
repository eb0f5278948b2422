"""A verdict depends on its own case alone, and a sweep on the builds that it started with."""

import random
import shutil

import pytest

from tests.conftest import build_library, start_runner
from tests.sweep.lab import verdicts, wait_until

CALL = "void scale(float* x, float* y, int64_t n)"
PRELUDE = """
#include <fenv.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>
#include <thread>
#define SCALE extern "C" void scale(float* x, float* y, int64_t n)
#define EACH for (int64_t i = 0; i < n; ++i)
"""
TEMPLATE = "template <class T> T factor() { static T kept = getpid() ? %s : 0; return kept; }\n"
BY_TEMPLATE = TEMPLATE + "SCALE { EACH y[i] = factor<float>() * x[i]; }"
BY_LINK = 'extern "C" float factor(); SCALE { EACH y[i] = factor() * x[i]; }'
# The source of each impl, the factor in the libfactor.so beside it, and its verdict.
IMPLS = {
    "static_right": (BY_TEMPLATE % 3, None, "pass"),
    "static_wrong": (BY_TEMPLATE % 4, None, "fail mismatch"),
    "linked_right": (BY_LINK, 3, "pass"),
    "linked_wrong": (BY_LINK, 4, "fail mismatch"),
    "plain": ("SCALE { EACH y[i] = 3 * x[i]; }", None, "pass"),
    "rounds_up": ("SCALE { fesetround(FE_UPWARD); EACH y[i] = 3 * x[i]; }", None, "fail mismatch"),
    "crashes_later": (
        "SCALE { EACH y[i] = 3 * x[i]; std::thread([] { usleep(20000); abort(); }).detach(); }",
        None,
        "crash SIGABRT",
    ),
}


def op(impls):
    return (
        "params: {n: 64}\ninputs: {x: {shape: [n]}}\noutputs: {y: {shape: [n]}}\n"
        "golden: golden.py:thrice\ncheck: {rule: exact}\nimpls:\n"
        + "".join(f"  {name}: {{library: '{path}', call: '{CALL}'}}\n" for name, path in impls.items())
    )


def build(folder, source, factor=None):
    folder.mkdir(parents=True, exist_ok=True)
    flags = []
    if factor is not None:
        (folder / "factor.cpp").write_text(f'extern "C" float factor() {{ return {factor}; }}')
        build_library(folder / "factor.cpp", folder / "libfactor.so")
        flags = [f"-L{folder}", "-lfactor", "-Wl,-rpath,$ORIGIN"]
    (folder / "scale.cpp").write_text(PRELUDE + source)
    return build_library(folder / "scale.cpp", folder / "libscale.so", "-frounding-math", *flags)


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    root = tmp_path_factory.mktemp("builds")
    return {name: build(root / name, source, factor) for name, (source, factor, _) in IMPLS.items()}


@pytest.fixture(autouse=True)
def _golden(project):
    project.write("golden.py", "def thrice(x):\n    return 3 * x\n")


@pytest.mark.parametrize("seed", range(6))
def test_any_order_and_subset_gives_the_same_verdicts(project, sweep, builds, seed):
    project.write("conf/op/scale.yaml", op(builds))
    rng = random.Random(seed)
    chosen = rng.sample(sorted(IMPLS), rng.randint(3, len(IMPLS)))
    frame = sweep("op=scale", f"impls=[{','.join(chosen)}]", "grid.n=[64,65]", "timing.timer=none")
    assert verdicts(frame) == [IMPLS[name][2] for name in chosen] * 2


def test_two_goldens_each_get_their_own_module(project, sweep, builds):
    for name, factor in (("first", 3), ("second", 4)):
        project.write(f"{name}/helper.py", f"FACTOR = {factor}\n")
        project.write(f"{name}/golden.py", "import helper\ndef thrice(x):\n    return helper.FACTOR * x\n")
        text = op({"plain": builds["plain"]}).replace("golden.py", f"{name}/golden.py")
        project.write(f"conf/op/{name}.yaml", text)
    assert verdicts(sweep("-m", "op=first,second", "timing.timer=none")) == ["pass", "fail mismatch"]


def test_two_rows_check_functions_each_get_their_own_module(project, sweep, builds):
    check = "import helper\ndef check(x, y):\n    return bool(abs(y - helper.FACTOR * x).max() < 1e-5)\n"
    for name, factor in (("first", 3), ("second", 4)):
        project.write(f"{name}/helper.py", f"FACTOR = {factor}\n")
        project.write(f"{name}/checks.py", check)
    project.write("conf/op/scale.yaml", op({"plain": builds["plain"]}))
    rows = ",".join(f"{{check:{{function:'{name}/checks.py:check'}}}}" for name in ("first", "second"))
    rules = "op.check.rule=null"
    frame = sweep("op=scale", f"shapes=[{rows}]", rules, "timing.timer=none")
    assert verdicts(frame) == ["pass", "fail mismatch"]


def test_resume_sees_a_changed_module_and_a_changed_linked_library(project, sweep, builds):
    shutil.copytree(builds["linked_right"].parent, project.path / "build")
    project.write("conf/op/scale.yaml", op({"linked": "./build/libscale.so"}))
    project.write("golden.py", "import helper\ndef thrice(x):\n    return helper.FACTOR * x\n")
    project.write("helper.py", "FACTOR = 3\n")
    first = sweep("op=scale", "timing.timer=none")
    assert sweep("resume=outputs/latest").started_at.equals(first.started_at)
    project.write("helper.py", "FACTOR = 4\n")
    assert verdicts(sweep("resume=outputs/latest")) == ["fail mismatch"]
    shutil.copy(builds["linked_wrong"].with_name("libfactor.so"), "build")
    assert verdicts(sweep("resume=outputs/latest")) == ["pass"]


@pytest.mark.parametrize("in_place", [False, True], ids=["replaced", "overwritten"])
@pytest.mark.parametrize("rebuilt", ["libscale.so", "libfactor.so"])
def test_a_sweep_keeps_the_build_that_it_started_with(project, sweep, builds, rebuilt, in_place):
    build(project.path / "build", BY_LINK.replace("{ EACH", "{ if (n == 3) abort(); EACH"), factor=4)
    project.write("conf/op/scale.yaml", op({"mine": "./build/libscale.so"}))
    project.write(
        "golden.py",
        "import os, time\ndef thrice(x, n):\n    open(f'began-{n}', 'w').close()\n"
        "    while n == 2 and not os.path.exists('rebuilt'):\n        time.sleep(0.01)\n    return 3 * x\n",
    )
    with start_runner("op=scale", "grid.n=[1,2,3,4]", "timing.timer=none") as process:
        wait_until((project.path / "began-2").exists)
        target = project.path / "build" / rebuilt
        if not in_place:
            target.unlink()
        right = builds["plain" if rebuilt == "libscale.so" else "linked_right"]
        target.write_bytes(right.with_name(rebuilt).read_bytes())
        project.write("rebuilt", "")
        out, _ = process.communicate(timeout=60)
    assert "4 cases: 3 fail, 1 crash" in out
    after = ["pass", "pass", "pass" if rebuilt == "libscale.so" else "crash SIGABRT", "pass"]
    assert verdicts(sweep("resume=outputs/latest")) == after
