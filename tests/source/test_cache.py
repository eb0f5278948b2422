"""The cache, through the `build` command."""

import os
import signal
import subprocess
import time
from contextlib import closing

import pytest

from runner.build.cache import BuildCache
from tests.conftest import start_runner

PROGRAM = '#include "value.h"\nint main(void) { return VALUE; }\n'


@pytest.fixture
def result(project, cli):
    """Builds main.c with these further words, and returns the program's exit code."""
    project.write("main.c", PROGRAM)

    def build_and_run(*words, source="main.c"):
        ended = cli("build", source, "-o", "bin/main", *words)
        assert ended.code == 0, ended.err
        return subprocess.run(["bin/main"], check=False).returncode

    return build_and_run


def entries(cache):
    return sorted(path.name for path in cache.iterdir() if path.is_dir())


def wait_for(path):
    deadline = time.monotonic() + 60
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("folder", ["include", "a b#c$d", "头文件"])
def test_a_header_counts_by_its_content(project, result, compiles, folder):
    header = project.write(f"{folder}/value.h", "#define VALUE 1\n")
    assert (result("-I", folder), result("-I", folder), compiles()) == (1, 1, 1)
    status = header.stat()
    header.write_text("#define VALUE 2\n")
    os.utime(header, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert result("-I", folder) == 2


def test_a_new_header_that_hides_the_old_one_counts(project, result, compiles):
    project.write("second/value.h", "#define VALUE 2\n")
    project.write("first/other.h", "")
    assert result("-Ifirst", "-Isecond") == 2
    project.write("first/unrelated.h", "")
    assert (result("-Ifirst", "-Isecond"), compiles()) == (2, 1)
    project.write("first/value.h", "#define VALUE 1\n")
    assert result("-Ifirst", "-Isecond") == 1
    project.write("value.h", "#define VALUE 3\n")
    assert result("-Ifirst", "-Isecond") == 3


def test_a_new_header_beside_another_or_behind_has_include_counts(project, result):
    project.write("lib/common/first.h", '#include "second.h"\n')
    project.write("second/second.h", "#define SECOND 1\n")
    choice = '#if __has_include("tuned.h")\n#define VALUE 3\n#else\n#define VALUE SECOND\n#endif\n'
    project.write("src/value.h", f'#include "../lib/common/first.h"\n{choice}')
    project.write("src/main.c", PROGRAM)
    assert result("-Isecond", source="src/main.c") == 1
    project.write("lib/common/second.h", "#define SECOND 2\n")
    assert result("-Isecond", source="src/main.c") == 2
    project.write("src/tuned.h", "")
    assert result("-Isecond", source="src/main.c") == 3


def test_an_archive_counts(project, result):
    project.write("value.h", "int value(void);\n#define VALUE value()\n")
    for value in (4, 5):
        project.write("v.c", f"int value(void) {{ return {value}; }}\n")
        subprocess.run("cc -c -fPIC v.c && ar rcs libv.a v.o", shell=True, check=True)
        assert result("--", "-L.", "-lv") == value


def test_an_edit_during_the_compile_is_not_missed(project, result, compiles):
    project.write("value.h", "#define VALUE 1\n")
    project.write("tools/hook", "rm tools/hook; sleep 0.02; echo '#define VALUE 2' > value.h")
    assert (result(), result()) == (2, 2)


def test_a_library_that_a_power_cut_emptied_is_built_again(project, result, cache):
    project.write("value.h", "#define VALUE 7\n")
    result()
    next(cache.glob("*/program")).write_bytes(b"")
    assert result() == 7


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_build_leaves_nothing_that_is_taken_for_a_result(project, result, compiles, cache, how):
    project.write("value.h", "#define VALUE 7\n")
    project.write("tools/hook", 'case "$*" in *" -c "*) ;; *) echo $$ > linked; exec sleep 60 ;; esac')
    process = start_runner("build", "main.c", "-o", "bin/main")
    wait_for(project.path / "linked")
    process.send_signal(how)
    compiler = int((project.path / "linked").read_text())
    process.communicate(timeout=30)
    if how == signal.SIGKILL:
        os.kill(compiler, signal.SIGKILL)
    else:
        assert process.returncode == 130
    (project.path / "tools/hook").unlink()
    assert (result(), compiles()) == (7, 2)
    assert len(entries(cache)) == 1


def test_several_processes_may_build_the_same_thing_at_once(project, result, cache):
    project.write("value.h", "#define VALUE 7\n")
    processes = [start_runner("build", "main.c", "-o", f"main{index}") for index in range(3)]
    assert [process.communicate()[1] for process in processes] == [""] * 3
    assert [subprocess.run([f"./main{index}"], check=False).returncode for index in range(3)] == [7] * 3
    assert len(entries(cache)) == 1


def test_the_size_limit_spares_what_is_in_use_and_what_is_not_ours(project, result, cache, monkeypatch):
    project.write("value.h", "")
    project.write("cache/notes/mine.txt", "mine")
    result("-DVALUE=1")
    used = entries(cache)[0]
    result("-DVALUE=2")
    monkeypatch.setenv("RUNNER_BUILD_CACHE_MIB", "0")
    with closing(BuildCache()) as another_sweep:
        assert another_sweep.find(used.partition("-")[0]) == cache / used
        result("-DVALUE=3")
        assert len(entries(cache)) == 3 and {used, "notes"} < set(entries(cache))
    result("-DVALUE=4")
    assert len(entries(cache)) == 2 and used not in entries(cache)


def test_the_longest_unused_goes_first(project, result, compiles, monkeypatch):
    monkeypatch.setenv("RUNNER_BUILD_CACHE_MIB", "1")
    project.write("value.h", "char filler[400000] = {1};\n")
    for value in (1, 2, 1, 3):
        result(f"-DVALUE={value}")
    assert (compiles(), result("-DVALUE=1"), compiles(), result("-DVALUE=2"), compiles()) == (3, 1, 0, 2, 1)


def test_a_cache_that_cannot_be_made_is_named(project, cli, monkeypatch):
    monkeypatch.setenv("RUNNER_BUILD_CACHE", str(project.write("file", "") / "below"))
    ended = cli("build", project.write("main.c", PROGRAM), "-o", "main")
    assert (ended.code, "RUNNER_BUILD_CACHE names another" in ended.err) == (1, True)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["absent.c", "-o", "main"], "There is no file 'absent.c'"),
        (["main.c", "-o", "main.c"], "is a source file"),
        (["main.c", "-o", "other.cpp"], "is a source file"),
        (["main.c", "-o", "main", "-Inowhere"], "no such folder"),
        (["main.c", "-o", "main", "backend=hots"], "Did you mean 'host'?"),
        (["main.c", "-o", "main", "bakend=host"], "Did you mean 'backend'?"),
        (["backend=host", "-o", "main"], "needs a source file"),
    ],
)
def test_a_wrong_command_line_writes_nothing(project, cli, words, expected):
    project.write("main.c", PROGRAM)
    ended = cli("build", *words)
    assert (ended.code, expected in ended.err) == (2, True)
    assert [(path.name, path.read_text()) for path in project.path.iterdir()] == [("main.c", PROGRAM)]


def test_a_failed_build_keeps_the_old_program_and_names_the_users_line(project, cli):
    project.write(
        "main.cpp", "#include <algorithm>\nstruct A {} a[2];\nint main() { std::sort(a, a + 2); }\n"
    )
    project.write("main", "old")
    ended = cli("build", "main.cpp", "-o", "main")
    assert (ended.code, (project.path / "main").read_text()) == (1, "old")
    assert f"It was reached from {project.path}/main.cpp:3." in ended.err
    assert len(ended.err.splitlines()) < 10
