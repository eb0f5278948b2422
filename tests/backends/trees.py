"""CANN install trees made of hostacl's files and the fixture libraries."""

import os
import platform
import shutil
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

import runner
from runner.backends.acl.host import host_root
from tests.conftest import build_library

FIXTURES = Path(__file__).parent / "fixtures"
ARCH = f"{platform.machine()}-linux"
BUILT_IN = "opp/built-in/op_impl/ai_core/tbe/op_api"
MATH_OPS = ("Add", "Adds", "Mul", "Cast", "Cat", "ReduceSum")
NN_OPS = ("Relu", "Softmax", "RmsNorm", "AddRmsNorm", "Matmul")
VENDOR_OPS = ("Scale", "Relu", "FailsAtLaunch", "Faults", "FailsThenFaults", "Garbage", "NoKernelPackage")
VENDOR_OPS += ("Spills", "Pool", "OtherChip", "NoConfig", "BadShape")
_scratch = cache(tempfile.TemporaryDirectory)


@cache
def fixture_library(source, *flags):
    """Compiled once per process."""
    target = Path(tempfile.mkdtemp(dir=_scratch().name), "library.so")
    return build_library(FIXTURES / source, target, "-O0", *flags)


def write(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def copy_library(source, target, hide=(), soname=None):
    """A hidden symbol gets another first letter. A new soname has the length of the old one."""
    content = source.read_bytes()
    renamed = {name: "_" + name[1:] for name in hide} | ({source.name: soname} if soname else {})
    for old, new in renamed.items():
        assert len(old) == len(new)
        assert f"{old}\0".encode() in content, old
        content = content.replace(f"{old}\0".encode(), f"{new}\0".encode())
    return write(target, content)


def phase_ones(ops):
    return [f"aclnn{op}GetWorkspaceSize" for op in ops]


def _toolkit(root, version, hide=()):
    """What every release has. Returns the library folder."""
    libraries, host = root / ARCH / "lib64", host_root() / "lib64"
    copy_library(host / "libascendcl.so", libraries / "libascendcl.so", hide)
    for name in ("libnnopbase.so", "libhccl.so"):
        copy_library(host / name, libraries / name)
    shutil.copytree(host_root() / "include", root / ARCH / "include")
    write(root / ARCH / "ascend_toolkit_install.info", f"innerversion=V100\nversion={version}\n")
    (root / "opp").mkdir()
    for name in ("lib64", "include"):
        (root / name).symlink_to(f"{ARCH}/{name}")
    return libraries


def cann_8_1(root):
    """libopapi.so and the op headers lie under opp/, and only libruntime.so knows the sync address."""
    libraries = _toolkit(
        root, "8.1.RC1", hide=["aclrtGetHardwareSyncAddr", "aclrtValueWait", "aclrtValueWrite"]
    )
    operators = root / BUILT_IN / "lib/linux" / platform.machine() / "libopapi.so"
    (libraries / "libopapi.so").symlink_to(copy_library(host_root() / "lib64/libopapi.so", operators))
    shutil.move(root / ARCH / "include/aclnnop", root / BUILT_IN / "include/aclnnop")
    copy_library(fixture_library("legacy.cpp"), libraries / "libruntime.so")
    return root


def cann_9(root, both_families=False):
    """libacl_rt.so, and the ops split over two libraries. CANN 8.5 keeps libopapi.so beside them."""
    libraries = _toolkit(root, "8.5.0" if both_families else "9.0.0")
    copy_library(fixture_library("runtime.cpp"), libraries / "libacl_rt.so")
    operators = host_root() / "lib64/libopapi.so"
    copy_library(operators, libraries / "libopapi_math.so", phase_ones(NN_OPS), soname="lib_math.so")
    copy_library(operators, libraries / "libopapi_nn.so", phase_ones(MATH_OPS), soname="lib___nn.so")
    if both_families:
        copy_library(operators, libraries / "libopapi.so")
    return root


def vendor(folder, factor=2, hide=(), links=()):
    library = fixture_library("vendor.cpp", f"-DFACTOR={factor}", "-Wl,--no-as-needed", "-lnnopbase", *links)
    copy_library(library, folder / "op_api/lib/libcust_opapi.so", phase_ones(hide))
    parameters = "const aclTensor* x, aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor"
    declared = phase_ones(op for op in VENDOR_OPS if op not in hide)
    write(
        folder / "op_api/include/ops.h", "".join(f"aclnnStatus {name}({parameters});\n" for name in declared)
    )
    return folder


@contextmanager
def working_in(folder, **environment):
    """For a fixture that outlives one test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, value in environment.items():
            patch.setenv(name, os.fspath(value))
        yield


def run_in(folder, *overrides, **environment):
    with working_in(folder, **environment):
        return runner.run(*overrides, quiet=True)
