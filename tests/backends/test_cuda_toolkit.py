"""What can be asked of the CUDA toolkit without a GPU."""

import re
import shutil
import subprocess

import pytest

from runner.backends.cuda import api as cuda_api
from runner.backends.cuda import cupti
from runner.backends.library import SharedLibrary
from tests.backends.agreement import claims, disputed, record_claims
from tests.gpu.toolkit import build_wrong_kernels, include_folder
from tests.gpu.verdicts import EXPECTED


def needs(tool):
    return pytest.mark.skipif(shutil.which(tool) is None, reason=f"{tool} is not on PATH")


def test_the_declarations_are_those_of_cuda_h():
    if include_folder() is None:
        pytest.skip("there is no nvcc with a cuda.h")
    ours = claims(cuda_api.TYPES + cuda_api.FUNCTIONS + cuda_api.GRAPHS)
    assert ours.keys() > set(cuda_api.FUNCTION_NAMES)
    # The header renames the calls whose first versions take 32-bit sizes, and we must use its names.
    # CUDA 13 also renames cuEventElapsedTime, with the same parameters; older drivers lack the new name.
    for name in {each for each in ours if each.startswith("cu")} - {"cuEventElapsedTime"}:
        ours[name] += f' && std::string_view(SPELLING({name})) == "{name}"'
    ours |= claims("CUresult cuMemAlloc(unsigned int* pointer, unsigned int size);")
    preamble = "#include <cuda.h>\n#include <string_view>\n#define QUOTE(x) #x\n#define SPELLING(x) QUOTE(x)"
    assert disputed(ours, preamble, [include_folder()]) == {"cuMemAlloc"}  # the one that is wrong on purpose


@needs("ptxas")
@pytest.mark.parametrize("architecture", ["sm_75", "sm_80"])
@pytest.mark.parametrize("name", ["delay", cuda_api.EVICT_KERNEL])
def test_the_runners_kernels_assemble(tmp_path, architecture, name):
    source, binary = tmp_path / "own.ptx", tmp_path / "own.cubin"
    source.write_text(cuda_api.DELAY_PTX if name == "delay" else cuda_api.EVICT_PTX)
    subprocess.run(["ptxas", f"-arch={architecture}", source, "-o", binary], check=True)
    assert f".text.{name}".encode() in binary.read_bytes()


def test_the_declarations_and_records_are_those_of_cupti_h():
    if include_folder() is None or not (include_folder() / "cupti.h").is_file():
        pytest.skip("there is no nvcc with a cupti.h")
    headers = "".join(each.read_text() for each in include_folder().glob("cupti_activity*.h"))
    versions = {int(each) for each in re.findall(r"\} CUpti_ActivityKernel(\d+);", headers)}
    ours = claims(cupti.DECLARATIONS)
    for version in versions - {2, 3}:  # those are from before CUDA 9
        ours |= record_claims(f"CUpti_ActivityKernel{version}", cupti.Cupti, "CUPTI", "CONCURRENT_KERNEL")
    assert "CUpti_ActivityKernel5_name" in ours
    assert disputed(ours, "#include <cupti.h>", [include_folder()]) == set()


@needs("nvcc")
def test_the_gpu_tests_kernels_compile(tmp_path):
    library = SharedLibrary(build_wrong_kernels(tmp_path, "-arch=sm_80"), shared=False, eager=False)
    assert library.exports.keys() >= {"right", *EXPECTED}
