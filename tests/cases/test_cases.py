import itertools
import math

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.cases.case import Job
from runner.cases.expand import plan_cases
from runner.config.origins import Origins
from runner.config.validate import validate
from tests.cases.planning import OP, USE_OP, plan, refusal, values

TOY = {"name": "toy", **yaml.safe_load(OP)}
DEFAULTS = {"n": 8, "scale": 1.0, "blocks": 0}
NAMES = st.sampled_from(list(DEFAULTS))
NUMBERS = st.sampled_from([1, 1.0, 2, 8, 8.0])
ROWS = st.dictionaries(NAMES, NUMBERS)
CONFIGS = st.fixed_dictionaries(
    {
        "shapes": st.lists(ROWS, min_size=1, max_size=4),
        "grid": st.dictionaries(NAMES, st.lists(NUMBERS, min_size=1, max_size=3)),
        "params": st.dictionaries(NAMES, NUMBERS, max_size=1),
    }
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)


def expand(*configs):
    origins = Origins(())
    return plan_cases(
        [Job(i, validate({"op": TOY, **each}, origins), origins) for i, each in enumerate(configs)]
    )


@seeded
@given(CONFIGS)
def test_expansion_gives_each_distinct_case_once(config):
    expected = set()
    for row, point in itertools.product(config["shapes"], itertools.product(*config["grid"].values())):
        p = DEFAULTS | row | dict(zip(config["grid"], point, strict=True)) | config["params"]
        for dtype in ("fp32", "fp16"):
            expected |= {
                ("one", dtype, p["n"], p["scale"], p["blocks"]),
                ("two", dtype, p["n"], p["scale"], None),
            }
    cases = expand(config)
    assert {(case.impl, case.dtype, *map(case.params.get, DEFAULTS)) for case in cases} == expected
    assert len(cases) == len({case.case_id for case in cases}) == len(expected)
    assert [case.position for case in cases] == list(range(len(cases)))


@seeded
@given(CONFIGS, st.integers(1, 4))
def test_shards_split_the_cases_and_keep_a_problem_together(config, shards):
    parts = expand(*(config | {"shard": shard, "shards": shards} for shard in range(shards)))
    assert sorted((c.position, c.case_id) for c in parts) == [(c.position, c.case_id) for c in expand(config)]
    assert len({(c.problem_id, c.job) for c in parts}) == len({c.problem_id for c in parts})


def test_an_id_is_the_hash_that_stored_results_have(project):
    # printf '%s' '["mhc_post", "custom", "fp32", {"batch": 1, "block_dim": 0, "dim": 256, ...}]' | sha256sum
    assert plan("op=mhc_post").cases[0].case_id == "1aa211485438b69c"


@pytest.mark.parametrize(
    "words",
    [
        ["params.n=8.0", "params.scale=1", "params.flip=0", "params.dims=[0.0]"],
        ["params.n=008", "params.flip=no"],
        ["grid.n=[8,8.0]", "dtypes=[FLOAT32,fp32]"],
        ["op.params.scale=1", "op.impls.one.library=other.so", "seed=3", "timing.repeat=2"],
    ],
)
def test_equal_cases_have_one_id(toy, words):
    base = ["op=toy", "impls=one", "dtypes=fp32"]
    assert [case.case_id for case in plan(*base, *words).cases] == [plan(*base).cases[0].case_id]


def test_nan_is_one_case_and_the_zeros_are_two(toy):
    found = values("scale", "op=toy", "grid.scale=[nan,nan,0.0,-0.0,inf]")
    assert list(map(str, found)) == ["nan", "0.0", "-0.0", "inf"]
    assert math.isnan(found[0])


def test_precedence(toy):
    toy.write("conf/experiment/e.yaml", USE_OP + "shapes: [{n: 1}, {}]\ngrid: {n: [2, 3]}\n")
    assert values("n", "experiment=e", "grid=null") == [1, 8]
    assert values("n", "experiment=e") == [2, 3]
    assert values("n", "experiment=e", "params.n=4") == [4]


def test_jobs_that_differ_in_a_setting_are_variants_of_one_case(toy):
    cases = plan("-m", "op=toy", "impls=one", "dtypes=fp32", "seed=1,2", "timeout_s=5,6").cases
    assert [(case.case_id, case.variant) for case in cases] == [(cases[0].case_id, 0), (cases[0].case_id, 1)]


def test_case_picks_by_the_start_of_an_id(toy):
    wanted = plan("op=toy").cases[2]
    assert plan("op=toy", f"case={wanted.case_id[:6]}").cases == [wanted]


@pytest.mark.parametrize("sharding", [[], ["shard=0", "shards=100000"]])
def test_over_a_million_cases_are_refused_before_they_are_expanded(toy, sharding):
    grid = [f"grid.{name}=range(1000)" for name in ("n", "scale", "blocks")]
    assert "4,000,000,000 cases" in refusal("op=toy", *grid, *sharding)
