import subprocess
import sys

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from runner.bundle import conf_dir
from runner.config.compose import Composer
from runner.config.dirs import ConfigDirs
from runner.results import saved
from tests.cases.planning import OP, USE_OP, plan, refusal, settings, toy, values
from tests.conftest import CHECKOUT

__all__ = ["toy"]

BUNDLED = [f"{path.parent.name}={path.stem}" for path in sorted(conf_dir().glob("[oe]*/*.yaml"))]
GLOBAL = "# @package _global_\n"
INLINE = "op:\n" + "".join(f"  {line}\n" for line in OP.splitlines())


@pytest.mark.parametrize("choice", BUNDLED)
def test_every_bundled_file_gives_cases(project, choice):
    assert plan(choice).cases


def test_the_merge_is_hydras(toy):
    toy.write("conf/config.yaml", (conf_dir() / "config.yaml").read_text())
    toy.write("conf/site/fast.yaml", "# @package timing\nrepeat: 2\nwarmup: 1\n")
    toy.write(
        "conf/experiment/base.yaml", GLOBAL + USE_OP + "grid: {n: [1, 2]}\ndtypes: [fp32, bf16]\nseed: 4\n"
    )
    text = (
        "defaults: [base, /site: fast]\ngrid: {blocks: [3]}\ndtypes: [fp16]\nseed: ???\ntiming: {repeat: 9}\n"
    )
    toy.write("conf/experiment/e.yaml", GLOBAL + text + "op: {name: toy, params: {n: 5}, golden: null}\n")
    (ours,) = Composer(ConfigDirs([toy.path / "conf"])).compose(["experiment=e"], multirun=False)
    with initialize_config_dir(str(toy.path / "conf"), version_base="1.3"):
        whole = compose("config", ["experiment=e"])
    theirs = OmegaConf.to_container(whole)
    theirs["timing"]["cache"] = "cold"  # which `auto` stands for
    assert ours.config == theirs | {"experiment": "e", "search_path": ["op", "experiment", "site"]}


def test_search_order(project):
    assert settings("op=add").op.golden.startswith("runner.goldens")
    for folder in ("第一 个", "second", "conf"):
        project.write(f"{folder}/op/add.yaml", f"{OP}description: {folder}\n")
    assert settings("op=add").op.description == "conf"
    assert settings("op=add", "-cd", "second").op.description == "second"
    assert settings("op=add", "-cd", "第一 个", "-cd", "second").op.description == "第一 个"


@pytest.mark.parametrize(
    ("file", "word", "name"),
    [
        ("e.yml", "e", "e"),
        ("e.yaml", "e.yaml", "e"),
        ("组/实验 1.yaml", "组/实验 1", "组/实验 1"),
        ("7.yaml", "7", "7"),
    ],
)
def test_names_of_files(project, file, word, name):
    project.write("conf/op/mine/toy.yml", OP)
    project.write(f"conf/experiment/{file}", "defaults: [override /op: mine/toy]\nseed: 5\n")
    found = settings(f"+experiment={word}")
    assert (found.experiment, found.op.name, found.seed) == (name, "toy", 5)


@pytest.mark.parametrize("defaults", ["", "defaults: [_self_]\n", "defaults: [op: toy]\n"])
def test_a_users_config_yaml_changes_defaults_only(toy, defaults):
    toy.write("conf/config.yaml", defaults + "seed: 7\ntiming: {repeat: 2, rounds: 3}\n")
    found = plan("experiment=mhc_post_sweep")
    timing = found.jobs[0].settings.timing
    assert (len(found.cases), found.configs[0]["seed"], timing.repeat, timing.rounds) == (24, 7, 10, 3)
    assert found.configs[0]["backend"] == "auto"


def test_an_experiment_may_hold_patch_or_swap_its_op(toy):
    toy.write("conf/experiment/inline.yaml", INLINE)
    toy.write("conf/experiment/patch.yaml", USE_OP + "op: {impls: {three: {call: aclnnAbs}}}\n")
    assert settings("experiment=inline").op.name == "inline"
    assert list(settings("experiment=patch").op.impls) == ["one", "two", "three"]
    assert list(settings("experiment=patch", "op=relu").op.impls)[-2:] == ["aclnn", "three"]
    assert "inline.yaml:1: op: is written inline" in refusal("experiment=inline", "op=toy")


def test_each_experiment_keeps_its_own_sweep(toy):
    toy.write("conf/experiment/a.yaml", "hydra: {mode: MULTIRUN, sweeper: {params: {op: 'relu,mul'}}}\n")
    toy.write("conf/experiment/b.yaml", USE_OP)

    def ops(*words):
        return [job.settings.op.name for job in plan(*words).jobs]

    assert ops("experiment=a") == ["relu", "mul"]
    assert ops("experiment=a", "op=toy") == ["toy"]
    assert ops("-m", "experiment=b,a") == ["toy", "relu", "mul"]


def test_interpolation(toy, monkeypatch):
    monkeypatch.setenv("TOY_N", "24")
    text = "shapes: [{scale: 2}]\nparams:\n  n: ${oc.env:TOY_N}\ntag: ${op.name}-${seed} \\${kept}\n"
    toy.write("conf/experiment/e.yaml", USE_OP + text)
    assert values("n", "experiment=e") == [24]
    assert values("scale", "experiment=e") == [2]
    assert [job.settings.tag for job in plan("-m", "experiment=e", "seed=1,2").jobs] == [
        "toy-1 ${kept}",
        "toy-2 ${kept}",
    ]


def test_interpolations_that_multiply_are_refused(toy):
    chain = "".join(f"    a{i + 1}: ${{.a{i}}}${{op.let.a{i}}}\n" for i in range(40))
    toy.write("conf/experiment/e.yaml", f"{USE_OP}op:\n  let:\n    a0: n\n{chain}")
    assert "expands to over 100,000 values" in refusal("experiment=e")


def test_a_list_parameter_is_swept_list_by_list(toy):
    assert values("dims", "-m", "op=toy", "params.dims=[0],[1,2]") == [[0], [1, 2]]
    assert values("dims", "op=toy", "grid.dims=[[0],[1,2]]") == [[0], [1, 2]]


def test_paths_are_looked_up_here_then_in_config_folders_then_beside_the_files(toy):
    toy.write("my/experiment/e.yaml", USE_OP + "shapes: shapes/形状 1.csv\n")
    for n, folder in enumerate(("my/experiment", "conf", "my", ".")):
        toy.write(f"{folder}/shapes/形状 1.csv", f"n\n{n}\n")
        assert values("n", "-cd", "my", "experiment=e") == [n]


def test_a_saved_config_stands_alone(toy):
    beside = toy.write("conf/op/golden.py", "")
    table = toy.write("s.csv", "n\n3\n")
    file = toy.write("conf/experiment/e.yaml", USE_OP + "shapes: s.csv\ncheck: {rule: exact}\ntag: 1e3\n")
    first = plan("experiment=e", "check.atol=0.1")
    saved.save(toy.write("sweep/x", "").parent, first.command, first.configs)
    for path in (table, file):
        path.unlink()
    again = plan("replay=sweep")
    assert (again.cases, again.jobs[0].settings) == (first.cases, first.jobs[0].settings)
    assert again.jobs[0].origins.find("golden.py") == beside


def test_planning_imports_no_arrays():
    script = (
        "import sys, runner.cli.sweep; from runner.config.argv import parse_arguments as parse;"
        "from runner.cases.plan import make_plan;"
        "assert not make_plan(parse(['experiment=op_support'])).uses_launcher;"
        "print(sorted({'numpy', 'pandas', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT, text=True) == "[]\n"
