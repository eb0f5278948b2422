"""Structs as the runner builds them, held against the compiler."""

import random

import pytest

from runner.backends.library import load_library
from runner.impls.signature import function_type
from runner.impls.values import Converter
from tests.conftest import build_library
from tests.impls.conftest import declare, struct_type

WRITTEN = """
#ifndef TILING_H
#define TILING_H
#include <cstdint>
#define RANK 2 + 1
#define TIGHT __attribute__((packed))
namespace kernels {
constexpr uint32_t kCores = (20 + 8 - 1) / 8;
enum Axis { ROW, COLUMN = 010, AXES };
enum class Split : uint8_t { M, K };
typedef enum { LOW = -1, HIGH = 0x80000000 } Wide;
struct Sizes { char tag; int16_t product[RANK * 2], cores[kCores][2]; uint8_t axes[AXES]; Wide wide; };
struct Methods {
  static const int kSlots = 3;
  static int instances;
  using Index = int64_t;
  enum class Kind : uint16_t { A, B };
  Methods() : rows(0) {}
  int area() const { return rows * 2; }
  bool operator==(const Methods&) const;
  uint8_t rows = 1 << 2, cols{3};
  Kind kind = Kind::B;
 public:
  Index slots[kSlots] = {1, 2, 3};
  float *first, second;
};
typedef struct Nest { uint8_t a; struct { uint8_t b; double c; } inner[2]; Split split; } Nest, *NestPointer;
struct TIGHT Before { uint8_t a; uint64_t b; struct Loose { uint8_t c; uint32_t d; } loose; };
typedef struct { uint8_t a; uint32_t b; } TIGHT After;
#pragma pack(push, 2)
#pragma pack(push)
#pragma pack(1)
#pragma pack(pop)
struct Two { uint8_t a; uint64_t b; struct { uint8_t c; uint32_t d; } inner; };
#pragma pack(pop)
struct alignas(8) Plain { uint8_t a; uint64_t b; NestPointer nest; Plain* next; };
struct Bits { uint8_t a : 3; int32_t b : 7; aclFloat16 c; union Either { uint8_t x; double y; } either; };
struct Base { uint32_t n; };
struct Derived : Base { float a; enum Axis axis{ROW}; };
#define FIELD(T, N) T N
struct Made { Made() : n{1} {} FIELD(uint32_t, n); decltype(n) m; uint8_t pad[32 - sizeof(uint32_t)]; };
namespace a { const int N = 1; } namespace b { const int N = 2; }
enum __attribute__((packed)) Tiny { ONE = sizeof(char) };
struct Scoped { Tiny tiny; char c[b::N]; };
}
#endif
"""
NAMES = ["Sizes", "Methods", "Nest", "Before", "Loose", "After", "Two", "Plain", "Bits", "Either"]
NAMES += ["Derived", "Made", "Scoped"]
SCALARS = ["uint8_t", "int16_t", "int32_t", "unsigned long", "float", "double", "bool"]
GENERATED = 60


def generate():
    """Seeded structs that nest and pack, each with the C expressions and the value of its numbers."""
    rng, source, leaves = random.Random(3), "", {}
    for index in range(GENERATED):
        name, fields, leaves[f"S{index}"] = f"S{index}", "", []
        for position in range(rng.randint(1, 4)):
            small = [each for each in leaves if 0 < len(leaves[each]) < 4 and each != name]
            kind = rng.choice(small) if small and rng.random() < 0.25 else rng.choice(SCALARS)
            size = rng.choice([0, 0, 0, 1, 3])
            fields += f"{kind} f{position}{f'[{size}]' if size else ''}; "
            places = [f".f{position}[{i}]" for i in range(size)] or [f".f{position}"]
            leaves[name] += [place + below for place in places for below in leaves.get(kind, [""])]
        pack = rng.choice([1, 2, 4, 8, 8, 8])
        source += f"#pragma pack(push, {pack})\nstruct {name} {{ {fields}}};\n#pragma pack(pop)\n"
    return source, leaves


