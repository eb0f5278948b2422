"""Plans sweeps without a worker, for the tests of the config layer."""

import pytest

from runner.cases.expressions import Scope
from runner.cases.plan import make_plan
from runner.cases.problem import resolve_problem
from runner.config.argv import parse_arguments
from runner.errors import ConfigError

OP = """\
dtypes: [fp32, fp16]
params: {n: 8, scale: 1.0, mode: fast, flip: false, dims: [0]}
inputs:
  x: {shape: [n]}
outputs:
  y: {shape: [n]}
golden: runner.goldens.mhc:post
impls:
  one:
    params: {blocks: 0}
    call: aclnnRelu
    args: [x, y]
  two: {call: aclnnRelu}
"""
USE_OP = "defaults:\n  - override /op: toy\n"


def plan(*words):
    return make_plan(parse_arguments(words))


def settings(*words):
    return plan(*words).jobs[0].settings


def values(name, *words):
    """The parameter in each case of one impl and dtype."""
    return [case.params[name] for case in plan("impls=one", "dtypes=fp32", *words).cases]


def problem(*words):
    planned = plan(*words)
    return resolve_problem(planned.jobs[0], planned.cases[0], Scope({"backend": "host"}))


def refusal(*words):
    with pytest.raises(ConfigError) as caught:
        plan(*words)
    return str(caught.value)


@pytest.fixture
def toy(project):
    """A project with the op `toy`."""
    project.write("conf/op/toy.yaml", OP)
    return project
