"""What does not compile says whose gap it is: the chip's or the model's."""

import shutil

import pytest

from runner.build.ascendc_gaps import explain

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
__global__ __aicore__ void k(LocalTensor<bfloat16_t> b, LocalTensor<half> h) {
    %s;
}
"""


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Add(b, b, b, 8)", "the Ascend 910B lacks this: Add takes only half, float, int16_t, int32_t."),
        ("Cast(b, h, RoundMode::CAST_RINT, 8)", "the Ascend 910B lacks this: no Cast joins these two types"),
        ("TQue<TPosition::TSCM, 1> queue", "the model lacks this: the positions TSCM, SPM and CO2."),
        ("MmadWithSparse(h, h)", "the model lacks this: MmadWithSparse."),
        ("AscendC::Novel(h, h)", "the model lacks this: AscendC::Novel. If it is spelt right"),
        ("true ? h.GetValue(0) : 0.5f", "the model lacks this: ?: between half and another type."),
        ("DTYPE_X value", "DTYPE_X is not defined. Give it in the impl's `defines`"),
        ("LayerNorm(h, h)", "the model lacks this: LayerNorm."),
        (
            '#include "lib/conv/conv3d/conv3d_api.h"\n',
            "the model lacks this: the library class of this header.",
        ),
    ],
)
def test_a_gap_is_named_at_the_users_line(compile_text, compiler, statement, expected):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    done = compile_text(KERNEL % statement, compiler=compiler)
    assert done.returncode != 0
    assert explain(done.stderr).startswith(f"kernel.asc:4: {expected}")


def test_a_bare_name_that_may_be_canns_gets_both_readings(compile_text):
    first, second = explain(compile_text(KERNEL % "Novel(h, h)").stderr).splitlines()
    assert first.startswith("kernel.asc:4:5: error") and second.startswith("If Novel is CANN's")


def test_braces_in_a_launch_are_a_gap_of_the_model(compile_text):
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    done = compile_text(KERNEL % "k<<<1>>>({}, h)", compiler="g++")
    assert explain(done.stderr).startswith("kernel.asc:4: the model lacks this: a bare {...} in a launch")


def test_a_host_and_a_device_function_that_differ_are_a_gap_of_the_model(compile_text):
    done = compile_text("int f() { return 1; }\n__aicore__ int f() { return 2; }")
    assert "If one is for the host and one is __aicore__, the model lacks this" in explain(done.stderr)


def test_the_users_own_mistake_is_left_to_the_compiler(compile_text):
    done = compile_text(KERNEL % "misspelt = 1")
    assert "kernel.asc:4:5: error" in done.stderr
    assert explain(done.stderr) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\nAscendC::MicroAPI::RegTensor<float> r;", "kernel.asc:2: error: MicroAPI is for the Ascend 950"),
        ("\n\n__simd_vf__ void f();", "kernel.asc:3: error: __simd_vf__ is for the Ascend 950"),
        ("void f() { k<<<1, 2>>(3); }", "kernel.asc:1: error: cannot read what stands round <<<"),
    ],
)
def test_source_that_is_not_for_the_model_is_refused(compile_text, text, expected):
    assert compile_text(text).stderr.startswith(expected)


def test_code_for_the_950_may_stand_behind_its_macro(compile_text):
    assert compile_text("#if __NPU_ARCH__ == 3510\n__simd_vf__ void f();\n#endif\n").returncode == 0
