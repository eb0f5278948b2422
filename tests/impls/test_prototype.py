import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.impls.headers.declarations import Declarations
from runner.impls.headers.prototype import Parameter, parse_prototype
from runner.impls.headers.search import find_header, read_header
from runner.impls.signature import launcher_type

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TYPES = ["int", "unsigned", "unsigned long long", "long int", "float", "uint32_t", "aclrtStream", "Tiling"]
GAPS = st.sampled_from([" ", "\n\t", " /* a, b) */ ", " // int x, (\n", "\\\n "])


@st.composite
def parameters(draw):
    """The words of a parameter, and what they mean."""
    base, name = draw(st.sampled_from(TYPES)), draw(st.sampled_from([None, "x", "blockDim", "int_", "_t2"]))
    stars = draw(st.integers(0, 2))
    before = draw(st.sampled_from([[], ["const"], ["__gm__"], ["const", "volatile"]]))
    after = draw(st.sampled_from([[], ["const"], ["__restrict__"]])) if stars else []
    default = draw(st.sampled_from(["", "= 0", "= 1 << 3", "= f(1, 2)", "= ','", "= {}", "= a < b"]))
    spelled = f"ns::{base}" if base == "Tiling" and draw(st.booleans()) else base
    words = [*before, *spelled.split(), *"*" * stars, *after, name or "", default]
    return words, Parameter(base + "*" * stars, name)


@SEEDED
@given(
    st.lists(parameters(), max_size=6),
    st.sampled_from(
        ["", 'extern "C"', 'extern "C" {', '__attribute__((visibility("default")))', "[[nodiscard]]"]
    ),
    st.sampled_from(["", ";", " noexcept;", " { return g(1, 2); }", " __attribute__((nonnull(1)));"]),
    GAPS,
)
def test_decoration_does_not_change_a_prototype(declared, prefix, suffix, gap):
    listed = f",{gap}".join(gap.join(words) for words, _ in declared)
    prototype = parse_prototype(f"{prefix}{gap}uint32_t{gap}run_do{gap}({listed}){suffix}")
    assert (prototype.name, prototype.returns) == ("run_do", "uint32_t")
    assert prototype.parameters == tuple(meaning for _, meaning in declared)


@SEEDED
@given(st.lists(st.sampled_from([*"(){}[]<>,;*&=\"'#\n", *TYPES, "f", "struct", "typedef", "enum", "#if"])))
def test_any_text_gives_a_type_or_a_refusal(words):
    text = " ".join(words)
    for pasted in (text, f"void f({text})"):
        try:
            assert launcher_type(Declarations([text]), parse_prototype(pasted)).kind == "function"
        except ValueError as refusal:
            assert str(refusal)


def signature(header, name="f"):
    declarations = Declarations([header] if isinstance(header, str) else header)
    return launcher_type(declarations, declarations.function(name)).cname.replace(" ", "")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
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
            "void(*)(uint8_t,uint64_t)",
        ),
    ],
)
def test_header_styles(header, expected):
    assert signature(header) == expected


def test_the_launch_macro_names_its_stub():
    assert parse_prototype("uint32_t ACLRT_LAUNCH_KERNEL(add)(uint32_t n)").name == "aclrtlaunch_add"


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("void f(int); void f(long);", "several ways"),
        ("#ifdef WIDE\nvoid f(long);\n#else\nvoid f(int);\n#endif", "several ways"),
        ("void f(int a,\n#ifdef DUMP\n void* b,\n#endif\n int c);", "#if"),
        ("#ifndef T\n#define T float\n#endif\nvoid f(T x);", "depends on an #if"),
        ("void f(unsigned __int128);", "not known"),
        ("void f(long double x);", "not known"),
        ("void f(float _Complex);", "not known"),
        ("void f(int WIDE x);", "not known"),
        ("void f(const std::vector<int>& dims);", "plain C function"),
        ("void f(int, ...);", "plain C function"),
        ("typedef uint16_t half; using T = half; void f(T x);", "'half' by value is refused"),
        ("union U { int a; float b; }; void f(U u);", "by pointer"),
        ("struct H { _Float16 a; }; void f(H h);", "by pointer"),
        ("__global__ __aicore__ void f(GM_ADDR x);", "is a kernel"),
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
    with pytest.raises(ValueError, match=r"template|prototypes"):
        parse_prototype(text)


def test_includes_are_read_in_place_and_once(project):
    project.write("include/k/size.h", '#pragma once\n#include "k/k.h"\n#define SIZE long\n')
    project.write("include/k/old.h", "void f(int);")
    text = '/*\n#include "old.h"\n*/\n#include "k/size.h" // sizes\n#include "absent.h"\nvoid f(SIZE n);'
    assert signature(read_header(project.write("include/k/k.h", text))) == "void(*)(long)"


def test_an_op_is_found_by_its_declaration_not_its_file_name(project):
    project.write("aclnnop/aclnn_mine.h", "// aclnnMineGetWorkspaceSize(x) has moved")
    real = project.write("aclnnop/aclnn_other.h", "int aclnnMineGetWorkspaceSize (int x);")
    assert find_header("aclnnMineGetWorkspaceSize", (project.path,)) == real
