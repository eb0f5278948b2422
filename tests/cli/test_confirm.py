"""`compare --confirm` and paired speedups. The kernels sleep, so no busy machine hides the difference."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

import runner
from tests.conftest import CHECKOUT, run_runner
from tests.results.rows import make_row, store_sweep

OP = """
params: {n: 8}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
golden: golden.py:copy
impls:
  custom: %s
"""
KERNEL = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
extern "C" int pause_us();
extern "C" void nap(%s) {
  if (getenv("NAP_CRASHES")) abort();
  if (FILE* log = getenv("NAP_LOG") ? fopen(getenv("NAP_LOG"), "a") : nullptr)
    fprintf(log, "%%d\\n", %s), fclose(log);
  memcpy(y, x, n * sizeof *x);
  usleep(%s);
}
"""
PARAMETERS = "const float* x, float* y, long n"
LIBRARY = f"{{library: libnap.so, call: 'void nap({PARAMETERS})'}}"
QUICK = ("op=nap", "timing.cache=hot", "timing.warmup=1", "timing.repeat=3", "timing.timer=wall")
SHORT, LONG = 100, 20_000


def compile_library(source, target, *flags):
    subprocess.run(
        [os.environ.get("CXX", "c++"), "-shared", "-fPIC", source, "-o", target, *flags], check=True
    )


@pytest.fixture
def nap(project, sweep):
    def run(pause, impl=LIBRARY, *words, parameters=PARAMETERS, flags=()):
        project.write("golden.py", "def copy(x):\n    return x\n")
        project.write("conf/op/nap.yaml", OP % impl)
        project.write("nap.cpp", KERNEL % (parameters, pause, pause))
        if "library" in impl:
            compile_library("nap.cpp", "libnap.so", *flags)
        frame = sweep(*QUICK, *words)
        assert frame.passed.all(), frame.message[0]
        return Path(frame.attrs["folder"])

    return run


def test_both_builds_run_again_in_balanced_turns(nap, cli, project, monkeypatch):
    a, b = nap(SHORT), nap(LONG)
    Path("libnap.so").unlink()
    monkeypatch.setenv("NAP_LOG", str(project.path / "log"))
    ended = cli("compare", "--confirm")
    assert ended.code == 1 and "Times, taken in turns (1)" in ended.out and "1 slowdown" in ended.out
    order = "".join("AB"[int(line) == LONG] for line in Path("log").read_text().split())
    assert order.count("ABBBBA") >= 8  # a turn of B has two launches, and two turns lie together
    ended = cli("compare", b, a, "--confirm")
    assert ended.code == 0 and "1 faster" in ended.out


def test_stored_times_count_for_nothing(nap, cli, project, monkeypatch):
    pause = 'atoi(getenv("PAUSE"))'
    for value in (SHORT, LONG):
        monkeypatch.setenv("PAUSE", str(value))
        nap(pause)
    ended = cli("compare", "--confirm", "--threshold", "1")
    assert ended.code == 0 and "0 slowdowns" in ended.out
    assert len(list(project.path.glob("outputs/builds/*"))) == 3  # the library, the golden, and their list


def test_a_source_is_called_as_it_was_declared_then(nap, cli, project, tmp_path_factory, monkeypatch):
    impl = "{source: nap.cpp, call: nap}"
    nap(SHORT, impl, "timing.timer=none")
    nap(LONG, impl, "timing.timer=none", parameters="long n, float* y, const float* x")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.move("outputs", elsewhere)
    monkeypatch.chdir(elsewhere)
    shutil.rmtree(project.path)
    shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"]) / "ascend-op-runner/builds")
    ended = cli("compare", "--confirm")
    assert ended.code == 1 and "1 slowdown" in ended.out, ended.out


def test_a_setup_function_is_part_of_the_build(nap, cli, project):
    parameters = f"{PARAMETERS}, int pause"
    impl = f"{{library: libnap.so, call: 'void nap({parameters})', setup: 'tiling:setup'}}"
    for pause in (SHORT, LONG):
        project.write("tiling.py", f"def setup():\n    return {{'pause': {pause}}}\n")
        nap("pause", impl, parameters=parameters)
    assert "1 slowdown" in cli("compare", "--confirm").out


@pytest.mark.parametrize(("tags", "said"), [("enable", "1 slowdown"), ("disable", "cannot be loaded")])
def test_a_linked_library_is_part_of_the_build(nap, cli, project, tags, said):
    for pause in (SHORT, LONG):
        project.write("lib/pause.cpp", f'extern "C" int pause_us() {{ return {pause}; }}')
        compile_library("lib/pause.cpp", "lib/libpause.so")
        nap("pause_us()", flags=["-Llib", "-lpause", f"-Wl,--{tags}-new-dtags,-rpath,{project.path}/lib"])
    assert said in " ".join(cli("compare", "--confirm").out.split())


