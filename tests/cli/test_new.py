import ast
from pathlib import Path

import pytest
import yaml

from runner.bundle import native_dir
from tests.conftest import CHECKOUT

LEFT = "???"


def files(project):
    return sorted(str(path.relative_to(project.path)) for path in project.path.rglob("*"))


@pytest.fixture
def draft(project, cli):
    """The op that `new` writes for a header."""

    def run(header, *flags):
        project.write("k.h", header)
        ended = cli("new", "mine", "--header", "k.h", "--library", "libk.so", *flags)
        assert ended.code == 0, ended.err
        ast.parse(Path("conf/golden/mine.py").read_text())
        op = yaml.safe_load(Path("conf/op/mine.yaml").read_text())
        return op, next(iter(op["impls"].values()))

    return run


def test_roles_and_dtypes_come_from_the_types(draft):
    op, impl = draft(
        "int plan(int64_t n);\nstatic inline void helper(void* stream) {}\n"
        "void go(uint32_t numBlocks, aclrtStream s, float* y, const float* in, const int* rowIds,\n"
        "        void* workspace, size_t workspaceSize, double lambda, aclDataType type);"
    )
    assert (op["dtypes"], op["params"], op["golden"]) == (["fp32"], {"lambda_": LEFT}, LEFT)
    assert op["inputs"] == {
        "in_": {"shape": LEFT},
        "row_ids": {"shape": LEFT, "dtype": "int32", "range": LEFT},
    }
    assert op["outputs"] == {"y": {"shape": LEFT}}
    assert (impl["call"], list(impl["params"]), list(impl["tensors"])) == (
        "go",
        ["num_blocks"],
        ["workspace"],
    )
    assert (
        " ".join(impl["args"]) == "num_blocks stream y in_ row_ids workspace nbytes(workspace) lambda_ dtype"
    )


def test_untyped_and_unnamed_parameters(draft):
    op, impl = draft("void go(uint32_t, void*, uint8_t*, GM_ADDR, int64_t);")
    assert (op["dtypes"], list(op["inputs"]), list(op["outputs"])) == (LEFT, ["arg3"], ["arg4"])
    assert impl["args"] == ["block_dim", "stream", "arg3", "arg4", "arg5"]


FAMILY = """
void post_fp32(const float* x, const float* h, float* out);
void post_bf16(const uint16_t* x, const float* h, uint16_t* out);
void other(float* x);
"""


def test_a_family_is_one_call(draft):
    op, impl = draft(FAMILY, "--function", "post")
    assert (op["dtypes"], impl["call"]) == (["fp32", "bf16"], "post_{dtype}")
    assert [tensor.get("dtype") for tensor in op["inputs"].values()] == [None, {"bf16": "fp32"}]


def test_a_family_with_other_spellings(draft):
    _, impl = draft("void f_half_do(void* x, void* y); void f_float_do(void* x, void* y);")
    assert impl["call"] == "f_{suffix}_do"
    assert impl["let"] == {"suffix": "{'fp16': 'half', 'fp32': 'float'}[dtype]"}


def test_struct_fields_become_parameters_and_tensors(draft):
    op, impl = draft(
        "struct Inner { int n; bool on; };\n"
        "struct Args { const float* x; float* y; Inner inner; int n, dims[4]; Args* next; };\n"
        "void go(const Args* args, OtherTiling* tiling);"
    )
    nested = {"n": "n", "on": "on_"}
    assert impl["args"] == [
        {"x": "x", "y": "y", "inner": nested, "n": "n_", "dims": "dims", "next": LEFT},
        LEFT,
    ]
    assert (list(op["params"]), list(op["outputs"])) == (["n", "on_", "n_", "dims"], ["y"])


