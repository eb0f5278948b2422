"""Our declarations against Huawei's headers, which the torch-npu wheel ships. They are never committed."""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from runner.backends.acl import api as acl_api
from runner.backends.acl import codes as acl_codes
from runner.backends.acl import mspti
from runner.backends.library import file_sha256
from tests.backends.agreement import claims, disputed, record_claims
from tests.conftest import CHECKOUT

VERSION = "2.14.0"
WHEEL = CHECKOUT / f"build/torch-npu/torch_npu-{VERSION}-cp311-cp311-manylinux_2_28_x86_64.whl"
SHA256 = "7736f7d82cf9f16c7dfc4537f7e7c638153da760273a193455e70857f912189e"
# Only headers are read, so one wheel serves every Python and CPU.
THAT_WHEEL = ("--only-binary=:all:", "--python-version=3.11", "--platform=manylinux_2_28_x86_64")
HOSTACL = CHECKOUT / "native/hostacl/include"
CANN = Path(os.environ.get("ASCEND_HOME_PATH", "/usr/local/Ascend/ascend-toolkit/latest"))
PREAMBLE = "#include <acl/acl.h>\n#include <hccl/hccl.h>"
# The wheel has no aclnn headers.
ACLNN = re.compile(r"aclnn|ACLNN_|acl(Tensor|Scalar|(Int|Float|Bool)Array|OpExecutor)")


def download():
    WHEEL.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WHEEL.parent) as folder:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--retries=1", "--timeout=10"]
        command = [*pip, *THAT_WHEEL, f"--dest={folder}", f"torch-npu=={VERSION}"]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        if ended.returncode:
            pytest.skip(f"pip cannot download torch-npu {VERSION}: {ended.stderr.strip().splitlines()[-1]}")
        Path(folder, WHEEL.name).replace(WHEEL)


@pytest.fixture(scope="module")
def huawei(tmp_path_factory):
    """The include folders."""
    if not WHEEL.is_file():
        download()
    assert file_sha256(WHEEL) == SHA256, f"Delete {WHEEL}, and it is downloaded again."
    folder = tmp_path_factory.mktemp("torch-npu")
    with zipfile.ZipFile(WHEEL) as wheel:
        wheel.extractall(folder, filter(re.compile(".*/third_party/(acl|hccl)/").match, wheel.namelist()))
    include = folder / "torch_npu/include"
    return [include, include / "third_party/acl/inc", include / "third_party/hccl/inc"]


def runtime_claims(source):
    return {name: claim for name, claim in claims(source).items() if not ACLNN.match(name)}


def code_claims():
    return {name: f"{name} == {code}" for code, name in acl_codes.NAMES.items()}


def test_the_runners_declarations(huawei):
    ours = runtime_claims(acl_api.TYPES + acl_api.RUNTIME + acl_api.OPTIONAL + acl_api.HCCL)
    assert ours.keys() >= {
        *acl_api.REQUIRED,
        "ACL_EVENT_TIME_LINE",
        "ACL_BF16",
        "HcclAllReduce",
        "aclrtStream",
    }
    assert disputed(ours, PREAMBLE, huawei) == set()


def test_the_runners_error_codes(huawei):
    ours = {name: claim for name, claim in code_claims().items() if not ACLNN.match(name)}
    assert len(ours) > 50
    assert disputed(ours, PREAMBLE, huawei) == set()


def test_hostacls_headers(huawei):
    headers = [*HOSTACL.glob("acl/*.h"), *HOSTACL.glob("hccl/*.h")]
    ours = runtime_claims("\n".join(header.read_text() for header in headers))
    assert ours.keys() >= {"aclrtStreamWaitEvent", "ACL_ERROR_BAD_ALLOC", "HCCL_E_PARA", "HcclGetRankId"}
    assert disputed(ours, PREAMBLE, huawei) == set()


def test_wrong_declarations_are_caught(huawei):
    source = acl_api.TYPES + acl_api.RUNTIME + "#define ACL_ERROR_BAD_ALLOC 200001\n"
    for right, wrong in {
        "float* ms, aclrtEvent start, aclrtEvent end": "aclrtEvent start, aclrtEvent end, float* ms",
        "aclrtSetDevice(int32_t": "aclrtSetDevice(uint32_t",
        "aclError aclFinalize": "void aclFinalize",
        "aclrtFreeHost": "aclrtFreePinned",
        "ACL_BF16 = 27": "ACL_BF16 = 28",
        "ACL_DDR_MEM = 0": "ACL_FLOAT = 0",
        "uint16_t aclFloat16": "int16_t aclFloat16",
    }.items():
        source = source.replace(right, wrong)
    assert disputed(runtime_claims(source), PREAMBLE, huawei) == {
        "aclrtEventElapsedTime",
        "aclrtSetDevice",
        "aclFinalize",
        "aclrtFreePinned",
        "ACL_BF16",
        "ACL_FLOAT",
        "aclFloat16",
        "ACL_ERROR_BAD_ALLOC",
    }


def test_the_aclnn_declarations_are_hostacls():
    statuses = claims((HOSTACL / "aclnn/opdev/op_errno.h").read_text())
    ours = claims(acl_api.TYPES + acl_api.META) | {
        name: claim for name, claim in code_claims().items() if name in statuses
    }
    assert ours.keys() >= {"aclCreateTensor", *statuses.keys() - {"ACLNN_SUCCESS"}}
    headers = ("aclnn/opdev/op_errno.h", "aclnnop/aclnn_npu_format_cast.h", "hccl/hccl.h")
    assert disputed(ours, "\n".join(f"#include <{each}>" for each in headers), [HOSTACL]) == set()


@pytest.mark.parametrize("folder", [HOSTACL / "mspti", CANN / "tools/mspti/include"], ids=["hostacl", "cann"])
def test_the_mspti_declarations_and_record(folder):
    if not folder.is_dir():
        pytest.skip("MSPTI's headers come only with CANN")
    ours = claims(mspti.DECLARATIONS) | record_claims("msptiActivityKernel", mspti.Mspti, "MSPTI", "KERNEL")
    ours["size"] = "sizeof(msptiActivityKernel) == 56"
    assert disputed(ours, "#include <stddef.h>\n#include <stdint.h>\n#include <mspti.h>", [folder]) == set()
