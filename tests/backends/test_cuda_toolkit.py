"""What can be asked of the CUDA toolkit without a GPU."""

import shutil
import subprocess

import pytest

from runner.backends.cuda import api as cuda_api
from runner.backends.library import SharedLibrary
from tests.backends.agreement import claims, disputed
from tests.gpu.toolkit import build_wrong_kernels, include_folder
from tests.gpu.verdicts import EXPECTED


def needs(tool):
    return pytest.mark.skipif(shutil.which(tool) is None, reason=f"{tool} is not on PATH")


def test_the_declarations_are_those_of_cuda_h():
    if include_folder() is None:
        pytest.skip("there is no nvcc with a cuda.h")
    ours = claims(cuda_api.TYPES + cuda_api.FUNCTIONS)
    assert ours.keys() > set(cuda_api.FUNCTION_NAMES)
    # The header renames the calls whose first versions take 32-bit sizes, and we must use its names.
    # CUDA 13 also renames cuEventElapsedTime, with the same parameters; older drivers lack the new name.
    for name in set(cuda_api.FUNCTION_NAMES) - {"cuEventElapsedTime"}:
        ours[name] += f' && std::string_view(SPELLING({name})) == "{name}"'
    ours |= claims("CUresult cuMemAlloc(unsigned int* pointer, unsigned int size);")
    preamble = "#include <cuda.h>\n#include <string_view>\n#define QUOTE(x) #x\n#define SPELLING(x) QUOTE(x)"
    assert disputed(ours, preamble, [include_folder()]) == {"cuMemAlloc"}  # the one that is wrong on purpose


@needs("ptxas")
@pytest.mark.parametrize("architecture", ["sm_75", "sm_80"])
def test_the_delay_kernel_assembles(tmp_path, architecture):
    source, binary = tmp_path / "delay.ptx", tmp_path / "delay.cubin"
    source.write_text(cuda_api.DELAY_PTX)
    subprocess.run(["ptxas", f"-arch={architecture}", source, "-o", binary], check=True)
    assert b".text.delay" in binary.read_bytes()


@needs("nvcc")
def test_the_gpu_tests_kernels_compile(tmp_path):
    library = SharedLibrary(build_wrong_kernels(tmp_path, "-arch=sm_80"), shared=False)
    assert library.exports.keys() >= {"right", *EXPECTED}
