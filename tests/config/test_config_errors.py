import pytest

from tests.cases.planning import OP, USE_OP, refusal, toy

__all__ = ["toy"]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("timing.repat=5", "timing.repat: is not a key. Did you mean 'repeat'?"),
        ("repeat=5", "Did you mean 'timing.repeat' or 'check.repeat'?"),
        ("blocks=5", "Did you mean 'params.blocks'?"),
        ("timing.repeat=true", "timing.repeat: true is not valid. Give a whole number or auto."),
        ("timing.repeat=0", "timing.repeat: 0 is out of range"),
        ("timing.timer=wal", "Did you mean 'wall'?"),
        ("timeout_s=nan", "timeout_s: nan is out of range"),
        ("accept=[pas]", "accept.0: 'pas' is not valid. Did you mean 'pass'?"),
        ("dtypes=[bf61]", "dtypes: 'bf61' is not a dtype"),
        ("impls=[onee]", "Did you mean 'one'?"),
        ("baseline=tow", "Did you mean 'two'?"),
        ("check.golden=impl:on", "Did you mean 'impl:one'?"),
        ("devices=[0,0]", "distinct ids"),
        ("shapes=[]", "shapes: is empty"),
        ("shards=2", "needs a `shard`"),
        ("grid.n=[]", "grid.n: is empty"),
        ("grid.dims=[1,2]", "write a list of lists"),
        ("params.scal=2", "params.scal: is not a parameter of the op or an impl. Did you mean 'scale'?"),
        ("params.n=[1,2]", "list them in `grid`"),
        ("params.n=2*n", "derive values in `let`"),
        ("params.n=nan", "no value for a whole number"),
        ("params.n=null", "has no value"),
        ("params.n=1e30", "64 bits"),
        ("params.flip=maybe", "Give true or false"),
        ("~params.n", "there is no such key"),
        ("tag=${nope}", "tag: Interpolation key 'nope' not found"),
        ("tag=\udcb2", "is not UTF-8"),
        ("params.dims=2x3", "Write [2,3]"),
        ("params.dims=[2x3]", "Write [2,3]"),
        ("params.dims=(2, 3)", "Write [2,3]"),
        ("params.dims=2", "Write [2]"),
        ("params.dims=wide", "Write a list, as [0]"),
        ("tag=${tag}", "tag: refers to itself"),
        ("case=zz", "no case has the id 'zz'"),
        ("experimnt=x", "Did you mean 'experiment'?"),
        ("op=mhc_pst", "Did you mean 'mhc_post'?"),
        ("op=op_support", "Did you mean experiment=op_support?"),
        ("hydra.job.chdir=true", "hydra.job.chdir: cannot be honoured"),
        ("hydra/launcher=basik", "Did you mean 'basic'?"),
    ],
)
def test_wrong_override(toy, word, message):
    found = refusal("op=toy", word)
    assert found.startswith("command line: ")
    assert message in found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "e.yaml: op: is missing"),
        ("op: toy", "e.yaml:1: op: is only text here. To use that op, write `defaults: [override /op: toy]`"),
        ("default: [override /op: toy]", "e.yaml:1: default: is not a key. Did you mean 'defaults'?"),
        ("defaults: [/op: toy]", "e.yaml:1: defaults.0: '/op' cannot choose the op"),
        ("defaults:\n- override /op: tyo", "e.yaml:2: defaults.0: there is no 'tyo'"),
        ("defaults:\n- override /op:toy", "e.yaml:2: defaults.0: 'override /op:toy' is not an entry"),
        (USE_OP + "shapes:\n- {n: 1}\n- {nn: 2}", "e.yaml:5: shapes.1.nn: is not a parameter"),
        (USE_OP + "params: {n:4}", "a space between the name and its value"),
        (USE_OP + "params: {mode: off}", "e.yaml:3: params.mode: takes text"),
        (USE_OP + "timing:\n  cache: warm", "e.yaml:4: timing.cache: 'warm' is not valid"),
        (USE_OP + "shapes: conf/op/toy.yml", "Did you mean 'toy.yaml'?"),
        (USE_OP + "tag: ???", "e.yaml:3: tag: replace ???"),
        (USE_OP + "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params: {seed: '1,x'}", "e.yaml:6: seed: 'x'"),
    ],
)
def test_wrong_experiment(toy, text, message):
    toy.write("conf/experiment/e.yaml", text)
    assert message in refusal("experiment=e")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("outputs:", "output:", ":5: op.output: is not a key. Did you mean 'outputs'?"),
        ("x: {shape", "x: {shap", ":4: op.inputs.x.shap: is not a key. Did you mean 'shape'?"),
        ("x: {shape: [n]}", "x: [n]", ":4: op.inputs.x: ['n'] is not valid. Give a mapping"),
        ("x: {shape: [n]}", "x: {shape: max(n, 1)}", ":4: op.inputs.x.1): is not a key. YAML splits"),
        ("x: {shape: [n]}", "x: {shape: [n], std: 2}", ":4: op.inputs.x.std: has no effect"),
        ("x: {shape: [n]}", "x: {shape: [n], init: norml}", ":4: op.inputs.x.init: 'norml' is no fill"),
        ("  x: {", "  n: {", ":4: op.inputs.n: the name is already used by op.params"),
        ("  x: {", "  no: {", ":4: op.inputs.no: YAML would read this name as a value"),
        ("[x, y]", "[min(n, 2), y]", ":12: op.impls.one.args.0: 'min(n' has unbalanced brackets"),
        ("{call: aclnnRelu}", "{}", ":13: op.impls.two: needs either `call` or `steps`"),
    ],
)
def test_wrong_op(project, old, new, message):
    project.write("conf/op/toy.yaml", OP.replace(old, new))
    assert f"toy.yaml{message}" in refusal("op=toy")


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("timing.repeat=1,0", "timing.repeat: 0 is out of range"),
        ("params.batch=1,-1", "op.inputs.x.shape: [-1, 128, 256] has a negative entry"),
        ("params.block_dim=0,4294967296", "4294967296 is outside"),
        ("op.golden=runner.goldens.mhc:post,runner.goldens.mhc:pots", "Did you mean 'post'?"),
    ],
)
def test_a_wrong_last_job_stops_the_sweep_before_it_has_a_folder(cli, project, word, message):
    ended = cli("-m", "op=mhc_post", word)
    assert ended.code == 2
    assert message in ended.err
    assert "Traceback" not in ended.err
    assert list(project.path.iterdir()) == []
