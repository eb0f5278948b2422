import pytest

from runner.cases.expressions import Scope
from runner.cases.tensors import Tensor
from runner.config.origins import BadKeyError
from runner.dtypes import DTYPES
from runner.impls.binding import Callee, bind
from runner.impls.values import Handle
from tests.impls.conftest import declare

KNOWN = declare(
    "enum Kind { F16 = 5 }; typedef float Real;"
    "struct T { int8_t dims[2]; uint32_t flag : 2; }; struct H { half a; bfloat16_t b; char c[4]; };"
)
X = Tensor("x", "op.inputs.x", "input", (4,), DTYPES["fp16"])
SCOPE = Scope({"x": X, "block_dim": 8, "dtype": "bf16", "stream": Handle("stream", 64)})


def bound(parameters, args):
    prototype = KNOWN.pasted(f"void f({parameters})")
    return bind(Callee("impl", prototype, prototype.parameters, None, KNOWN, args), SCOPE, lambda _: 4096)


@pytest.mark.parametrize(
    ("parameter", "given", "expected"),
    [
        ("uint8_t", 255, 255),
        ("int8_t", -128, -128),
        ("uint64_t", 2**64 - 1, 2**64 - 1),
        ("int", "block_dim / 2", 4),
        ("aclDataType", "dtype", 27),
        ("HcclDataType", "dtype", 11),
        ("aclFormat", "'nz'", 29),
        ("Kind", "F16", 5),
        ("aclFloat16", 1.5, 0x3E00),
        ("uintptr_t", "x", 4096),
    ],
)
def test_scalars(parameter, given, expected):
    assert bound(parameter, [given]).values == [expected]


def test_halves_and_text_inside_a_struct():
    arguments = bound("const H&", [{"a": 1.5, "b": 1.5, "c": "'ND'"}])
    assert bytes(KNOWN.ffi.buffer(arguments.values[0])) == b"\x00\x3e\xc0\x3fND\0\0"


@pytest.mark.parametrize(
    ("parameter", "given", "reason"),
    [
        ("uint8_t", 256, "outside 0 to 255"),
        ("uint32_t", -1, "outside 0 to 4294967295"),
        ("int32_t", 2**31, "outside"),
        ("bool", 2, "outside 0 to 1"),
        ("int", 1.5, "not a whole number"),
        ("float", 1e39, "does not fit"),
        ("int64_t", "x", "order of `args`"),
        ("void*", "block_dim", "order of `args`"),
        ("void* stream", "x", "not a stream"),
        ("aclrtStream", "x", "not a stream"),
        ("uint8_t*", "stream", "order of `args`"),
        ("Real*", "x", "is fp16"),
        ("const int&", None, "not a number"),
        ("Kind", "dtype", "enumerators"),
        ("aclTensor*", 1, "not an aclTensor"),
        ("aclTensorList*", "x", "not an aclTensorList"),
        ("void*", {"a": 1}, "pointer to a struct"),
        ("Absent*", {"a": 1}, "'Absent' is not known"),
        ("T*", {"dims": [1]}, "also has flag"),
        ("T*", {"dim": [1], "flag": 1}, "Did you mean 'dims'"),
        ("T*", {"dims": [1, 2, 3], "flag": 1}, "array of 2"),
        ("T*", {"dims": [1, 200], "flag": 1}, "field 'dims': 200 is outside"),
        ("T*", {"dims": [1], "flag": 4}, "field 'flag': 4 is outside 0 to 3"),
    ],
)
def test_a_wrong_argument_is_refused_at_its_key(parameter, given, reason):
    with pytest.raises(BadKeyError, match=reason) as refusal:
        bound(f"int first, {parameter}", [0, given])
    assert refusal.value.key == "impl.args.1"


def test_binding_by_name():
    values = bound("uint32_t blockDim, aclrtStream s, GM_ADDR xGm, void* biasOptional", None).values
    assert [int(KNOWN.ffi.cast("uintptr_t", each)) for each in values] == [8, 64, 4096, 0]


@pytest.mark.parametrize(
    ("parameters", "args", "reason"),
    [
        ("int, int", [1], "gives 1 arguments"),
        ("int", None, "no name"),
        ("int blockDims", None, "'block_dim'"),
    ],
)
def test_parameters_left_without_a_value(parameters, args, reason):
    with pytest.raises(BadKeyError, match=reason):
        bound(parameters, args)
