"""Compiles with the real nvcc. Running the result needs a GPU: see tests/gpu."""

import ctypes
import shutil
from contextlib import closing

import pytest

from runner.backends.discovery import discover
from runner.build.cache import BuildCache
from runner.build.compiler import Compiler
from runner.build.nvcc import Nvcc
from runner.build.tools import Tools
from runner.cases.recipe import LAUNCHER, Recipe

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")

KERNEL = """\
#include <cuda_bf16.h>
#include "factor.h"
template <class T> __global__ void twice(const T* x, T* y, long n) {
  for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[i] = x[i] * T(FACTOR);
}
"""


def test_a_bare_kernel_gets_a_launcher_and_its_header_counts(project):
    project.write("factor.h", "#define FACTOR 2.f\n")
    recipe = Recipe((project.write("k.cu", KERNEL),), flags=("-O1",), kernel="twice<__nv_bfloat16>")
    with closing(BuildCache()) as cache:
        compiler = Compiler(Nvcc(discover("cuda"), None, ""), cache, Tools({}))
        library = compiler.compile(recipe)
        assert hasattr(ctypes.CDLL(str(library)), LAUNCHER)
        assert compiler.find(recipe) == library
        project.write("factor.h", "#define FACTOR 3.f\n")
        assert compiler.find(recipe) is None


def test_its_first_error_is_shown(project, cli):
    project.write("k.cu", "__global__ void k() {\n  first = 1;\n  second = 2;\n}\n")
    ended = cli("build", "k.cu", "--shared", "-o", "libk.so", "backend=cuda")
    assert ended.code == 1
    assert f"{project.path}/k.cu(2): error" in ended.err and "second" not in ended.err
