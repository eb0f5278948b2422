"""The command lines for an NPU, against a stand-in. No bisheng has run them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runner.bundle import kernel_sources
from tests.backends.trees import cann_8_1, cann_9, write
from tests.conftest import CHECKOUT, run_runner

KERNEL = '#include "kernel_operator.h"\n#include "tile.h"\n__global__ __aicore__ void k(GM_ADDR x) {}\n'
BUILD = ("build", "k.cpp", "--shared", "-o", "libk.so", "backend=ascend")
# Writes down how it is called, and makes what Huawei's makes: a library, and a header for each kernel.
ASCENDC_CMAKE = """\
function(ascendc_library target type)
  file(APPEND $ENV{STAND_IN_LOG} "\\"${SOC_VERSION} ${ASCEND_CANN_PACKAGE_PATH} ${type} ${ARGN}\\"\\n")
  file(WRITE ${CMAKE_BINARY_DIR}/stub/aclrtlaunch_k.h "int aclrtlaunch_k();")
  file(WRITE ${CMAKE_BINARY_DIR}/stub.cpp "int aclrtlaunch_k() { return 42; }")
  add_library(${target} ${type} ${CMAKE_BINARY_DIR}/stub.cpp)
  target_include_directories(${target} INTERFACE ${CMAKE_BINARY_DIR}/stub)
endfunction()
function(ascendc_compile_definitions target scope)
  file(APPEND $ENV{STAND_IN_LOG} "\\"${ARGN}\\"\\n")
