"""Operator projects on `ascend`, against stand-ins for bisheng and for a package. No NPU has run them."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import runner
from runner.build.project.kernel import _Source
from runner.build.project.scan import KernelScan
from tests.backends.trees import cann_9, vendor, write
from tests.conftest import CHECKOUT, run_runner

OP_HOST = """\
#include "register/op_def_registry.h"
ge::graphStatus TileWithCann(gert::TilingContext*);  // only CANN's libraries would have it
struct Scale : ops::OpDef {
    explicit Scale(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").Follow("x");
        AICore().SetTiling([](gert::TilingContext* context) { return TileWithCann(context); });
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Scale);
"""
BUILD_SH = """\
echo "$ASCEND_HOME_PATH" >> {log}
mkdir build_out
cat > build_out/custom_opp.run <<'END'
vendors="${{2#--install-path=}}/vendors"
[ "$1" = --quiet ] && mkdir "$vendors" && cp -r {package} "$vendors"
END
"""
SCALE = {
    "dtypes": ["fp32", "fp16"],
    "inputs": {"x": {"shape": [100]}},
    "outputs": {"y": {"shape": [100]}},
    "golden": "golden.py:golden",
    "impls": {"custom": {"project": "Scale"}},
}


@pytest.fixture
def cann(project, monkeypatch):
    root = cann_9(project.path / "cann")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))
    monkeypatch.setenv("FIXTURE_SOC", "Ascend910B3")
    return root


def run(*overrides):
    run_runner(*overrides, "backend=ascend", "timing.timer=none")
    return runner.load("outputs/latest")


def test_without_a_script_bisheng_builds_the_kernel_once_for_each_key(project, cann, monkeypatch):
    script, log = CHECKOUT / "tests/source/bisheng.py", project.write("calls", "")
    write(cann / "bin/bisheng", f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n').chmod(0o755)
    for name, value in {"LOG": log, "TAKES": "--npu-arch", "COMPILES": 1}.items():
        monkeypatch.setenv(f"STAND_IN_{name}", str(value))
    rows = run("op=scale_shift", "dtypes=[fp16]", "grid.shifted=[false,true]")
    assert (list(rows.status), list(rows.tiling_key)) == (["pass"] * 2, [1, 2]), list(rows.message)
    assert set(rows.backend) == {"ascend"}
    builds = [each for each in map(json.loads, log.read_text().splitlines()) if "-DDTYPE_X=half" in each]
    assert len(builds) == 2 and all("--npu-arch=dav-2201" in each for each in builds)


@pytest.mark.parametrize(
    ("body", "kind"),
    [("", "AIV_ONLY"), ("SyncAll();", "MIX_AIV_1_0"), ("CrossCoreSetFlag<0, PIPE_MTE3>(0);", "MIX_AIV_1_0")],
)
def test_an_unmarked_kernel_that_syncs_its_cores_is_built_as_mixed(body, kind):
    scan = KernelScan(f"__global__ __aicore__ void scale(GM_ADDR x) {{ {body} }}", "scale")
    assert _Source(None, scan, [], True, False)._inferred_type() == f"KERNEL_TYPE_{kind}"


def test_a_build_script_makes_a_package_that_is_called_as_an_aclnn_op(project, cann):
    package, log = vendor(project.path / "mine"), project.write("calls", "")
    (package / "op_api/include/ops.h").rename(package / "op_api/include/aclnn_scale.h")
    project.write("Scale/op_host/scale.cpp", OP_HOST)
    script = project.write(
        "Scale/build.sh", BUILD_SH.format(log=shlex.quote(str(log)), package=shlex.quote(str(package)))
    )
    project.write("golden.py", "def golden(x):\n    return 2 * x\n")
    project.write("conf/op/scale.yaml", json.dumps(SCALE))
    for _ in range(2):
        rows = run("op=scale")
        assert list(rows.status) == ["pass", "unsupported"], list(rows.message)
    assert rows.tiling_key.isna().all()
    assert log.read_text() == f"{cann}\n" and not Path("Scale/build_out").exists()

    script.write_text("echo 'CMake Error: no such preset' >&2; exit 1\n")
    rows = run("op=scale", "dtypes=[fp32]")
    assert (rows.status[0], rows.stage[0]) == ("error", "build") and "no such preset" in rows.message[0]
