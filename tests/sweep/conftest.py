import pytest

from runner.backends.acl.host import host_root
from tests.conftest import build_library
from tests.sweep.lab import KERNELS, Lab


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    first, *others = (KERNELS / f"{name}.cpp" for name in ("twice", "faults", "logged", "memory", "others"))
    links = ("-lnnopbase", "-lhccl", "-lascendcl", f"-Wl,-rpath,{host_root() / 'lib64'}")
    build_library(first, folder / "libtest_kernels.so", *others, *links)
    build_library(KERNELS / "dies_on_load.cpp", folder / "libdies_on_load.so")
    return folder


@pytest.fixture
def lab(libraries, tmp_path):
    return Lab(libraries, tmp_path)


@pytest.fixture(scope="module")
def shared_lab(libraries, tmp_path_factory):
    """For a sweep whose rows several tests read."""
    return Lab(libraries, tmp_path_factory.mktemp("project"))