def test_an_aclnn_op_with_optional_and_in_place_tensors(draft):
    op, impl = draft(
        "aclnnStatus aclnnMineGetWorkspaceSize(aclTensor* xRef, const aclTensorList* parts,\n"
        "  const aclTensor* biasOptional, const aclIntArray* dims, char* layout, const aclTensor* yOut,\n"
        "  uint64_t* workspaceSize, aclOpExecutor** executor);\n"
        "aclnnStatus aclnnMine(void* w, uint64_t size, aclOpExecutor* executor, aclrtStream stream);"
    )
    assert (impl["call"], impl["args"]) == ("aclnnMine", ["x_ref", "parts", None, "dims", "layout", "y_out"])
    assert op["inputs"]["parts"] == {"count": LEFT, "shape": LEFT}
    assert op["outputs"] == {"x_ref_out": {"of": "x_ref"}, "y_out": {"shape": LEFT}}


def test_integer_inputs_get_ranges_that_show_a_narrowing(draft):
    op, _ = draft(
        "void f_fp32(const float* x, const int8_t* q, float* y);\n"
        "void f_int32(const int* x, const int8_t* q, int* y);"
    )
    assert op["inputs"]["x"]["range"] == {"fp32": [-1, 1], "int32": [-(10**8), 10**8]}
    assert op["inputs"]["q"]["range"] == [-128, 127]
    assert "range" not in op["outputs"]["y"]


KERNEL = """
#include "kernel_operator.h"
#include <tiles.h>
bool Verify(const float* y) { return true; }
template <typename T, int32_t tile>
__global__ __vector__ void scale(__gm__ T* x, __gm__ DTYPE_Y* y, __gm__ int16_t* out, Count blockNum) {}
int main() {}
"""


@pytest.fixture
def from_source(project, cli):
    def run(text):
        project.write("k.asc", text)
        project.write("inc/tiles.h", "typedef COUNT Count;")
        ended = cli("new", "mine", "--source", "k.asc", "-I", "inc", "-DCOUNT=long", "-D", "DEPTH=2")
        assert ended.code == 0, ended.err
        op = yaml.safe_load(Path("conf/op/mine.yaml").read_text())
        return op, op["impls"]["custom"]

    return run


def test_a_bare_kernel_is_drafted_from_its_source(from_source):
    op, impl = from_source(KERNEL)
    assert (op["dtypes"], op["inputs"]["x"], op["params"]) == (
        ["fp32", "fp16"],
        {"shape": LEFT},
        {"block_num": LEFT},
    )
    assert op["inputs"]["y"] == {"shape": LEFT}
    assert impl == {
        "params": {"tile": LEFT},
        "source": "k.asc",
        "include": "inc",
        "defines": {"COUNT": "'long'", "DEPTH": 2, "DTYPE_Y": "dtype"},
        "kernel": "scale<{ctype}, {tile}>",
        "blocks": LEFT,
        "args": ["x", "y", "out", "block_num"],
    }


def test_a_source_with_a_launcher_is_called_through_it(from_source):
    _, impl = from_source(KERNEL + "void scale_do(uint32_t blockDim, void* stream, float* x, float* y) {}")
    assert (impl["call"], impl["params"], "kernel" in impl) == ("scale_do", {"block_dim": 8}, False)


def test_a_drafted_source_is_built_and_judged(project, cli):
    project.write(
        "k.c", "void twice(int n, const short* x, int* y) { while (n--) y[n] = (signed char)x[n] * K; }"
    )
    assert cli("new", "mine", "--source", "k.c", "-DK=2").code == 0
    op = Path("conf/op/mine.yaml")
    text = op.read_text().replace(f"golden: {LEFT}", "golden: golden/mine.py:golden")
    op.write_text(text.replace(f"shape: {LEFT}", "shape: [n]").replace(LEFT, "100"))
    project.write("conf/golden/mine.py", "def golden(x): return 2 * x")
    assert "mismatch" in cli("experiment=mine", "timing.timer=none").out
    project.write("k.c", Path("k.c").read_text().replace("(signed char)", ""))
    assert cli("experiment=mine", "timing.timer=none").code == 0