def test_what_cannot_run_again_is_said_and_is_no_pass(nap, cli, project, monkeypatch):
    def reason(*sweeps):
        ended = cli("compare", *sweeps, "--confirm")
        assert ended.code == 2 and "No verdict: 1 case could not be timed again" in ended.out
        return " ".join(ended.out.split())

    a, _ = nap(SHORT), nap(LONG)
    with monkeypatch.context() as patch:
        patch.setenv("NAP_CRASHES", "1")
        assert "SIGABRT" in reason()
    assert "Name its sweep folder" in reason(shutil.copy(a / "results.parquet", "a.parquet"))
    Path("outputs/builds", runner.load(a).library_sha256[0]).unlink()
    assert "The build of A is gone" in (text := reason()) and "libnap.so has changed" in text
    shutil.rmtree("outputs/builds")
    assert "The build of A is gone" in reason()


def test_a_speedup_is_timed_in_turns_until_its_baseline_is_replaced(nap, sweep, project):
    other = "\n  slow: {library: libslow.so, call: 'void nap(const float* x, float* y, long n)'}"

    def build_baseline(pause):
        compile_library(project.write("slow.cpp", KERNEL % (PARAMETERS, pause, pause)), "libslow.so")

    build_baseline(LONG)
    words = ("baseline=slow", "timing.max_time_s=0.1")
    folder = nap(SHORT, LIBRARY + other, *words)
    custom, slow = runner.load(folder).itertuples()
    assert 1 < custom.speedup_low <= custom.speedup <= custom.speedup_high and slow.speedup == 1
    nap(SHORT + 1, LIBRARY + other, *words, f"resume={folder}")
    again, unchanged = runner.load(folder).itertuples()
    assert again.speedup_low > 1 and again.speedup != custom.speedup and unchanged.time_us == slow.time_us
    build_baseline(SHORT)
    frame = sweep(f"resume={folder}")
    assert frame.speedup_low.isna().all() and frame.speedup[0] == frame.time_us[1] / frame.time_us[0]


def test_changed_counts_of_the_model_are_listed(cli, project):
    for read_bytes in (4096, 8192):
        rows = [make_row(model="Ascend910B3", gm_read_bytes=read_bytes, gm_write_bytes=4096)]
        store_sweep(project.path / "outputs", rows)
    ended = cli("compare")
    assert ["fp32", "gm_read_bytes", "4,096", "8,192"] in map(str.split, ended.out.splitlines())
    assert ended.code == 0 and "gm_write_bytes" not in ended.out


def test_a_package_that_was_installed_anew_is_not_timed_against_itself(project):
    packages = sysconfig.get_path("purelib", "posix_user", {"userbase": project.path / "user"})
    env = {"PYTHONUSERBASE": str(project.path / "user"), "PYTHONPATH": f"{CHECKOUT}:{packages}"}
    project.write("golden.py", "def copy(x):\n    return x\n")
    project.write("mine.py", "import extension\ndef copy(x):\n    return x * extension.ONE\n")
    project.write("conf/op/nap.yaml", OP % "{python: 'mine.py:copy', arrays: numpy}")
    for text in ("ONE = 1", "ONE = 1.0"):
        project.write(f"{packages}/extension.py", text)
        assert run_runner("op=nap", "timing.timer=none", env=env).code == 0
    ended = run_runner("compare", "--confirm", env=env)
    assert ended.code == 2 and "packages are not kept" in " ".join(ended.out.split())


def test_the_longest_unused_builds_go_beyond_the_limit(nap, project):
    def kept():
        return {each.name for each in project.path.glob("outputs/builds/*")}

    nap(1)
    first = kept()
    project.write("outputs/builds/notes.txt", "mine")
    nap(2, LIBRARY, "kept_builds_mib=0")
    assert len(kept()) == 4 and len(kept() & first) == 1 and "notes.txt" in kept()  # the golden is shared


def test_a_path_may_hold_an_apostrophe(nap, cli):
    a, b = (nap(pause, LIBRARY, "output_dir=Ann's runs") for pause in (SHORT, LONG))
    assert "1 slowdown" in cli("compare", a, b, "--confirm").out


def test_a_file_that_a_python_impl_reads_is_part_of_the_build(project, sweep, cli):
    project.write("golden.py", "def copy(x):\n    return x\n")
    project.write(
        "mine.py",
        "import pathlib, time\n"
        "def nap(x, folder):\n"
        "    time.sleep(int((folder / 'pause.json').read_text()) / 1e6)\n"
        "    return x + 0\n"
        "def beside(x): return nap(x, pathlib.Path(__file__).parent)\n"
        "def here(x): return nap(x, pathlib.Path())\n",
    )
    impls = "{python: 'mine.py:beside', arrays: numpy}\n  here: {python: 'mine.py:here', arrays: numpy}"
    project.write("conf/op/nap.yaml", OP % impls)
    for pause in (SHORT, LONG):
        project.write("pause.json", str(pause))
        assert sweep("op=nap", "timing.timer=none", "timing.cache=hot", "isolate=true").passed.all()
    said = " ".join(cli("compare", "--confirm").out.split())
    assert "1 slower, 1 not timed again" in said and "pause.json from there, and that has changed" in said
