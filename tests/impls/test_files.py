"""An impl's headers and libraries: how they are found, held against each other, and fingerprinted."""

import shutil
import subprocess

import pytest

import runner
from tests.conftest import build_library

SCALE = """
#include <cstdint>
struct Tiling { int32_t n; float factor; };
extern "C" void scale(float* x, float* y, Tiling t) { for (int i = 0; i < t.n; ++i) y[i] = t.factor * x[i]; }
extern "C" void by(float* x, float* y, int32_t n, double a) { for (int i = 0; i < n; ++i) y[i] = a * x[i]; }
"""
BY = "void by(float* x, float* y, int32_t n, double a)"
OP = """
name: t
params: {n: 100}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
golden: g.py:g
impls:
"""
SCALED = "call: scale, args: [x, y, {n: n, factor: 2}]"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    sources = {
        "scale": SCALE,
        "copy": 'extern "C" void copy(float* x, float* y, int n) { while (n--) y[n] = x[n]; }',
        "broken": 'int absent(int); extern "C" void f(float* y, int n) { if (n == 7) absent(n); }',
        "weak": '__attribute__((weak)) int absent(int); extern "C" int aclnnLater();\n'
        'extern "C" void f(float* x, float* y, int n) {\n'
        "  if (n == 7) aclnnLater(), absent(n);\n  while (n--) y[n] = 2 * x[n]; }",
    }
    for name, text in sources.items():
        (folder / f"{name}.cpp").write_text(text)
        build_library(folder / f"{name}.cpp", folder / f"lib{name}.so", "-O0")
    (folder / "outer.c").write_text("void f(float*, int); void g(float* y, int n) { f(y, n); }")
    link = ["-L.", "-lbroken", "-Wl,-rpath,$ORIGIN"]
    subprocess.run(["cc", "-shared", "-fPIC", "outer.c", "-o", "libouter.so", *link], cwd=folder, check=True)
    (folder / "far").mkdir()
    link[-1] += "/.."
    subprocess.run(
        ["cc", "-shared", "-fPIC", "outer.c", "-o", "far/libfar.so", *link], cwd=folder, check=True
    )
    return folder


@pytest.fixture
def write(project, libraries):
    shutil.copytree(libraries, project.path, dirs_exist_ok=True)
    project.write("g.py", "def g(x): return 2 * x")
    project.write("inc/tiling.h", "struct Tiling { int32_t n; float factor; };")
    project.write("scale.h", f"#include <tiling.h>\nvoid scale(float* x, float* y, Tiling t);\n{BY};")
    return lambda **impls: project.write(
        "conf/op/t.yaml", OP + "".join(f"  {name}: {{{text}}}\n" for name, text in impls.items())
    )


def test_headers_and_libraries_are_found_as_named(write, sweep):
    scratch = "tensors: {t: {shape: [n]}}"
    by = f'call: "{BY}", args: [x, t, n, 2]'
    write(
        included=f"library: libscale.so, header: scale.h, include: inc, {SCALED}",
        listed=f"library: libscale.so, header: [inc/tiling.h, scale.h], {SCALED}",
        in_types=f"library: libscale.so, types: '#include \"scale.h\"', include: [inc], {SCALED}",
        header_has_the_width="library: libscale.so, header: scale.h, args: [x, y, n, 2], "
        'call: "void by(void*, void*, int64_t, double)"',
        with_aclnn=f"library: libscale.so, {scratch}, "
        f"steps: [{{{by}}}, {{call: aclnnAdds, args: [t, 0, 1, y]}}]",
        own_libraries=f"{scratch}, steps: [{{{by}, library: libscale.so}}, "
        '{library: libcopy.so, call: "void copy(float*, float*, int)", args: [t, y, n]}]',
        weak_and_vendor_symbols='library: libweak.so, call: "void f(float* x, float* y, int n)"',
    )
    rows = sweep("op=t", "timing.timer=none").set_index("impl")
    assert len(rows) == 7
    assert dict(rows.message[rows.status != "pass"]) == {}


def test_an_undefined_symbol_is_an_error_whether_or_not_the_case_reaches_it(write, sweep):
    write(
        own='library: libbroken.so, call: "void f(float* y, int n)"',
        linked='library: libouter.so, call: "void g(float* y, int n)"',
        linked_from_afar='library: far/libfar.so, call: "void g(float* y, int n)"',
    )
    rows = sweep("op=t", "timing.timer=none", "grid.n=[7,100]")
    assert list(rows.status) == ["error"] * 6
    assert rows.message.str.contains("libbroken.so has the undefined symbol absent(int)", regex=False).all()


@pytest.mark.parametrize(
    ("impl", "words"),
    [
        ('header: scale.h, call: "void by(float*, float*, int, float)"', "parameter 4 is double, not float"),
        ('header: scale.h, call: "void by(float*, float*, int)"', "it takes 4 parameters, not 3"),
        ('header: scale.h, call: "int by(float*, float*, int, double)"', "it returns void, not int"),
        ('header: scale.h, symbol: by, call: "void f(float*, float*, double, double)"', "parameter 3 is"),
        (f"header: scale.h, {SCALED}", "'Tiling' is not known"),
        (f"header: scale.h, include: absent, {SCALED}", "there is no folder 'absent'"),
        (f"types: '#include \"absent.h\"', {SCALED}", "absent.h"),
    ],
)
def test_what_disagrees_or_is_missing_is_named(write, cli, impl, words):
    write(wrong=f"library: libscale.so, {impl}")
    ended = cli("op=t", "timing.timer=none")
    assert ended.code == 2
    assert "t.yaml:8: op.impls.wrong." in ended.err
    assert words in " ".join(ended.err.split())


def test_resume_runs_again_after_an_included_header_changed(write, project, sweep):
    write(included=f"library: libscale.so, header: scale.h, include: inc, {SCALED}")
    assert list(sweep("op=t", "timing.timer=none").status) == ["pass"]
    project.write("inc/tiling.h", "struct Tiling { int32_t n; int32_t factor; };")
    assert list(runner.run("resume=outputs/latest", quiet=True).status) == ["fail"]