SOURCE, LEAVES = generate()
KNOWN = declare(WRITTEN + SOURCE)


def reader(name):
    return f"void read_{name}(float first, {name} value, {name}* pointed, int last, double* out)"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    lines = ["#include <acl/acl.h>\n#include <cstddef>", WRITTEN, SOURCE, "using namespace kernels;"]
    lines.append("using Loose = Before::Loose; using Either = Bits::Either;")
    for name in [*NAMES, *LEAVES]:
        fields = [each for each, field in struct_type(KNOWN, name).fields if field.bitsize < 0]
        facts = ", ".join([f"sizeof({name}), alignof({name})", *(f"offsetof({name}, {f})" for f in fields)])
        lines.append(f'extern "C" const size_t layout_{name}[] = {{{facts}}};')
    for name, leaves in LEAVES.items():
        read = ["first", "last", *(f"{owner}{leaf}" for owner in ("value", "(*pointed)") for leaf in leaves)]
        lines.append(f'extern "C" {reader(name)} {{ {"".join(f"*out++ = {each};" for each in read)} }}')
    source = tmp_path_factory.mktemp("layouts") / "layouts.cpp"
    source.write_text("\n".join(lines))
    return load_library(build_library(source, source.with_suffix(".so"), "-O0", "-w"))


def test_sizes_alignments_and_offsets_are_the_compilers(library):
    ffi = KNOWN.ffi
    for name in [*NAMES, *LEAVES]:
        ctype = struct_type(KNOWN, name)
        ours = [ffi.sizeof(ctype), ffi.alignof(ctype), *(f.offset for _, f in ctype.fields if f.bitsize < 0)]
        assert ffi.unpack(ffi.cast("size_t*", library.find(f"layout_{name}").address), len(ours)) == ours, (
            name
        )


def sample(ctype, numbers):
    if ctype.kind == "struct":
        return {name: sample(field.type, numbers) for name, field in ctype.fields}
    if ctype.kind == "array":
        return [sample(ctype.item, numbers) for _ in range(ctype.length)]
    numbers.append(1 if ctype.cname == "_Bool" else len(numbers) + 2)
    return numbers[-1]


def test_structs_arrive_by_value_and_by_pointer_or_are_refused(library):
    refused = []
    for name in LEAVES:
        prototype, numbers = KNOWN.pasted(reader(name)), []
        try:
            function = KNOWN.ffi.cast(function_type(KNOWN, prototype), library.find(prototype.name).address)
        except ValueError:
            refused.append(name)
            continue
        value, converter = sample(struct_type(KNOWN, name), numbers), Converter(KNOWN, id)
        out = KNOWN.ffi.new("double[]", 2 + 2 * len(numbers))
        function(*map(converter.argument, (0.5, value, value, -7), prototype.parameters), out)
        assert list(out) == [0.5, -7, *numbers, *numbers], name
    assert len(refused) < GENERATED / 4
    assert all(KNOWN.ffi.sizeof(struct_type(KNOWN, name)) <= 16 for name in refused)


