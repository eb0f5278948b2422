import math
import statistics

import pytest

from runner.api import plan
from runner.errors import ConfigError

N = "sample.params.n={min:1,max:100000}"


def values(name, *overrides):
    return [case.params[name] for case in plan(*overrides).cases]


def test_a_sample_has_the_limits_the_edges_and_primes(twice):
    twice()
    sizes = values("n", "op=twice", N)
    assert len(set(sizes)) == 100 and {1, 100000} <= set(sizes) and max(sizes) == 100000
    for unit in (8, 64, 40, 1024, 8192):
        assert {0, 1, unit - 1} <= {n % unit for n in sizes if n >= unit - 1}
    assert sum(all(n % each for each in range(2, math.isqrt(n) + 1)) for n in sizes if n > 100) >= 5
    assert statistics.median(sizes) < 20_000


def test_rows_depend_on_the_seed_and_a_longer_sample_begins_alike(twice):
    twice()
    sizes = values("n", "op=twice", N, "sample.count=30")
    assert sizes == values("n", "op=twice", N, "sample.count=60")[:30]
    assert sizes == values("n", "op=twice", N, "sample.count=30", "dtypes=[fp16]")
    assert sizes != values("n", "op=twice", N, "sample.count=30", "seed=1")


def test_rows_obey_requires_and_the_memory_budget(twice):
    twice(requires="n * nbytes(dtype) % 32 == 0 and dtype != bf16", impl_requires="n > tile")
    sizes = values("n", "op=twice", N, "sample.max_mib=0.25", "dtypes=[fp32,fp16,bf16]", "params.tile=500")
    assert len(sizes) == 300 and all(n % 16 == 0 and 500 < n <= 32768 for n in sizes)


def test_a_small_space_is_drawn_whole_and_follows_the_listed_rows(twice):
    twice()
    cases = plan("op=twice", "shapes=[{n:77}]", "sample.params={n:{min:2,max:6,step:2},mode:[a,b]}").cases
    rows = [(case.params["n"], case.params["mode"]) for case in cases]
    assert rows[0] == (77, "plain") and sorted(rows[1:]) == [(n, mode) for n in (2, 4, 6) for mode in "ab"]


def test_lists_are_drawn_in_rank_and_sizes_and_floats_in_their_span(project):
    shape = "sample.params.shape={rank:{min:1,max:4},min:1,max:5000}"
    shapes = values("shape", "op=reduce_sum", "dtypes=[fp32]", "params.dims=[0]", shape)
    assert {len(each) for each in shapes} == {1, 2, 3, 4} and len(shapes) == 100
    assert max(map(max, shapes)) == 5000 and max(map(math.prod, shapes)) * 4 <= 64 << 20
    epsilons = values("epsilon", "op=rms_norm", "dtypes=[fp32]", "sample.params.epsilon={min:1e-9,max:0.1}")
    assert (min(epsilons), max(epsilons)) == (1e-9, 0.1) and 1e-7 < statistics.median(epsilons) < 1e-3


def test_range_works_in_a_files_grid_as_on_the_command_line(twice, project):
    twice()
    project.write("conf/experiment/e.yaml", "defaults: [override /op: twice]\ngrid:\n  n: range(8, 40, 8)\n")
    assert values("n", "experiment=e") == values("n", "op=twice", "grid.n=range(8,40,8)") == [8, 16, 24, 32]


@pytest.mark.parametrize(
    ("overrides", "text"),
    [
        ("sample.params.nn=[1]", "sample.params.nn: is not a parameter.*Did you mean 'n'"),
        ("sample.params.n={min:5}", "sample.params.n: needs both ends"),
        ("sample.params.n={min:5,max:1}", "min first"),
        ("sample.params.n={min:1,mx:9}", "Did you mean 'max'"),
        ("sample.params.n={min:0.5,max:9}", "takes whole numbers"),
        ("sample.params.n={min:1,max:9,rank:2}", "has no rank"),
        ("sample.params.n=[]", "is empty"),
        ("sample.params.mode={min:1,max:9}", "List its values"),
        ("sample.params.n=[1] grid.n=[2]", "in `grid` too"),
        ("sample.params.n=[1] tune.params.n=[2]", "in `sample` too"),
        ("sample.params.n=[7,9]", "none of 2 rows can run.*requires n % 2 == 0"),
        ("sample.params.n=[100000000]", "763 MiB. Raise sample.max_mib"),
        ("sample.params.n=[2] sample.count=2000000", "sample: .*2,000,000 cases"),
        ("sample.count=5", "sample.params: is missing"),
        ("grid.n='range(1,x)'", "grid.n: .*cannot be read"),
    ],
)
def test_a_wrong_sample_is_refused_with_its_key(twice, overrides, text):
    twice(requires="n % 2 == 0")
    with pytest.raises(ConfigError, match=text):
        plan("op=twice", *overrides.split())
