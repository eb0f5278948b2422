"""Whole programs on the model. Its rules and instructions are tested in native/ascendc/tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from runner.build import ascendc

PROGRAM = Path(__file__).with_name("program.asc").read_text()
OUTPUT = 'block 0 of 2 has 1.500000\nblock 1 of 2 has 1.500000\nsync gave 0 for "a<<<b>>>(c)"\n'


def start(*command, **variables):
    return subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, **variables}, timeout=120
    )


@pytest.fixture
def build(compile_text, link):
    def build_program(compiler="c++"):
        done = compile_text(PROGRAM, compiler=compiler, flags=["-Wall", "-Wextra"])
        assert (done.returncode, done.stderr) == (0, "")
        return link(compiler)

    return build_program


@pytest.mark.parametrize("compiler", ["c++", "g++-11", "clang++"])
def test_a_program_runs_and_a_hazard_fails_it_with_both_lines(build, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    program = build(compiler)
    right, wrong = start(program), start(program, "unsynced")
    assert (right.returncode, right.stdout, right.stderr) == (0, OUTPUT, "")
    assert wrong.returncode == 1
    assert "sync gave 0" not in wrong.stdout
    assert wrong.stderr.splitlines()[0] == (
        "ascendc: error [pipe_order] in block 0: kernel.asc:17: Adds writes tile, "
        "which DataCopy at kernel.asc:15 may still be writing. "
        "Order them with EnQue and DeQue, or SetFlag and WaitFlag<MTE2_V>."
    )


def test_the_environment_sets_up_a_programs_model(build):
    program = build()
    allowed = start(program, "unsynced", ASCENDC_ALLOW="flag, pipe_order")
    assert (allowed.returncode, allowed.stdout) == (0, OUTPUT)
    assert "warning [pipe_order]" in allowed.stderr
    unchecked = start(program, "unsynced", ASCENDC_CHECK="0")
    assert (unchecked.returncode, unchecked.stderr) == (0, "")
    for name, words in [("ALLOW", "no kind of hazard"), ("CHIP", "Ascend910B1"), ("AUTO_SYNC", "0 or 1")]:
        refused = start(program, **{f"ASCENDC_{name}": "other"})
        assert refused.returncode == 2
        assert words in refused.stderr


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_a_debugger_stops_on_the_users_line(build):
    commands = ["break kernel.asc:17", "run", "backtrace 1", "print step.size"]
    done = start("gdb", "-nx", "-batch", *(f"-ex={each}" for each in commands), build(), HOSTACL_THREADS="1")
    assert "Adds<T>(tile, tile" in done.stdout
    assert "at kernel.asc:17" in done.stdout
    assert "$1 = 1.5" in done.stdout


def test_a_kernel_without_a_launcher_gets_a_stub(compile_text, link, tmp_path):
    kernel = """#include "kernel_operator.h"
        struct Tiling { int tiles; };
        extern "C" __global__ __aicore__ void count(GM_ADDR x, uint32_t n, Tiling tiling) {
            AscendC::printf("%d %d %d", x == nullptr, n, tiling.tiles);
        }"""
    host = """#include "aclrtlaunch_count.h"
        int main() {
            int tiles = 7;
            aclrtSetDevice(0);
            ACLRT_LAUNCH_KERNEL(count)(1, nullptr, nullptr, 5, &tiles);
            return aclrtSynchronizeDevice();
        }"""
    assert compile_text(kernel).returncode == 0
    ascendc.write_stubs([tmp_path / "kernel.asc"], tmp_path / "stubs")
    assert compile_text(host, "main.cpp", flags=["-Istubs"]).returncode == 0
    assert start(link()).stdout == "1 5 7"


def test_host_code_may_come_before_the_kernels_header_and_repeat_its_functions(compile_text, link):
    program = """#include <cstdio>
        namespace sizes { template <class T> T half_of(T n) { if (n < 0) { return 0; } return n / 2; } }
        namespace other { template <class T> T half_of(T n) { if (n < 0) { return 0; } return n / 2; } }
        void show(int n) { printf("%d", n); }
        #include "kernel_operator.h"
        namespace sizes {
        template <class T> __aicore__ T half_of(T n) { if (n < 0) { return 0; } return n / 2; }
        }
        int main() { show(sizes::half_of(8) + other::half_of(20) + clz(1)); }"""
    assert compile_text(program).stderr == ""
    assert start(link()).stdout == "77"


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
def test_each_kind_of_core_runs_its_own_compile(compile_text, link, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    done = compile_text(Path(__file__).with_name("mixed.asc").read_text(), compiler=compiler, flags=["-Wall"])
    assert (done.returncode, done.stderr) == (0, "")
    ran = start(link(compiler))
    assert (ran.returncode, ran.stderr) == (0, "")
    assert ran.stdout.splitlines() == [
        "host",
        "vector 0 of kind 2 has 7",
        "cube 0 of kind 1 has 7",
        "vector 1 of kind 2 has 7",
        "only cube",
        "end",
    ]


def test_members_may_be_specialised_inside_their_class(compile_text, link):
    program = """#include <cstdio>
        template <class Outer> class Members {
         public:
            template <class T> struct Size { static constexpr int value = sizeof(T); };
            template <> struct Size<void> { static constexpr int value = 0; };
            template <int kCore = 2> __aicore__ inline int operator()(int x);
            template <> __aicore__ inline int operator()<1>(int x) { return x + 1; }
            template <> __aicore__ inline int operator()<2>(int x) { return x + 2; }
            template <class T> int kind(T) { return 5; }
            template <> int kind<float>(float) { return 6; }
        };
        template <class T> int outside() { return 7; }
        template <> int outside<int>() { return 8; }
        int main() {
            using M = Members<int>;
            M m;
            printf("%d %d %d %d ", M::Size<int>::value, M::Size<void>::value, m(10), m.operator()<1>(10));
            printf("%d %d %d", m.kind(1), m.kind(1.0f), outside<int>());
        }"""
    assert compile_text(program).stderr == ""
    assert start(link()).stdout == "4 0 12 11 5 6 8"


def test_have_workspace_splits_the_parameter_before_the_tiling(compile_text, link):
    source = """#include "acl/acl.h"
    #include "kernel_operator.h"
    __global__ __aicore__ void k(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
        AscendC::printf("%d %d", int(GetSysWorkSpacePtr() - x), int(workspace - tiling));
    }
    int main() {
        uint8_t byte;
        aclrtSetDevice(0);
        k<<<1>>>(&byte, &byte, &byte);
        return aclrtSynchronizeDevice();
    }"""
    assert compile_text(source, flags=["-DHAVE_WORKSPACE", "-DHAVE_TILING"]).returncode == 0
    assert start(link()).stdout.strip() == f"0 {16 << 20}"
