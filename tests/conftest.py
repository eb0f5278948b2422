import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import runner
from runner.backends.acl.host import host_root
from runner.cli.main import main

CHECKOUT = Path(__file__).parents[1]


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail, rather than skip, without a GPU")


@pytest.fixture(scope="session", autouse=True)
def _own_machine(tmp_path_factory):
    """Keeps the tests on hostacl, and apart from the user's locks and caches, even on an Ascend server."""
    folder = tmp_path_factory.mktemp("machine")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("ASCEND_", "HOSTACL_", "HCCL_"))]:
            patch.delenv(name)
        patch.setenv("RUNNER_LOCK_DIR", str(folder / "locks"))
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.setenv("RUNNER_DEVICE_FILES", str(folder))
        patch.setenv("COLUMNS", "80")
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory. `project.write("conf/op/x.yaml", text)` adds a file."""
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@dataclass(frozen=True)
class Project:
    path: Path

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@dataclass(frozen=True)
class Ended:
    code: int
    out: str
    err: str


@pytest.fixture
def sweep(project):
    """`runner.run`, quietly, in the project's folder."""
    return lambda *overrides: runner.run(*overrides, quiet=True)


@pytest.fixture
def cli(project, capsys):
    """A command line, run in this process to save its start-up."""

    def run(*argv):
        capsys.readouterr()
        code = main([str(word) for word in argv])
        return Ended(code, *capsys.readouterr())

    return run


def start_runner(*argv, env=None, **options):
    """`python -m runner` as a process of its own."""
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT), **(env or {})}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([sys.executable, "-m", "runner", *map(str, argv)], env=environment, **options)


def run_runner(*argv, **options):
    process = start_runner(*argv, **options)
    out, err = process.communicate(timeout=300)
    return Ended(process.returncode, out, err)


def build_library(source, target, *flags):
    """Compiles C++ against the installed hostacl. Add flags such as -lnnopbase or -g."""
    root = host_root()
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-O1", "-shared", "-fPIC", "-Wall", "-Werror"]
    against = [f"-I{root / 'include'}", f"-L{root / 'lib64'}", "-lascendcl"]
    subprocess.run([*compiler, str(source), "-o", str(target), *against, *flags], check=True)
    return Path(target)
