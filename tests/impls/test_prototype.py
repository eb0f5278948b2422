import subprocess
import sys

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from runner.errors import ConfigError
from runner.impls.headers import includes
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.includes import read_sources
from runner.impls.headers.prototype import Parameter, plain_prototype
from runner.impls.headers.search import find_header
from runner.impls.signature import launcher_type
from tests.impls.conftest import declare

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=50, phases=[Phase.generate])
TYPES = ["int", "unsigned int", "unsigned long long", "long", "float", "uint32_t", "aclrtStream", "Tiling"]
GAPS = st.sampled_from([" ", "\n\t", " /* a, b) */ ", " // int x, (\n", "\\\n "])


@st.composite
def parameters(draw):
    """The words of a parameter, and what they mean."""
    base, name = draw(st.sampled_from(TYPES)), draw(st.sampled_from([None, "x", "blockDim", "int_", "_t2"]))
    stars = draw(st.integers(0, 2))
    before = draw(st.sampled_from([[], ["const"], ["__gm__"], ["const", "volatile"]]))
    after = draw(st.sampled_from([[], ["const"], ["__restrict__"]])) if stars else []
    default = draw(st.sampled_from(["= 0", "= 1 << 3", "= f(1, 2)", "= ','", "= {}", "= a < b"]))
    spelled = f"ns::{base}" if base == "Tiling" and draw(st.booleans()) else base
    words = [*before, *spelled.split(), *"*" * stars, *after, name or "", default]
    return words, Parameter(base + "*" * stars, name)


@SEEDED
@given(
    st.lists(parameters(), max_size=5, unique_by=lambda drawn: drawn[1].name),
    st.sampled_from(
        ["", 'extern "C"', 'extern "C" {', '__attribute__((visibility("default")))', "[[nodiscard]]"]
    ),
    st.sampled_from(["", ";", " noexcept;", " { return g(1, 2); }", ' __attribute__((section("a")));']),
    GAPS,
)
def test_decoration_does_not_change_a_prototype(declared, prefix, suffix, gap):
    listed = f",{gap}".join(
        gap.join(words if index > 2 else words[:-1]) for index, (words, _) in enumerate(declared)
    )
    prototype = declare("", "struct Tiling { int n; };").pasted(
        f"{prefix}{gap}uint32_t{gap}run_do{gap}({listed}){suffix}"
    )
    assert (prototype.name, prototype.returns) == ("run_do", "uint32_t")
    assert prototype.parameters == tuple(meaning for _, meaning in declared)


@SEEDED
@given(st.lists(st.sampled_from([*"(){}[]<>,;*&=\"'#\n", *TYPES, "f", "struct", "typedef", "enum", "#if"])))
def test_any_text_gives_a_type_or_a_refusal(words):
    text = " ".join(words)
    for pasted in (text, f"void f({text})"):
        try:
            declarations = declare(text)
            assert launcher_type(declarations, declarations.pasted(pasted)).kind == "function"
        except ValueError as refusal:
            assert str(refusal)


