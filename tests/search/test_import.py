import json
import math
import textwrap

import pytest

from runner.api import plan
from runner.cases.sources.imported.case import NotConvertedError
from runner.cases.sources.imported.cells import literal


def tensor(dtype, shape, values=(-5, 5), name=""):
    return {"name": name, "type": "tensor", "dtype": dtype, "shape": shape, "range_values": values}


def given(kind, name, dtype, values):
    return {"name": name, "type": kind, "dtype": dtype, "shape": None, "range_values": values}


def atk(op, *cases, name="label"):
    return json.dumps(
        [{"id": i, "name": name, "aclnn_name": op, "inputs": each} for i, each in enumerate(cases)]
    )


@pytest.fixture
def imported(project, cli):
    """Imports a text as the experiment `it`, and gives what was printed."""

    def run(text, *options, file="cases.txt"):
        ended = cli("import", project.write(file, text), "--name", "it", *options)
        assert ended.code == 0, ended.err
        return ended.out

    return run


def planned():
    return {case.row.name: case for case in plan("experiment=it").cases}


def test_atk_cases_pass_with_their_odd_ranges(imported, sweep):
    def adds(dtype, values, other, scalar=None):
        scalars = [given("scalar", "", scalar or dtype, other), given("scalar", "alpha", dtype, [1])]
        return [tensor(dtype, [3, 50], values), *scalars, given("attr", "format", "non_param", "ND")]

    out = imported(
        atk(
            "Adds",
            adds("fp16", ["-inf", "inf"], 4.617214825),
            adds("uint8", [300, -5], [-5, 5]),
            adds("int32", "nan", 3),
            adds("bool", [-5, 5], True),
            adds("bf16", {"name": "nd", "mean": [-100, 100], "std": [1, 25]}, -2),
            adds("int64", "(0, 1)", 0.25, scalar="fp32"),
            adds("complex64", [8], 2),
            adds("hifloat8", [0, 1], 1),
            [{"type": "tensor"}],
            "junk",
        )
    )
    assert "ATK: 7 of 10 cases" in out and "id 7: the runner has no dtype 'hifloat8'" in out
    cases = {name: case.params for name, case in planned().items()}
    assert (cases["id 0"]["x_range"], cases["id 0"]["other"]) == ([-math.inf, math.inf], 4.6171875)
    assert (cases["id 1"]["x_range"], cases["id 2"]["x_range"]) == ([0, 255], [0, 0])
    assert (
        cases["id 4"]["x_init"] == "normal" and 1 <= plan("op=it").jobs[0].settings.op.inputs["x"].std <= 25
    )
    assert list(sweep("experiment=it").status) == ["pass"] * 7
    assert plan("op=it").cases[0].params["x_range"] == cases["id 0"]["x_range"]


_F16 = tensor("fp16", [4, 32], [0, 1])


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ("aclnnCast", [tensor("complex64", []), given("attr", "dtype", "int", 27)]),
        ("Cat", [[tensor("int8", [2, 3]), tensor("fp16", [2, 5], [0, 1])], given("attr", "dim", "int", -1)]),
        (
            "Matmul",
            [_F16, tensor("fp16", [32, 7]), tensor("fp16", [4, 7], name="out"), given("attr", "c", "int", 0)],
        ),
        (
            "AddRmsNorm",
            [
                _F16,
                _F16,
                tensor("fp16", [32]),
                given("attr", "eps", "double", 1e-6),
                given("attr", "kernelType", "int8_t", 3),
            ],
        ),
        (
            "ReduceSum",
            [
                tensor("bool", [2, 3, 4]),
                [given("attrs", "dims", "int", each) for each in (2, 0)],
                given("attr", "keepdim", "bool", False),
                given("attr", "dtype", "int", 9),
            ],
        ),
        (
            "WeightQuantBatchMatmulV2",
            [
                _F16,
                tensor("int8", [32, 8]),
                tensor("fp16", [8]),
                *[tensor("fp16", [0, 0], name="aOptional")] * 3,
                tensor("fp16", [8], ["null"]),
                given("attr", "g", "int", 0),
            ],
        ),
    ],
)
def test_atk_arguments_bind_by_position(imported, sweep, op, inputs):
    imported(atk(op, inputs))
    assert list(sweep("experiment=it").status) == ["pass"]


KERNELS = """\
testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,attributes,input_data_ranges,precision_tolerances,absolute_precision,is_enabled
lost commas,muls,"((2,30))",('float16'),"((2,30))",('float16'),{'value': 0.5},"((9, -9, inf, float('nan')))","((0.01, 0.001),)",1.00E-08
${oc.env:HOME},muls,"[[50]]",['int32'],"[[50]]",['int32'],"{'value': 0.37, '#pad': 1}","((None, 900),)"
1e3,muls,"((5,),)",'int64',ELEWISE,'int64',{'value': 3}
off,muls,"((5,),)",'int64',"((5,),)",'int64',{'value': 3},,,,False
code,muls,__import__('pathlib').Path('ran').touch(),'int64',"((5,),)",'int64',{'value': 3}
flipped,mat_mul_v3,"((6,4), (5,6), None, None)",'float16',"((4,5),)",'float16',"{'transpose_x1': True, 'transpose_x2': True, 'offset_x': 0}"
biased,mat_mul_v3,"((4,6), (6,5), (5,), None)",'float16',"((4,5),)",'float16',{}
"""  # noqa: E501


