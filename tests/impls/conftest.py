import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

import runner
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.includes import read_sources
from tests.conftest import build_library

FIXTURES = Path(__file__).with_name("fixtures")


def declare(header, types=""):
    """What a header of that text declares."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "k.h")
        path.write_text(header, encoding="utf-8")
        return Declarations(read_sources([path], types))


def struct_type(declarations, name):
    return declarations.ctype(declarations.type_named(name))


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A user's folder outside the checkout, with configs, a kernel library and a vendor package."""
    root = Path(shutil.copytree(FIXTURES, tmp_path_factory.mktemp("launch") / "user"))
    build_library(root / "affine.cpp", root / "libaffine.so", "-O0")
    package = root / "vendor/op_api"
    build_library(root / "aclnn_fixture.cpp", package / "lib/libcust_opapi.so", "-O0", "-lnnopbase")
    (package / "include").mkdir()
    shutil.copy(root / "aclnn_fixture.h", package / "include")
    np.save(root / "loaded.npy", np.array([3, 1, 4], np.int32))
    return root


@pytest.fixture(scope="session")
def run_there(folder):
    """A sweep in that folder, briefly timed unless the overrides say otherwise."""

    def run(*overrides, warmup=1, repeat=2, **environment):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            for name, value in environment.items():
                patch.setenv(name, str(value))
            timing = (f"timing.warmup={warmup}", f"timing.repeat={repeat}", "timing.cache=hot")
            return runner.run(*timing, *overrides, quiet=True)

    return run