def signature(header, name="f"):
    declarations = declare(header) if isinstance(header, str) else declare(*reversed(header))
    return launcher_type(declarations, declarations.function(name)).cname.replace(" ", "")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("#define DECLARE(T, N) int N(T* x);\nDECLARE(float, f)", "int(*)(float*)"),
        ("#define DECLARE(N) MY_API void N(float* x);\nDECLARE(f)", "void(*)(float*)"),
        ("#ifdef USE_NPU\n#ifdef FAST\nvoid f(int a);\n#endif\n#endif", "void(*)(int)"),
        ("#if CANN_VERSION > 800\nvoid f(int a);\n#endif", "void(*)(int)"),
        ("#ifndef API\n#define API __attribute__((cold))\n#endif\nAPI void f(int a);", "void(*)(int)"),
        ("EXTERN_C_BEGIN\nDllExport Status* g();\nvoid f(int a) NO_THROW;\nEXTERN_C_END", "void(*)(int)"),
        ("void f(int n, float x[n], float* restrict new, _Bool class);", "void(*)(int,float*,float*,_Bool)"),
        ("void f(int_fast32_t n, cudaStream_t s, half* x);", "void(*)(int_fast32_t,void*,half_bits*)"),
        ("void f(Unknown* x, a::b::Other& y, int mode = kDefault);", "void(*)(void*,void*,int)"),
        (
            "#include <torch/extension.h>\nTORCH_API at::Tensor g(const at::Tensor& x, c10::optional<int>);\n"
            "namespace ops { using at::Tensor; TORCH_API void f(void* stream, int64_t n); }",
            "void(*)(void*,int64_t)",
        ),
        (["void f(Size n);", "typedef long Size;"], "void(*)(long)"),
        (["typedef long Size;", '#include "absent.h"\nvoid f(Size n);'], "void(*)(long)"),
        (["#define SIZE long", "#define SIZE int\nvoid f(SIZE n);"], "void(*)(long)"),
        ("typedef struct Info Info; struct U { Info* info; }; void f(U* u);", "void(*)(U*)"),
        ("void f(void);", "void(*)()"),
        ("auto f(int a[4], const float& b) -> int32_t;", "int32_t(*)(int*,float*)"),
        ("MY_API int CALL f(GM_ADDR x, Unknown* y);", "int(*)(uint8_t*,void*)"),
        ('DEPRECATED("x") aclError f(void (*done)(int, int), unsigned);', "int(*)(void*,unsignedint)"),
        ("namespace a::b { using Size = std::int64_t; void f(Size n); }", "void(*)(int64_t)"),
        ("#define IN\n#define REAL double\nvoid f(IN REAL x);", "void(*)(double)"),
        ("#if 0\nvoid f(int);\n#else\nvoid f(long);\n#endif", "void(*)(long)"),
        ("#if defined(_WIN32) && defined(X)\nvoid f(int);\n#elif 1\nvoid f(long);\n#endif", "void(*)(long)"),
        ("#ifdef USE_NPU\nvoid f(int a);\n#endif\nvoid f(int b);", "void(*)(int)"),
        ('#ifdef X\nextern "C"\n#endif\nvoid f(int);', "void(*)(int)"),
        (["#define WIDE", "#ifdef WIDE\nvoid f(long);\n#else\nvoid f(int);\n#endif"], "void(*)(long)"),
        (["#undef WIDE", "#ifdef WIDE\nvoid f(long);\n#else\nvoid f(int);\n#endif"], "void(*)(int)"),
        ("inline char g() { return '}'; }\nclass K { void f(int); };\nvoid f(float);", "void(*)(float)"),
        (
            "enum class Mode : uint8_t { A }; enum Big { B = 1ULL << 40 }; void f(Mode, Big);",
            "void(*)(uint8_t,unsignedlong)",
        ),
    ],
)
def test_header_styles(header, expected):
    assert signature(header) == expected


def test_the_launch_macro_names_its_stub():
    assert (
        declare("", "struct Tiling { int n; };").pasted("uint32_t ACLRT_LAUNCH_KERNEL(add)(uint32_t n)").name
        == "aclrtlaunch_add"
    )


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("void f(int); void f(long);", "several ways"),
        ("#ifdef WIDE\nvoid f(long);\n#else\nvoid f(int);\n#endif", "an #if that tests WIDE"),
        ("void f(int a,\n#ifdef DUMP\n void* b,\n#endif\n int c);", "#if"),
        ("#ifndef T\n#define T float\n#endif\nvoid f(T x);", "depends on an #if"),
        ("void f(unsigned __int128);", "not known"),
        ("void f(long double x);", "not known"),
        ("void f(float _Complex);", "not known"),
        ("void f(int WIDE x);", "not understood"),
        ("void f(const std::vector<int>& dims);", "plain C function"),
        ("void f(int, ...);", "plain C function"),
        ("typedef uint16_t half; using T = half; void f(T x);", "'half' by value is refused"),
        ("union U { int a; float b; }; void f(U u);", "by pointer"),
        ("struct H { _Float16 a; }; void f(H h);", "by pointer"),
        ("__global__ __aicore__ void f(GM_ADDR x);", "is a kernel"),
        ('#include "sizes.h"\nvoid f(Size n);', "'Size' is not known.*not read: sizes.h"),
        ("typedef Absent Size; using Count = Size; void f(Count n);", "'Absent' is not known"),
        ("typedef decltype(absent()) Size; void f(Size n);", "not understood|cannot be told"),
        ("void f(c10::Half x);", "'c10::Half' is not known"),
        ("void f(WIDE int x);", "WIDE is not defined"),
        ("Status f(int x);", "'Status' is not known"),
        ("enum Mode : Absent { A }; void f(Mode m);", "cannot be told"),
        ("#if MODE == 2\ntypedef long S;\n#else\ntypedef int S;\n#endif\nvoid f(S n);", "tests MODE"),
        ("bool f(int);", "no status"),
    ],
)
def test_what_cannot_be_called_surely_is_refused(header, reason):
    with pytest.raises(ValueError, match=reason):
        signature(header)


@pytest.mark.parametrize(
    "text", ["template <class T> void f(T* x)", "void f(); void g();", "void WRAP(f)(int a)"]
)
def test_pasted_text_must_be_one_plain_function(text):
    with pytest.raises(ValueError, match=r"template|prototypes|not understood"):
        declare("", "struct Tiling { int n; };").pasted(text)