endfunction()
function(ascendc_include_directories)
endfunction()
function(ascendc_compile_options)
endfunction()
"""


@pytest.fixture
def toolkit(project, monkeypatch):
    """`toolkit(tree, folder, takes)` installs CANN with a stand-in. It returns what gives the new calls."""
    log = project.write("calls", "")
    project.write("k.cpp", KERNEL)
    project.write("tile.h", "")

    def calls():
        lines = log.read_text().splitlines()
        log.write_text("")
        return list(map(json.loads, lines))

    def install(tree=cann_9, folder="bin", takes="--npu-arch -MD"):
        root = tree(project.path / "cann")
        script = Path(__file__).with_name("bisheng.py")
        write(root / folder / "bisheng", f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n').chmod(0o755)
        settings = {"ASCEND_HOME_PATH": root, "STAND_IN_LOG": log, "STAND_IN_TAKES": takes}
        for name, value in {**settings, "PYTHONPATH": CHECKOUT}.items():
            monkeypatch.setenv(name, str(value))
        return calls

    return install


def holds(command, *words):
    """Whether the words stand in the command one after another."""
    return any(command[at : at + len(words)] == list(map(str, words)) for at in range(len(command)))


def test_cann_9(project, cli, toolkit):
    calls = toolkit()
    for name in ("libtiling_api.a", "libplatform.so"):
        write(project.path / "cann/lib64" / name)
    host = project.write("host.cpp", "")
    assert cli(*BUILD, "host.cpp", "-DTILE=8", "--", "-O3").code == 0
    _, command = calls()
    assert holds(command, "-shared", "-fPIC") and holds(command, "--npu-arch=dav-2201")
    assert holds(command, "-x", "asc", project.path / "k.cpp", "-x", "c++", host)
    assert holds(command, "-DTILE=8") and command.index("-O3") > command.index("-O2")
    assert holds(command, f"-L{project.path}/cann/lib64", "-ltiling_api", "-lplatform", "-lm", "-ldl")


def test_cann_8_1(project, cli, toolkit):
    calls = toolkit(cann_8_1, "compiler/ccec_compiler/bin", "--cce-aicore-arch")
    assert cli(*BUILD).code == 0
    command, api = calls()[-1], project.path / "cann/compiler/tikcpp/tikcfw"
    assert holds(command, "--cce-aicore-arch=dav-c220-vec", "--cce-auto-sync")
    assert holds(command, "-x", "cce", project.path / "k.cpp") and holds(command, "-O2", "-std=c++17")
    assert holds(command, f"-I{api}", f"-I{api}/impl", f"-I{api}/interface", f"-I{project.path}/cann/include")
    assert [command[at + 1] for at, word in enumerate(command) if word == "-mllvm"] == [
        "-cce-aicore-stack-size=0x8000",
        "-cce-aicore-function-stack-size=0x8000",
        "-cce-aicore-record-overflow=true",
        "-cce-aicore-addr-transform",
        "-cce-aicore-dcci-insert-for-scalar=false",
    ]
    assert holds(command, "-lruntime", "-lascendcl", "-lstdc++") and "-MD" not in command


def test_cann_8_1_compiles_cube_code_for_both_kinds_of_core(project, cli, toolkit):
    calls = toolkit(cann_8_1, takes="--cce-aicore-arch")
    project.write("tile.h", "AscendC::TQue<AscendC::TPosition::A1, 1> tiles;")
    assert cli(*BUILD).code == 0
    assert "--cce-aicore-arch=dav-c220" in calls()[-1]


def test_what_the_compiler_takes_counts_and_not_the_release(cli, toolkit):
    calls = toolkit(cann_8_1, takes="--npu-arch --cce-aicore-arch")
    assert cli(*BUILD).code == 0
    assert "--npu-arch=dav-2201" in calls()[-1]


@pytest.mark.parametrize(
    ("chip", "architecture"),
    [("Ascend910_9391", "2201"), ("Ascend310P3", "2002"), ("Ascend910B", "1001"), ("Ascend950PR", "3510")],
)
def test_the_chip_chooses_the_architecture(cli, toolkit, chip, architecture):
    calls = toolkit()
    assert cli(*BUILD, f"chip={chip}").code == 0
    assert f"--npu-arch=dav-{architecture}" in calls()[-1]


def test_headers_count_even_if_the_compiler_lists_none(project, cli, toolkit):
    calls = toolkit(takes="--npu-arch")
    cli(*BUILD)
    calls()
    assert (cli(*BUILD).code, calls()) == (0, [])
    project.write("tile.h", "// edited")
    assert cli(*BUILD).code == 0 and calls()


def test_a_compiler_that_takes_nothing_is_quoted(cli, toolkit):
    toolkit(takes="")
    ended = cli(*BUILD)
    assert ended.code == 1
    assert "in none of the ways" in ended.err and "unsupported option '--npu-arch=dav-2201'" in ended.err


def test_a_source_with_launch_stubs_goes_through_ascendc_library(project, cli, toolkit, monkeypatch):
    calls = toolkit(cann_8_1, takes="--cce-aicore-arch")
    write(project.path / "cann/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake", ASCENDC_CMAKE)
    monkeypatch.setenv("CMAKE", shutil.which("cmake", path=Path(sys.executable).parent) or "cmake")
    project.write("main.cpp", '#include "aclrtlaunch_k.h"\nint main() { return aclrtlaunch_k() + MORE; }\n')
    ended = cli("build", "k.cpp", "main.cpp", "-DMORE=1", "-o", "main", "backend=ascend")
    assert ended.code == 0, ended.err
    assert calls() == [f"ascend910b3 {project.path}/cann STATIC {project.path}/k.cpp", "MORE=1"]
    assert subprocess.run(["./main"], check=False).returncode == 43


def test_a_bundled_kernel_is_built_on_first_use_for_the_devices_chip(project, toolkit, monkeypatch):
    calls = toolkit()
    monkeypatch.setenv("STAND_IN_COMPILES", "1")
    monkeypatch.setenv("FIXTURE_SOC", "Ascend310P3")
    command = ("experiment=mhc_post_edges", "impls=[custom]", "dtypes=[fp16]", "backend=ascend")
    ended = run_runner(*command)
    assert (ended.code, "14 pass" in ended.out) == (0, True), ended.out + ended.err
    built = calls()[-1]
    assert holds(built, "-x", "asc", kernel_sources() / "ascendc/mhc_post.cpp")
    assert "--npu-arch=dav-2002" in built
    assert (run_runner(*command).code, calls()) == (0, [])
