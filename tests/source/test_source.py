"""`source`, `defines`, `include`, `flags` and `build`, with C kernels, which compile quickly."""

import platform
import subprocess

import pytest

from runner.backends import library
from runner.errors import BackendError, ConfigError

KERNEL = """\
#include <stdint.h>
#ifndef FACTOR
#define FACTOR 2
#endif
void k(void* stream, const float* x, float* y, int64_t n) {
  for (int64_t i = 0; i < n; ++i) y[i] = FACTOR * x[i];
}
"""
C = {"source": "k.c", "call": "k"}


def test_an_edit_is_compiled_and_nothing_else_is(project, op, run, compiles):
    op(custom=C)
    project.write("k.c", KERNEL)
    assert (list(run("grid.n=[1,2,3]").status), compiles()) == (["pass"] * 3, 1)
    project.write("k.c", KERNEL)
    assert (run().status[0], compiles()) == ("pass", 0)
    project.write("k.c", KERNEL.replace("FACTOR 2", "FACTOR 3"))
    assert (run().reason[0], compiles()) == ("mismatch", 1)
    project.write("k.c", KERNEL)
    assert (run().status[0], compiles()) == ("pass", 0)


def test_resume_runs_again_what_an_edited_header_changes(project, op, run, sweep):
    op(custom={**C, "include": ["common headers"]})
    project.write("k.c", '#include "factor.h"\n' + KERNEL)
    project.write("common headers/factor.h", "#define FACTOR 2\n")
    assert run().status[0] == "pass"
    project.write("common headers/factor.h", "#define FACTOR 3\n")
    assert sweep("resume=outputs/latest").status[0] == "fail"


def test_each_variant_is_built_once_and_a_failure_costs_only_its_cases(project, op, run, compiles):
    op(custom={**C, "params": {"factor": 2}, "defines": {"FACTOR": "factor"}, "requires": ["factor < 5"]})
    project.write("k.c", "#if FACTOR == 4\nint broken = undeclared;\nint worse = too;\n#endif\n" + KERNEL)
    rows = run("grid.factor=[2,3,4,5]", "grid.n=[1,2]")
    assert rows.groupby("param_factor").status.unique().map(list).tolist() == [
        ["pass"],
        ["fail"],
        ["error"],
        ["skipped"],
    ]
    assert compiles() == 3
    broken = rows[rows.status == "error"].iloc[0]
    assert broken.stage == "build"
    assert broken.message.startswith(f"{project.path}/k.c:2:")
    assert "undeclared" in broken.message and "worse" not in broken.message
    assert "worse" in (project.path / broken.message.rpartition(": ")[2]).read_text()


def test_variants_in_one_process_keep_their_own_constants(project, op, run):
    project.write(
        "scale.cpp",
        "struct Scale { static inline float by = BY; };\n"
        'extern "C" void scale(const float* x, float* y, int n) { while (n--) y[n] = Scale::by * x[n]; }\n',
    )
    op(custom={"params": {"by": 2}, "source": "scale.cpp", "call": "scale", "defines": {"BY": "by"}})
    assert list(run("grid.by=[2,3]", "isolate=false").status) == ["pass", "fail"]


def test_a_library_that_its_command_rebuilt_is_not_judged_by_the_old_one(project, op, run, monkeypatch):
    monkeypatch.setattr(library, "_loaded", dict(library._loaded))
    head = "void scale(const float* x, float* y, int n)"
    op(custom={"build": "cc -shared -fPIC s.c -o libs.so", "library": "./libs.so", "call": head})
    project.write("s.c", head + "{ while (n--) y[n] = 2 * x[n]; }")
    assert run("isolate=false").status[0] == "pass"
    project.write("s.c", head + "{ while (n--) y[n] = 3 * x[n]; }")
    with pytest.raises(BackendError, match="has changed since this process loaded it"):
        run("isolate=false")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Arm gives 0")
def test_an_integer_division_by_zero_is_named(project, op, run):
    project.write("d.c", "void d(const float* x, float* y, int n) { *y = 7 / (n - 1000); }")
    op(custom={"source": "d.c", "call": "d"})
    assert "an integer division by zero" in run().message[0]


def test_a_slow_build_is_outside_the_timeout(project, op, run, compiles):
    op(custom=C)
    project.write("k.c", KERNEL)
    project.write("tools/hook", "sleep 1")
    assert run("timeout_s=1.5").status[0] == "pass"


def test_a_dtype_becomes_its_c_type_and_the_prototype_follows(project, op, run):
    op(dtypes=["fp32", "fp64", "int16"], custom={**C, "defines": {"T": "dtype", "FLAG": None, "ON": True}})
    project.write("k.c", "#if !FLAG || ON != 1\n#error\n#endif\n" + KERNEL.replace("float", "T"))
    assert list(run().status) == ["pass"] * 3


