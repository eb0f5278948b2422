import pytest

from runner.check.rules import Rule
from runner.config.origins import BadKeyError
from runner.errors import SkippedError
from tests.cases.planning import USE_OP, problem, refusal


def experiment(project, text):
    project.write("conf/experiment/e.yaml", USE_OP + text)
    return "experiment=e"


@pytest.mark.parametrize(
    ("op", "own", "file", "typed", "expected"),
    [
        ("", "", "", "", Rule("auto")),
        ("rule: exact", "", "", "", Rule("exact")),
        ("rule: exact", "", "rule: cann", "", Rule("cann")),
        ("rule: exact", "", "rule: cann", "check.rule=auto", Rule("auto")),
        ("", "rule: exact", "rule: cann", "check.rule=auto", Rule("exact")),
        ("rule: exact", "", "rule: {half: cann}", "", Rule("exact")),
        ("rule: exact", "", "rule: {half: cann}", "dtypes=fp16", Rule("cann")),
        ("reduce_len: 2 * n", "", "", "check.rule=catlass", Rule("catlass", reduce_len=16)),
        ("", "", "", "check.atol=1e-3", Rule("allclose", 1e-3)),
        ("rule: exact", "", "atol: 1e-3", "", Rule("allclose", 1e-3)),
        ("", "", "rule: auto", "check.atol=1e-3", Rule("allclose", 1e-3)),
        ("", "", "rule: auto", "check={rtol:0.5}", Rule("allclose", None, 0.5)),
        ("", "", "rule: cann", "check.atol.fp16=1", Rule("cann")),
        ("", "", "rule: cann", "check.atol.fp32=1", Rule("allclose", 1)),
        ("rtol: 0.5", "atol: 2", "atol: 1", "", Rule("allclose", 2, 0.5)),
        ("", "", "rule: allclose, atol: 1", "check.rule=exact", Rule("exact")),
        ("", "", "atol: 1", "check.rule=allclose", Rule("allclose", 1)),
        ("rule: norm", "", "", "check.rtol=0.5", Rule("norm", None, 0.5)),
        ("", "", "rule: norm, rtol: 1", "check.rtol=0.5", Rule("norm", None, 0.5)),
        ("", "", "rule: norm, rtol: 1", "check.atol=2", Rule("allclose", 2, 1)),
        ("", "", "atol: 1", "check.rule=quantised", Rule("quantised")),
        ("", "", "rule: quantised, share: 0.5", "check.atol=1", Rule("allclose", 1)),
        ("rule: exact", "", "", "check.share=0.1", Rule("quantised", share=0.1)),
        ("", "", "", "check.function=a.py:b", Rule("function", function="a.py:b")),
        ("rule: exact", "", "", "check.function=a.py:b", Rule("exact", function="a.py:b")),
    ],
)
def test_check_layers(toy, op, own, file, typed, expected):
    text = f"op: {{check: {{{op}}}, outputs: {{y: {{check: {{{own}}}}}}}}}\ncheck: {{{file}}}"
    assert problem(experiment(toy, text), *typed.split()).rules == {"y": expected}


@pytest.mark.parametrize(
    ("text", "typed", "message"),
    [
        ("check: {rule: auto, atol: 1}", "", "e.yaml:3: check.atol: has no effect with the rule auto"),
        ("", "check.rule=exact check.rtol=1", "command line: check.rtol: has no effect"),
        ("op: {outputs: {y: {check: {rule: exact}}}}", "check.atol=1", "set op.outputs.y.check"),
        ("", "check.atol.bf16=1", "would apply to no output"),
    ],
)
def test_a_tolerance_is_never_silently_ignored(toy, text, typed, message):
    assert message in refusal(experiment(toy, text), *typed.split())


def test_tensors_and_amounts(toy):
    text = """op:
      let: {wide: 2 * n}
      flops: wide * 3
      inputs:
        x: {shape: "[wide, 1] if flip else [wide]", dtype: {fp32: int8}}
        bias: {shape: [n], when: flip}
        parts: {count: 2, shape: [i + 1], dtype: torch.half}
    """
    found = problem(experiment(toy, text))
    assert (found.inputs["x"].shape, found.inputs["x"].dtype.name, found.inputs["bias"]) == (
        (16,),
        "int8",
        None,
    )
    assert [part.shape for part in found.inputs["parts"]] == [(1,), (2,)]
    assert (found.flops, found.bytes) == (48, 16 + 3 * 2 + 8 * 4)


def test_requires_guards_the_expressions_after_it(toy):
    chosen = experiment(toy, "op: {requires: [n > 0, backend == 'host'], let: {share: 64 // n}}")
    assert problem(chosen).values["share"] == 8
    with pytest.raises(SkippedError, match="requires n > 0"):
        problem(chosen, "params.n=0")


@pytest.mark.parametrize(
    ("tensor", "key", "message"),
    [
        ("shape: [n - 9]", "shape", "negative"),
        ("shape: [n / 3]", "shape", "not a whole number"),
        ("shape: [nn]", "shape", "Did you mean 'n'"),
        ("shape: [2 ** 40, 2 ** 40]", "shape", "64 bits"),
        ("shape: '[1] * 33'", "shape", "33 axes"),
        ("shape: [1], count: 10 ** 9", "count", "too many"),
        ("shape: [1], dtype: fp17", "dtype", "Did you mean 'fp16'"),
        ("shape: [1], range: []", "range", "not a range"),
        ("shape: [1], when: {fp16: false}", "when", "not a condition"),
        ("shape: [1], file: x.npy", "file", "no file 'x.npy'"),
        ("of: xx", "of", "Did you mean 'x'"),
    ],
)
def test_wrong_tensors(toy, tensor, key, message):
    with pytest.raises(BadKeyError, match=message) as caught:
        problem(experiment(toy, f"op: {{inputs: {{z: {{{tensor}}}}}}}"))
    assert caught.value.key == f"op.inputs.z.{key}"
