"""Launchers and kernels, read from the source that defines them."""

import pytest

from runner.cases.templates import c_text
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.includes import read_sources

ASCENDC = """
#include <vector>
#include "kernel_operator.h"
#include "tiling.h"
using namespace AscendC;

namespace optiling {
BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(uint32_t, length);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)
}  // namespace optiling

template <typename T> class Scale {
 public:
  __aicore__ inline void Init(GM_ADDR x) { pipe.InitBuffer(queue, 2, 256); }
  AscendC::TPipe pipe;
  TQue<QuePosition::VECIN, 2> queue;
  GlobalTensor<T> global;
};

extern "C" __global__ __aicore__ void plain(GM_ADDR x, __gm__ half* y, Tiling tiling) { no such code; }

namespace ops {
template <typename T, int32_t kTile = 64>
__vector__ __global__ void scale(__gm__ const T* x, __gm__ T* y, DTYPE_X factor) { Scale<T> op; }
}

#define LAUNCHER(NAME, T) extern "C" void scale_do_##NAME(uint32_t blocks, void* stream, T* x, T* y) { \\
    ops::scale<T, 8><<<blocks, nullptr, stream>>>(x, y, 2); }
LAUNCHER(fp16, half)
#if __CCE_AICORE__ >= 220
LAUNCHER(bf16, bfloat16_t)
#endif
"""
CUDA = """
#include <cuda_runtime.h>
template <class T> __global__ void __launch_bounds__(256) add(const T* __restrict__ x, T* y, size_t n) {}
#ifdef __CUDACC__
extern "C" cudaError_t add_do(cudaStream_t stream, const __half* x, __half* y) {
  add<<<1, 1, 0, stream>>>(x, y, 1);
}
#endif
"""


@pytest.fixture
def read(project):
    project.write("common/tiling.h", "struct Tiling { uint32_t lengths[DEPTH]; };")
    ascendc, cuda = project.write("scale.asc", ASCENDC), project.write("add.cu", CUDA)
    defines = {"DEPTH": 3, "DTYPE_X": "float"}

    def function(name):
        file = cuda if name.startswith("add") else ascendc
        declarations = Declarations(read_sources([file], "", [project.path / "common"], defines, True))
        return declarations.function(name), declarations

    return function


@pytest.mark.parametrize(
    ("name", "expected", "kernel"),
    [
        ("scale_do_fp16", "void scale_do_fp16(uint32_t blocks, void* stream, half* x, half* y)", False),
        (
            "scale_do_bf16",
            "void scale_do_bf16(uint32_t blocks, void* stream, bfloat16_t* x, bfloat16_t* y)",
            False,
        ),
        ("plain", "void plain(uint8_t* x, half* y, Tiling tiling)", True),
        ("scale<float, 2048>", "void scale(const float* x, float* y, float factor)", True),
        ("ops::scale<bfloat16_t>", "void scale(const bfloat16_t* x, bfloat16_t* y, float factor)", True),
        ("add_do", "cudaError_t add_do(cudaStream_t stream, const __half* x, __half* y)", False),
        ("add<double>", "void add(const double* x, double* y, size_t n)", True),
    ],
)
def test_a_function_is_read_without_its_toolkit(read, name, expected, kernel):
    prototype, _ = read(name)
    assert (str(prototype), prototype.kernel) == (expected, kernel)


def test_the_defines_reach_a_struct(read):
    _, declarations = read("plain")
    assert declarations.ffi.sizeof(declarations.ctype("Tiling")) == 12


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("scale", "template of <typename T, int32_t kTile>"),
        ("scale<1, 2>", "template arguments do not fit"),
        ("plain<float>", "not a template"),
        ("scale_do_fp32", "Did you mean 'scale_do_fp16'"),
    ],
)
def test_a_wrong_name_is_refused(read, name, words):
    with pytest.raises(ValueError, match=words):
        read(name)


@pytest.mark.parametrize("condition", ["defined(__clang__)", "defined(__OPTIMIZE__)", "__AVX2__"])
def test_a_type_that_the_compiler_decides_is_refused(project, condition):
    text = f"#if {condition}\ntypedef int Count;\n#else\ntypedef long Count;\n#endif\nvoid k(Count n) {{}}"
    declarations = Declarations(read_sources([project.write("k.cpp", text)], all_defines=True))
    with pytest.raises(ValueError, match="depends on an #if"):
        declarations.function("k")


@pytest.mark.parametrize("backend", ["host", "cuda"])
def test_a_complex_dtype_has_a_type_that_a_macro_called_t_may_hold(project, backend):
    source = project.write("k.cpp", "#include <complex>\n#define TILE 8\nvoid k(const T* x, int n) {}")
    declarations = Declarations(read_sources([source], "", [], {"T": c_text("complex64", backend)}, True))
    assert str(declarations.function("k")) == f"void k(const {c_text('complex64', backend)}* x, int n)"
    assert c_text("complex64", backend) == {"host": "std::complex<float>", "cuda": "float2"}[backend]