def test_running_says_what_is_left_until_nothing_is(project, cli):
    header = CHECKOUT / "native/kernels/include/mhc_post.h"
    library = native_dir() / "kernels/host/libmhc_post_kernel.so"
    project.write("my conf/keep", "")
    written = cli("-cd", "my conf", "new", "mine", "--header", header, "--library", library)
    assert "python -m runner -cd 'my conf' experiment=mine" in written.out
    run = ("-cd", "my conf", "experiment=mine", "timing.timer=none")
    op, golden = Path("my conf/op/mine.yaml"), Path("my conf/golden/mine.py")

    ended, lines = cli(*run), op.read_text().splitlines()
    marked = [number for number, line in enumerate(lines, start=1) if LEFT in line]
    assert ended.code == 2
    assert all(f"mine.yaml:{number}: op." in ended.err for number in marked)
    assert ended.err.count("mine.yaml:") == len(marked)
    assert "op.golden" in ended.err

    text = op.read_text().replace(f"golden: {LEFT}", "golden: golden/mine.py:golden")
    op.write_text(text.replace(f"shape: {LEFT}", "shape: [1]").replace(LEFT, "1"))
    ended = cli(*run)
    assert ended.code == 2
    assert "mine.py:6: the golden is not written" in ended.err

    x, h = yaml.safe_load(op.read_text())["inputs"]
    golden.write_text(golden.read_text().partition("raise")[0] + f"    return {x} * {h}\n")
    ended = cli(*run, "dtypes=[fp32]")
    assert ended.code == 0, ended.out + ended.err


def test_paths_stay_text(project, cli):
    header, library = "a: b #1 '\"[x] 核.h", "lib k*.so"
    project.write(header, "void f(float* y);")
    project.write(library, "")
    assert cli("new", "mine", "--header", header, "--library", library).code == 0
    impl = yaml.safe_load(Path("conf/op/mine.yaml").read_text(encoding="utf-8"))["impls"]["custom"]
    assert (impl["header"], impl["library"]) == (header, f"./{library}")


@pytest.mark.parametrize(
    ("header", "argv", "words"),
    [
        (FAMILY, ["mine"], "--function from: post_{dtype}, other"),
        (FAMILY, ["mine", "--function", "othr"], "Did you mean 'other'"),
        (FAMILY, ["../mine"], "cannot name an op"),
        (FAMILY, ["null"], "cannot name an op"),
        (FAMILY, ["mine", "--header", "absent.h"], "no file 'absent.h'"),
        (FAMILY, ["mine", "--library", "${oc.env:HOME}.so"], "a config cannot hold"),
        (FAMILY, ["mine", "--header", "", "--aclnn", "aclnnSoftmx"], "Did you mean 'aclnnSoftmax'"),
        (FAMILY, ["mine", "--header", ""], "Give --header and --library"),
        (FAMILY, ["mine", "--source", "absent.asc"], "no file 'absent.asc'"),
        (FAMILY, ["mine", "-I", "absent"], "no folder 'absent'"),
        (FAMILY, ["mine", "-DN=1"], "-D needs --source"),
        ("__global__ void f(float* y);", ["mine"], "with --source"),
        ("template <class T> void f(T* x);", ["mine"], "wrapper"),
        ("void f(int n);", ["mine"], "no tensor to write to"),
        ("void f(float* y); void f(double* y);", ["mine"], "several ways"),
        (
            "struct Info { std::vector<int> v; }; void f(float* y, const Info& i);",
            ["mine"],
            "'Info' cannot be told",
        ),
    ],
)
def test_a_refusal_writes_nothing(project, cli, header, argv, words):
    project.write("k.h", header)
    ended = cli("new", "--header", "k.h", "--library", "libk.so", *argv)
    assert (ended.code, files(project)) == (2, ["k.h"])
    assert words in ended.err


@pytest.mark.parametrize("obstacle", ["conf/golden/mine.py", "conf/golden"])
def test_it_writes_all_or_nothing_and_never_overwrites(project, cli, obstacle):
    kept = project.write(obstacle, "mine")
    before = files(project)
    ended = cli("new", "mine", "--aclnn", "aclnnSoftmax")
    assert (ended.code, files(project), kept.read_text()) == (2, before, "mine")
    assert obstacle in ended.err