@pytest.mark.parametrize(
    "header",
    [
        "struct T { int a;\n#ifdef X\n int b;\n#endif\n};",
        "#ifdef X\n#define N 4\n#else\n#define N 8\n#endif\nstruct T { int a[N]; };",
        "#ifndef N\n#define N 4\n#endif\nstruct T { int a[N]; };",
        "#ifdef X\n#pragma pack(1)\n#endif\nstruct T { char a; int b; };",
        "#pragma pack(push, WIDTH)\nstruct T { char a; int b; };",
        "struct T { char a;\n#pragma pack(1)\n int b; };",
        "struct T { char a; int b; } PACKED;",
        "typedef struct { char a; int b; } MY_ATTRIBUTE T;",
        "typedef struct PACKED { char a; int b; } T;",
        "struct T { char a; int b __attribute__((packed)); long c; };",
        "struct T { char a; alignas(16) int b; };",
        "struct alignas(32) T { int a; };",
        "struct __attribute__((aligned)) T { int a; };",
        "typedef int V __attribute__((vector_size(16))); struct T { V a; };",
        "struct T { int a; FIELD(uint32_t, n); };",
        "struct T { int a; MORE_FIELDS void f(); };",
        "struct T { int a; std::function<void(int)> callback; };",
        "struct T { int a; std::vector<uint8_t*> inputs; };",
        "struct T { int a; union { int b; long c; }; };",
        "struct T { int a; int b[]; };",
        "struct T { int a; ~T(); };",
        "struct T { int a; T(const T& other); };",
        "struct T { int a; virtual void f(); };",
        "template <class E> struct T { E a; };",
        "struct T { T inner; };",
        "struct T { Absent a; int b; };",
        "typedef Absent Size; struct T { Size a; };",
        "struct T { int a[ABSENT]; };",
        "enum { A = 1, N = ABSENT }; const int M = N; struct T { int a[M]; };",
        "struct T : Absent { int b; };",
        "PACK_BEGIN struct T { char a; int b; };",
        "struct T { char a; int b; } ALIGNAS(16);",
        "typedef int __attribute__((aligned(2))) I; struct T { short a; I b; };",
        "#if FP16\nstruct T { short a; };\n#else\nstruct T { int a; };\n#endif",
    ],
)
def test_a_layout_that_cannot_be_told_is_refused(header):
    declarations = declare(header)
    with pytest.raises(ValueError, match="`types`"):
        struct_type(declarations, "T")
    assert declarations.ctype("T*").cname == "void *"


def test_a_fallback_that_looks_like_an_include_guard_does_not_undo_a_macro():
    header = "#define TIGHT __attribute__((packed))\n#ifndef TIGHT\n#define TIGHT\n#endif\n"
    declarations = declare(header + "struct TIGHT T { char a; int b; };")
    assert declarations.ffi.sizeof(struct_type(declarations, "T")) == 5


def test_types_settles_what_the_header_leaves_to_the_build():
    header = "#ifndef N\n#define N 4\n#endif\nstruct T { int a[N]; }; struct V { std::vector<int> a; };"
    declarations = declare(header, "#define N 6\nstruct V { void* a[3]; };")
    assert [declarations.ffi.sizeof(struct_type(declarations, name)) for name in "TV"] == [24, 24]
    assert declarations.constants["N"] == 6


def test_a_prototype_takes_the_struct_of_its_own_namespace():
    header = "namespace a { struct T { int n; }; } namespace b { struct T { long n, m; }; } void f(b::T t);"
    declarations = declare(header)
    assert declarations.ffi.sizeof(declarations.ctype(declarations.function("f").parameters[0].type)) == 16
    assert declarations.ffi.sizeof(struct_type(declarations, "a::T")) == 4
    with pytest.raises(ValueError, match="several ways: a::T, b::T"):
        struct_type(declarations, "T")


@pytest.mark.parametrize("header", ["struct T { V v; };", "typedef struct { V v; } T;"])
@pytest.mark.parametrize("scope", ["", "namespace ops"])
def test_a_twin_stands_in_for_the_headers_struct(header, scope):
    text = f"""{scope or 'extern "C"'} {{ {header} void f(T t); }}"""
    declarations = declare(text, "struct T { long a[3]; };")
    assert declarations.ffi.sizeof(declarations.ctype(declarations.function("f").parameters[0].type)) == 24


def test_what_the_methods_of_a_struct_need_may_be_missing():
    declarations = declare(
        "struct T { int a = kAbsent; at::Tensor get(c10::Array<int, 2> n) const; long b; };"
    )
    assert declarations.ffi.sizeof(struct_type(declarations, "T")) == 16
