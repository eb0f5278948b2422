import subprocess

import pytest

from runner.build import ascendc
from runner.bundle import native_dir


def run_as_a_build_does(command):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    return subprocess.CompletedProcess(command, done.returncode, "", done.stdout)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compile_text(tmp_path):
    def compile_one(text, name="kernel.asc", compiler="c++", flags=()):
        source = tmp_path / name
        source.write_text(text)
        flags = [*ascendc.include_flags(native_dir()), *flags]
        return ascendc.compile_object(
            [compiler], source.relative_to(tmp_path), source.with_suffix(".o"), flags, run=run_as_a_build_does
        )

    return compile_one


@pytest.fixture
def link(tmp_path):
    def link_all(compiler="c++"):
        program = tmp_path / "program"
        objects = sorted(tmp_path.glob("*.o"))
        subprocess.run([compiler, *objects, "-o", program, *ascendc.link_flags(native_dir())], check=True)
        return program

    return link_all