def test_includes_are_read_in_place_and_once(project):
    project.write("include/k/size.h", '#pragma once\n#include "k/k.h"\n#define SIZE long\n')
    project.write("include/k/old.h", "void f(int);")
    text = '#pragma once\n/*\n#include "old.h"\n*/\n#include "k/size.h" // sizes\n'
    text += '#include "absent.h"\nvoid f(SIZE n);'
    declarations = Declarations(read_sources([project.write("include/k/k.h", text)]))
    assert str(declarations.function("f")) == "void f(long n)"


def test_an_op_is_found_by_its_declaration_not_its_file_name(project):
    project.write("aclnnop/aclnn_mine.h", "// aclnnMineGetWorkspaceSize(x) has moved")
    real = project.write("aclnnop/aclnn_other.h", "int aclnnMineGetWorkspaceSize (int x);")
    assert find_header("aclnnMineGetWorkspaceSize", (project.path,)) == real


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_header_and_its_includes_read_as_windows_saved_them(project, encoding):
    """In GBK the comment ends in the byte of a backslash."""
    for name, text in {
        "size.h": "// 块數誠\ntypedef long Size;\n",
        "k.h": '#include "size.h"\nvoid f(Size n);',
    }.items():
        (project.path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert str(Declarations(read_sources([project.path / "k.h"])).function("f")) == "void f(long n)"


def test_headers_are_read_in_order_with_their_include_folders(project):
    project.write("inc/common.h", "struct T { int n; };")
    first = project.write("a.h", "#include <common.h>\nstruct U { T t; int m; };")
    second = project.write("b.h", '#include "a.h"\nvoid f(U u);')
    declarations = Declarations(read_sources([first, second], include=[project.path / "inc"]))
    assert declarations.ffi.sizeof(declarations.ctype(declarations.function("f").parameters[0].type)) == 8


def test_frameworks_and_the_farthest_includes_are_left_out(project, monkeypatch):
    monkeypatch.setattr(includes, "MAX_FILES", 4)
    project.write("inc/torch/extension.h", "typedef int Torch;")
    project.write("inc/near.h", "typedef long Near;")
    project.write("inc/first.h", "#include <far.h>")
    project.write("inc/far.h", "typedef int Far;")
    text = "".join(f"#include <{name}.h>\n" for name in ("torch/extension", "first", "near"))
    header = project.write("k.h", text + "void f(Near); void g(Far); void h(Torch);")
    declarations = Declarations(read_sources([header], include=[project.path / "inc"]))
    assert launcher_type(declarations, declarations.function("f")).cname == "void(*)(long)"
    for name in "gh":
        with pytest.raises(ValueError, match=r"not read: torch/extension\.h, far\.h"):
            launcher_type(declarations, declarations.function(name))


def test_an_overwritten_libclang_is_named(monkeypatch):
    monkeypatch.delattr("clang.cindex.Cursor.is_function_inlined")
    with pytest.raises(ConfigError, match="force-reinstall libclang-ng"):
        signature("void f(int);")


def test_constants():
    header = """
    #define TWICE (2 * ops::kRows)
    #define NAME "text"
    #define HALF 0.5
    #ifndef DEPTH
    #define DEPTH 2
    #endif
    namespace ops { constexpr uint32_t kRows = sizeof(long); enum class Mode : int8_t { kLow = -1 }; }
    enum { GOOD = 1, BAD = ABSENT };
    const uint64_t kAll = ~0ULL;
    """
    names = ["TWICE", "kRows", "kLow", "kAll", "ACL_FORMAT_ND", "NAME", "HALF", "DEPTH", "BAD", "absent"]
    constants = declare(header).constants
    assert [constants.get(name) for name in names] == [16, 8, -1, 2**64 - 1, 2, *[None] * 5]


@pytest.mark.parametrize(
    "text",
    [
        'extern "C" void f(uint32_t, void* stream, const GM_ADDR x, const half *h, float**, aclDataType t);',
        "aclnnStatus f(const aclTensor* self, size_t n, bool on, int integer, aclOpExecutor **executor)",
        "int f(int32_t*const_, double)",
    ],
)
def test_a_plain_prototype_reads_as_libclang_reads_it(text):
    assert plain_prototype(text) == declare(text + ";").function("f")


def test_a_plain_prototype_does_not_load_libclang():
    program = (
        "import sys, runner.worker.serve; from runner.impls.call_impl import *;"
        "d = declarations_of(read_sources());"
        "d.pasted('void f(float* x)'); d.constants.get('N'); d.function_names;"
        "sys.exit('clang' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
