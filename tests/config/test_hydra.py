"""Hydra's flags and keys, as its users know them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from hydra import compose, initialize_config_dir

import runner
from runner import api
from tests.cases.planning import USE_OP, plan, refusal, settings, toy, values
from tests.conftest import CHECKOUT, run_runner

__all__ = ["toy"]

RELU = ("op=relu", "dtypes=fp32", "timing.timer=none", "params.cols=8")
HOOK = """\
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback

class Hook(Callback):
    def __init__(self, path):
        self.path = path

    def write(self, *words):
        with open(self.path, "a") as file:
            print(*words, file=file)

    def on_run_start(self, config, **kwargs):
        self.write("run")

    def on_run_end(self, config, **kwargs):
        self.write("run end")

    def on_multirun_start(self, config, **kwargs):
        self.write("multirun")

    def on_multirun_end(self, config, **kwargs):
        self.write("multirun end")

    def on_job_start(self, config, **kwargs):
        self.write("job", config.params.rows, HydraConfig.get().job.name)

    def on_job_end(self, config, job_return, **kwargs):
        self.write("job end", job_return.status.name, *job_return.return_value.status)
        raise OSError("the chat is down")
"""
USE_HOOK = "hydra.callbacks.log={_target_:sweep_hook.Hook,path:events}"


def test_cfg_prints_the_part_that_is_asked_for(toy, cli):
    def printed(*words):
        ended = cli("op=toy", "timing.repeat=7", "hydra.job.name=mine", *words)
        assert ended.code == 0, ended.err
        return yaml.safe_load(ended.out)

    assert "hydra" not in printed("--cfg", "job")
    assert list(printed("--cfg", "hydra")) == ["hydra"]
    everything = printed("--cfg", "all")
    assert (everything["hydra"]["job"]["name"], everything["timing"]["repeat"]) == ("mine", 7)
    assert printed("--cfg", "job", "--package", "op.params")["n"] == 8
    assert printed("-c", "hydra", "-p", "hydra.runtime.choices.op") == "toy"
    assert "Did you mean 'timing'" in cli("op=toy", "-c", "job", "-p", "timng").err


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["--info"], "Config search path"),
        (["--info", "defaults"], "op/toy"),
        (["--info", "defaults-tree"], "op: toy"),
        (["--info", "config"], "seed: 3"),
        (["--info", "searchpath"], "{conf}"),
        (["--info", "plugins"], "BasicSweeper"),
        (["--hydra-help"], "--multirun"),
    ],
)
def test_info(toy, words, text):
    ended = run_runner("op=toy", "seed=3", *words)
    assert (ended.code, ended.err) == (0, "")
    assert text.format(conf=toy.path / "conf") in ended.out


def test_a_primary_config_of_another_name_and_place(toy):
    toy.write("elsewhere/nightly.yaml", "defaults: [op: relu]\nseed: 9\n")
    found = settings("-cp", "elsewhere", "-cn", "nightly")
    assert (found.op.name, found.seed, found.experiment) == ("relu", 9, "nightly")
    assert "there is no 'toy'" in refusal("-cp", "elsewhere", "op=toy")
    assert "Did you mean 'nightly'" in refusal("-cp", "elsewhere", "-cn", "nightyl")


@pytest.mark.parametrize(
    ("line", "word"),
    [("op=to", "op=toy"), ("op=toy timing.rep", "timing.repeat="), ("exp", "experiment="), ("doc", "doctor")],
)
def test_bash_completes(toy, cli, line, word):
    script = cli("-sc", "install=bash").out + (
        f'COMP_LINE="{sys.executable} -m runner {line}"; COMP_POINT=${{#COMP_LINE}}; COMP_WORDS=($COMP_LINE);'
        'COMP_CWORD=3; _runner_completion; echo "${COMPREPLY[@]}"'
    )
    assert word in subprocess.check_output(["bash", "-c", script], text=True).split()


def test_searchpath(toy):
    toy.write("team/op/theirs.yaml", Path("conf/op/toy.yaml").read_text())
    assert settings("op=theirs", "hydra.searchpath=[file://team]").op.name == "theirs"
    toy.write("conf/config.yaml", "hydra: {searchpath: [file://team]}\n")
    assert settings("op=theirs").op.name == "theirs"
    assert "hydra.searchpath: 'file://nowhere' is not there" in refusal("hydra.searchpath=[file://nowhere]")


def test_a_shapes_group_beside_csv_files(toy):
    toy.write("conf/shapes/small.yaml", "- {n: 1}\n- {n: 2}\n")
    toy.write("conf/shapes/big.yaml", "shapes: [{n: 900}]\n")
    toy.write("conf/shapes/table.csv", "n\n5\n")
    toy.write("conf/experiment/e.yaml", USE_OP + "  - override /shapes: small\n")
    toy.write("conf/experiment/own.yaml", USE_OP + "shapes: [{n: 7}]\n")
    assert values("n", "experiment=e") == [1, 2]
    assert values("n", "experiment=e", "shapes=big") == [900]
    assert values("n", "experiment=own", "shapes=big") == [900]
    assert values("n", "-m", "op=toy", "shapes=small,big") == [1, 2, 900]
    assert values("n", "experiment=e", "shapes=shapes/table.csv") == [5]
    assert "Did you mean 'small'" in refusal("op=toy", "shapes=smal")


def test_vars_and_hydras_resolver(toy):
    text = "vars: {hidden: 16}\nshapes:\n  - n: ${vars.hidden}\n"
    text += "tag: ${hydra:runtime.choices.op}-${hydra:job.num}\n"
    toy.write("conf/experiment/e.yaml", USE_OP + text)
    words = ("-m", "experiment=e", "vars.hidden=32,64")
    assert values("n", *words) == [32, 64]
    assert [job.settings.tag for job in plan(*words).jobs] == ["toy-0", "toy-1"]
    assert "Did you mean 'hidden'" in refusal("-m", "experiment=e", "vars.hiden=1")


@pytest.mark.parametrize(
    "word",
    [
        "hydra.job.chdir=true",
        "hydra.verbose=true",
        "hydra.output_subdir=.hydra",
        "hydra.sweep.subdir=x",
        "hydra.sweeper.max_batch_size=2",
        "hydra.runtime.cwd=x",
        "hydra.job.id=3",
        "hydra.nothing=1",
        "hydra.help.app_name=x",
        "hydra/job_logging=stdout",
        "hydra.callbacks.x={_target_:no_such.Hook}",
    ],
)
def test_a_key_that_cannot_be_honoured_is_refused(toy, cli, word):
    ended = cli(*RELU, word)
    assert ended.code == 2
    assert word.partition("=")[0].rpartition(".")[2] in ended.err
    assert not Path("outputs").exists()


def test_a_named_folder(project, sweep, cli):
    frame = sweep(*RELU, "hydra.run.dir=runs/${op.name}", "tag=${hydra:runtime.output_dir}")
    assert frame.attrs["folder"] == frame.tag[0] == str(project.path / "runs/relu")
    again = cli("-m", *RELU, "hydra.sweep.dir=runs/relu")
    assert again.code == 2 and "resume=runs/relu" in again.err
    assert "1 of 1 cases are already done" in cli("resume=runs/relu").out


def test_env_set_reaches_each_jobs_own_workers(project, sweep):
    project.write("g.py", "import os\ndef g(x):\n    return x.clip(0) * float(os.environ['GAIN'])\n")
    frame = sweep("-m", *RELU, "op.golden=g.py:g", "+vars.gain=1,2", "hydra.job.env_set.GAIN=${vars.gain}")
    assert list(frame.status) == ["pass", "fail"]
    assert "GAIN" not in os.environ


@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_callbacks_are_told_of_the_sweep_and_of_each_job(project, cli, monkeypatch, launcher):
    monkeypatch.syspath_prepend(project.write("sweep_hook.py", HOOK).parent)
    words = [f"hydra/launcher={launcher}", *["hydra.launcher.n_jobs=1"] * (launcher == "joblib")]
    ended = cli("-m", *RELU, "params.rows=1,2", USE_HOOK, *words)
    assert ended.code == 0
    assert launcher != "basic" or "Hook.on_job_end raised OSError: the chat is down" in ended.out
    jobs = [line for rows in (1, 2) for line in (f"job {rows} runner", "job end COMPLETED pass")]
    assert Path("events").read_text().splitlines() == ["multirun", *jobs, "multirun end"]


def test_callbacks_of_a_single_run(project, sweep, monkeypatch):
    monkeypatch.syspath_prepend(project.write("sweep_hook.py", HOOK).parent)
    sweep(*RELU, "params.rows=1", USE_HOOK)
    assert Path("events").read_text() == "run\njob 1 runner\njob end COMPLETED pass\nrun end\n"


def test_a_mapping_of_overrides(toy):
    given = {
        "op": "toy",
        "impls": ("one",),
        "dtypes": ["fp32"],
        "timing": {"repeat": np.int64(3)},
        "grid.n": range(1, 3),
        "shapes": [{"mode": "a,b 'c'", "scale": 1e-6, "dims": [1, 2]}],
        "tag": "007, again",
        "output_dir": Path("my outputs"),
    }
    planned = api.plan(given, "seed=4")
    found = planned.jobs[0].settings
    assert (found.timing.repeat, found.tag, found.output_dir, found.seed) == (
        3,
        "007, again",
        "my outputs",
        4,
    )
    assert [[case.params[name] for name in ("n", "mode", "scale", "dims")] for case in planned.cases] == [
        [n, "a,b 'c'", 1e-6, [1, 2]] for n in (1, 2)
    ]
    with pytest.raises(runner.RunnerError, match="seed: a set is no value"):
        runner.run({"op": "toy", "seed": {1}})


def test_a_caller_that_is_a_hydra_app_keeps_its_own(toy):
    toy.write("app/config.yaml", "theirs: 1\n")
    with initialize_config_dir(str(toy.path / "app"), version_base="1.3"):
        assert settings("op=toy").op.name == "toy"
        assert compose("config") == {"theirs": 1}


def test_sweeps_are_read_under_python_o():
    script = (
        "from runner.config.overrides import cross; print([x.value for x, in cross(['a=range(1,3)'], True)])"
    )
    assert subprocess.check_output([sys.executable, "-O", "-c", script], cwd=CHECKOUT) == b"[1, 2]\n"