def test_c_and_cpp_sources_link_with_flags_by_backend(project, op, run):
    flags = {"host": ["-DFACTOR={factor}", "-lm"], "cuda": ["--no-such-flag"]}
    op(custom={"params": {"factor": 2}, "source": ["main.cpp", "k.c"], "flags": flags, "call": "launch"})
    project.write("k.c", KERNEL.replace("#define FACTOR 2", "#error"))
    project.write(
        "main.cpp",
        '#include <cstdint>\nextern "C" void k(void*, const float*, float*, int64_t);\n'
        "void launch(const float* x, float* y, int64_t n) { k(nullptr, x, y, n); }\n",
    )
    assert run().status[0] == "pass"


def test_a_missing_function_fails_the_build(project, op, run):
    op(custom=C)
    project.write("k.c", "float absent(void);\n#define FACTOR absent()\n" + KERNEL)
    row = run().iloc[0]
    assert (row.status, row.stage) == ("error", "build")
    assert "absent" in row.message


def test_a_missing_compiler_costs_only_the_impl_that_needs_it(project, sweep, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    rows = sweep("op=vec_add", "dtypes=[fp32]", "timing.timer=none", "op.impls.custom.defines={X: 1}")
    assert dict(zip(rows.impl, rows.status, strict=True)) == {
        "custom": "error",
        "cpu": "pass",
        "aclnn": "pass",
    }
    assert "CXX=no-such-compiler names no program" in rows.message[0]


def test_a_backend_without_a_source_is_skipped(project, op, run):
    op(custom={**C, "source": {"cuda": "k.cu"}})
    row = run().iloc[0]
    assert (row.status, "source has no entry for backend host" in row.message) == ("skipped", True)


def test_a_library_of_the_users_wins_and_the_sweep_says_so(project, op, cli, run):
    op(custom={**C, "library": "libk.so"})
    project.write("k.c", KERNEL)
    assert "libk.so was not found, so `source` is used" in cli("op=k", "timing.timer=none").out
    subprocess.run(["cc", "-shared", "-fPIC", "-DFACTOR=3", "k.c", "-o", "libk.so"], check=True)
    ended = cli("op=k", "timing.timer=none")
    assert (ended.code, "`source` was not built" in ended.out) == (1, True)
    assert run("op.impls.custom.library=libtypo.so").stage[0] == "library"


def test_a_build_command_is_split_before_it_is_filled_in(project, op, run):
    command = "cc -shared -fPIC -DFACTOR={factor} 'k.c' -o lib{factor}.so"
    op(
        custom={
            "params": {"factor": "2"},
            "build": command,
            "library": "lib{factor}.so",
            "header": "k.c",
            "call": "k",
        }
    )
    project.write("k.c", KERNEL)
    rows = run("grid.factor=['2','(1 + 1)','3','; touch pwned']")
    assert list(rows.status) == ["pass", "pass", "fail", "error"]
    assert (rows.stage[3], "error" in rows.message[3]) == ("build", True)
    assert not (project.path / "pwned").exists()


def test_a_failed_command_does_not_fall_back_on_an_old_library(project, op, run):
    op(
        custom={
            "build": "cc -shared -fPIC k.c -o libk.so",
            "library": "libk.so",
            "header": "k.c",
            "call": "k",
        }
    )
    project.write("k.c", KERNEL)
    assert run().status[0] == "pass"
    project.write("k.c", KERNEL.replace("x[i]", "z[i]"))
    row = run().iloc[0]
    assert (row.status, row.stage, row.message[:6]) == ("error", "build", "k.c:6:")


@pytest.mark.parametrize(
    ("impl", "expected"),
    [
        ({**C, "source": "kk.c"}, "source: there is no file 'kk.c'"),
        ({**C, "source": [1]}, "source: 1 is not a path"),
        ({**C, "source": {"npu": "k.c"}}, "source.npu: is not a backend"),
        ({**C, "include": ["nowhere"]}, "include: there is no folder 'nowhere'"),
        ({**C, "defines": {"A B": 1}}, "cannot be the name of a macro"),
        ({**C, "defines": {"A": "tile"}}, "defines.A: 'tile' is not a known name"),
        ({**C, "flags": ["-D{tile}"]}, "flags: {tile} is not a known name"),
        ({**C, "flags": "'-O2"}, "flags: No closing quotation"),
        ({**C, "call": "kk"}, "'kk' is not declared"),
        ({**C, "blocks": 1}, "blocks: is for a bare `kernel`"),
        ({"source": "k.c", "kernel": "k"}, "blocks: is missing"),
        ({"kernel": "k", "blocks": 1}, "kernel: has no effect without `source`"),
        ({**C, "kernel": "k", "blocks": 1}, "Give exactly one"),
        ({"build": "make", "call": "k"}, "library: is missing"),
        ({"build": "make 'a", "library": "l.so", "call": "k"}, "build: No closing quotation"),
        ({"build": "make N={n}", "library": "l.so", "call": "k"}, "would both write l.so"),
    ],
)
def test_a_wrong_key_is_named_with_its_file(project, op, run, impl, expected):
    op(custom=impl)
    project.write("k.c", KERNEL)
    with pytest.raises(ConfigError, match=r"k\.yaml:\d+: op\.impls\.custom") as raised:
        run("grid.n=[1,2]")
    assert expected in str(raised.value)