@pytest.mark.parametrize(
    "save", [str, lambda text: ("Cases\n\n" + text).replace("\n", "\r\n").encode("utf-16")]
)
def test_ttk_kernel_cases(imported, sweep, project, save):
    out = imported(save(KERNELS), "--tolerances")
    assert "TTK: 3 of 7" in out and "off: is_enabled is false" in out and "--op mat_mul_v3" in out
    assert "which is not a literal" in out and not (project.path / "ran").exists()
    assert "#   code: input_shapes holds" in (project.path / "conf/experiment/it.yaml").read_text()
    cases = planned()
    assert list(cases) == ["lost commas", "${oc.env:HOME}", "1e3"]
    first = cases["lost commas"]
    assert (first.params["x_shape"], first.params["x_range"]) == ([2, 30], [-9, 9])
    assert repr(first.params["x_contains"]) == "[inf, nan]" and first.row.check.rtol == 0.01
    assert cases["${oc.env:HOME}"].params["x_range"] == [-2, 900]
    assert list(sweep("experiment=it").status) == ["pass"] * 3


def test_a_kernels_transposed_inputs_become_views(imported, sweep):
    assert "biased: it has an input, such as a bias" in imported(KERNELS, "--op", "mat_mul_v3")
    params = planned()["flipped"].params
    assert (params["a_shape"], params["b_shape"]) == ([4, 6], [6, 5])
    assert list(sweep("experiment=it").status) == ["pass"]


def test_ttk_aclnn_cases_with_views_and_scalars(imported, sweep):
    imported("""\
testcase_name,api_name,tensor_view_shapes,tensor_dtypes,tensor_view_strides,tensor_view_offsets,scalar_dtypes,scalar_data_ranges,attributes
view,aclnnAdd,"((3,4),(4,),(3,4))","('float32',)","((1,5),None,None)","(8,0,0)","('float32',)","((2,3),)"
named,aclnnAdd,"((3,4),(3,4),(3,4))","('int8','int8','int32')",,,"('int8',)",,{'alpha': 7}
""")
    view, named = (case.params for case in planned().values())
    assert (view["x_strides"], view["x_offset"], view["x_extent"]) == ([1, 5], 8, 26) and 2 < view[
        "alpha"
    ] < 3
    assert (named["alpha"], named["out_dtype"]) == (7, "int32")
    assert list(sweep("experiment=it").status) == ["pass"] * 2


def test_a_header_orders_the_arguments_of_an_op_without_a_golden(imported, project, cli):
    header = """
        #include "aclnn/acl_meta.h"
        aclnnStatus aclnnPickGetWorkspaceSize(const aclTensor* self, int64_t k,
            const aclTensor* indexOptional, aclTensor* valuesOut, aclTensor* placesOut, bool keepDim,
            uint64_t* size, aclOpExecutor** executor);
    """
    project.write("pick.h", header)
    text = """\
testcase_name,api_name,tensor_view_shapes,tensor_dtypes,attributes
a,aclnnPick,"((9,),(2,),(3,),(3,))","('float32','int32','float32','int64')","{'keep_dim': True, 'k': 3, 'index': [4, 1]}"
"""  # noqa: E501
    assert "(1 of ??? to replace)" in imported(text, "--header", "pick.h")
    op = (project.path / "conf/op/it.yaml").read_text()
    assert "args: [self, k, index, valuesOut, placesOut, keepDim]\n" in op and "value: [4, 1]" in op
    assert "op.golden: replace ???" in cli("experiment=it").err


