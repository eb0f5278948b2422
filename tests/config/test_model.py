import copy
from dataclasses import asdict, fields

import pytest
import yaml

from runner.bundle import conf_dir
from runner.cases.case import Job
from runner.cases.expand import plan_cases
from runner.cases.expressions import Scope
from runner.cases.problem import resolve_problem
from runner.config.model import CheckSpec, ImplSpec, OpSpec, PeaksSpec, Settings, TensorSpec, TimingSpec
from runner.config.origins import BadKeyError, Origins
from runner.config.validate import validate
from runner.config.yaml_file import read_yaml
from runner.errors import ConfigError, SkippedError
from tests.cases.planning import OP
from tests.conftest import CHECKOUT

TOY = {"name": "toy", **yaml.safe_load(OP)}
SECTIONS = {
    "": Settings,
    "timing.": TimingSpec,
    "check.": CheckSpec,
    "peaks.": PeaksSpec,
    "op.": OpSpec,
    "op.check.": CheckSpec,
    "op.inputs.x.": TensorSpec,
    "op.outputs.y.": TensorSpec,
    "op.outputs.y.check.": CheckSpec,
    "op.impls.one.": ImplSpec,
}
ODD_VALUES = [None, True, -1, 0, 2.5, 10**400, float("nan"), "", "word", [], [None], [[1]], {}, {"a": None}]
ODD_VALUES += [{"n": [{}]}, {"fp32": [1]}, [{"a": 1}]]


def test_config_yaml_states_the_defaults_of_the_model():
    stated = read_yaml(conf_dir() / "config.yaml")
    del stated["defaults"]
    model = yaml.safe_load(yaml.safe_dump(asdict(Settings(op=None))))
    model["timing"]["cache"] = "auto"  # which composition settles
    assert stated == {
        key: value for key, value in model.items() if key not in ("op", "experiment", "description")
    }


def test_the_reference_names_every_key():
    page = (CHECKOUT / "docs/config.md").read_text()
    names = {field.name for section in SECTIONS.values() for field in fields(section)}
    assert [name for name in names if f"`{name}`" not in page and f".{name}`" not in page] == []


@pytest.mark.parametrize("prefix", SECTIONS)
def test_any_value_at_any_key_is_taken_or_refused_in_words(prefix):
    origins, refused = Origins(()), 0
    for field in fields(SECTIONS[prefix]):
        for value in ODD_VALUES:
            config = node = {"op": copy.deepcopy(TOY)}
            for part in prefix.split(".")[:-1]:
                node = node.setdefault(part, {})
            node[field.name] = value
            try:
                job = Job(0, validate(config, origins), origins)
                resolve_problem(job, plan_cases([job])[0], Scope({}))
            except (ConfigError, BadKeyError, SkippedError):
                refused += 1
    assert refused > len(fields(SECTIONS[prefix])) * len(ODD_VALUES) / 2