def test_msopst_alternatives_absent_inputs_and_its_own_golden(imported, project, sweep):
    project.write("st/expect.py", "def shifted(x, unused, y, by):\n    return [x['value'] + by]\n")
    described = {
        "format": ["NC1HWC0"],
        "ori_format": "NCHW",
        "shape": [1, 1, 2, 2, 16],
        "ori_shape": [1, 3, 2, 2],
    }
    described |= {"type": ["float", "float16"]}
    absent = {"name": "unused", "format": "UNDEFINED", "type": "UNDEFINED", "shape": [1]}
    case = {"case_name": "T", "op": "ShiftCustom", "calc_expect_func_file": "expect.py:shifted"}
    case |= {"input_desc": [described | {"name": "x", "value_range": [[0, 1], [5, 9]]}, absent]}
    case |= {"output_desc": [described | {"name": "y"}], "attr": [{"name": "by", "type": "int", "value": 2}]}
    assert "`args` are a guess" in imported(json.dumps([case]), file="st/case.json")
    op = plan("experiment=it").jobs[0].settings.op
    assert (op.impls["aclnn"].call, op.impls["aclnn"].args) == (
        "aclnnShiftCustom",
        ("x", "unused", "by", "y"),
    )
    frame = sweep("experiment=it", "op.impls.aclnn={call:aclnnAdds,args:[x,by,1,y]}")
    assert list(frame.status) == ["pass"] * 4 and list(frame.dtype) == ["fp32", "fp32", "fp16", "fp16"]
    assert list(frame.param_x_shape[0]) == [1, 3, 2, 2] and op.inputs["x"].format == "nchw"


BENCH_YAML = """\
cases:
- {operator: RmsNorm, case_id: 1, input_shape: [[4, 64], [64]], dtype: [float16], attrs: {epsilon: 1e-5}, value_range: [-.inf, .inf], note: 对齐}
- {operator: RmsNorm, case_id: 2, input_shape: [[3, 7], [7]], dtype: float32, value_range: [[.nan, .nan], [1, 2]]}
"""  # noqa: E501
BENCH_CSV = """\
operator,case_id,input_shape,dtype,attrs,value_range
RmsNorm,1,"[[4, 64], [64]]","[""float16""]","{""epsilon"": 1e-5}","[""-inf"", ""inf""]"
RmsNorm,2,"[[3, 7], [7]]","[""float32""]",,"[[NaN, NaN], [1, 2]]"
"""


@pytest.mark.parametrize("text", [BENCH_YAML, BENCH_CSV])
def test_cann_bench_cases(imported, sweep, text):
    imported(text)
    first, second = (case.params for case in planned().values())
    assert (first["epsilon"], second["epsilon"], second["gamma_range"]) == (1e-5, 1e-6, [1, 2])
    assert first["x_range"] == [-math.inf, math.inf] and repr(second["x_contains"]) == "[nan]"
    assert list(sweep("experiment=it").status) == ["pass"] * 2


def test_a_named_torch_function_is_the_golden_and_tells_the_outputs(imported, sweep):
    pytest.importorskip("torch")
    cases = [
        [tensor(dtype, [5, 1], name="self"), tensor("int8", shape)]
        for dtype, shape in (("bf16", [3]), ("fp32", [2, 9]))
    ]
    assert "id 1: its golden raises RuntimeError" in imported(atk("Times", *cases, name="torch.mul"))
    assert planned()["id 0"].params["out_shape"] == [5, 3]
    assert list(sweep("experiment=it", "op.impls.aclnn.call=aclnnMul").status) == ["pass"]


def test_cann_benchs_own_golden(imported, project, sweep):
    pytest.importorskip("torch")
    project.write("golden.py", "def ramp(x, floor=9):\n    return x.clamp(min=floor)\n")
    proto = """
        operator:
          inputs: [{name: x}]
          attrs: [{name: floor, default: 0}]
          schema: ramp(Tensor x, int floor=0) -> Tensor y
    """
    project.write("proto.yaml", textwrap.dedent(proto))
    imported("cases: [{operator: Ramp, input_shape: [[70]], dtype: bfloat16}]", file="cases.yaml")
    assert list(sweep("experiment=it", "op.impls.aclnn={call:aclnnRelu,args:[x,out]}").status) == ["pass"]


@pytest.mark.parametrize("function", ["torch.save", "torch.os.mkdir", "torch.os.mkdir('made') or torch.abs"])
def test_a_file_cannot_name_just_any_function(imported, project, function):
    out = imported(atk("Other", [given("attr", "", "string", "made")], name=function))
    assert "3 of ??? to replace" in out and not (project.path / "made").exists()


@pytest.mark.parametrize("cell", ["2 ** 9", "print(1)", "float(open('f'))", "x", "(" * 500, "{[]: 1}"])
def test_a_cell_is_a_literal_or_refused(cell):
    with pytest.raises(NotConvertedError, match="not a literal"):
        literal("column", cell)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("[{", (), "is not JSON"),
        ("[1, 2]", (), "has no case with `inputs`"),
        ("a,b\n1,2\n", (), "has no header with op_name"),
        ("testcase_name,op_name\n", (), "no case that can be converted"),
        (KERNELS, ("--op", "mul"), "Did you mean 'muls'"),
        (KERNELS, ("--max-elements", "4"), "no case that can be converted"),
        (KERNELS, ("--header", "none.h"), "There is no file"),
    ],
)
def test_nothing_is_written_for_a_useless_file(project, cli, text, options, message):
    ended = cli("import", project.write("cases.txt", text), "--name", "it", *options)
    assert ended.code == 2 and message in ended.err and not (project.path / "conf").exists()
