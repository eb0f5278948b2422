"""Whatever can be made large is refused with its limit, in a short message."""

import resource

import pytest

from tests.cases.planning import USE_OP, refusal, toy
from tests.conftest import run_runner

__all__ = ["toy"]

LONG = "k" * 50_000
FILES = {
    "key": (f"? {LONG}\n: 1", "is not a key"),
    "dtype": (f"dtypes: [{LONG}]", "is not a dtype"),
    "parameter": (f"params: {{n: {LONG}}}", "is not a number"),
    "tag": (f"tag: {LONG}", "over 1,000 characters"),
    "digits": (f"seed: {'9' * 50_000}", "digits"),
    "keys": ("vars:\n" + "".join(f"  k{i}: 1\n" for i in range(10_001)), "over 10,000 keys"),
    "nested": ("tag: " + "${a." * 500 + "}" * 500, "over 8 deep"),
    "references": ("tag: " + "${seed}" * 1_001, "over 1,000 interpolations"),
    "chain": ("vars:\n" + "".join(f"  k{i}: ${{.k{i + 1}}}\n" for i in range(99)), "chain of over 20"),
    "distinct": ("shapes:\n" + "".join(f"- n: ${{seed}}{i}\n" for i in range(10_001)), "10,000 different"),
    "create": ("tag: \"${oc.create:'[&a [1], *a]'}\"", "aliases inside oc.create"),
    "cases": (f"grid: {{n: {list(range(1_001))}, scale: {list(range(1_001))}}}", "holds 1,000,000"),
}


@pytest.mark.parametrize("name", FILES)
def test_files(toy, name):
    text, message = FILES[name]
    toy.write("conf/experiment/e.yaml", f"{USE_OP}{text}\n")
    found = refusal("experiment=e")
    assert "e.yaml" in found and message in found
    assert len(found) < 1_000


def test_files_that_include_each_other_many_times(toy):
    for level in range(30):
        toy.write(f"conf/experiment/e{level}.yaml", f"defaults: [e{level + 1}@a, e{level + 1}@b]\n")
    toy.write("conf/experiment/e30.yaml", "")
    assert "includes over 100 files" in refusal("experiment=e0")


def test_a_huge_table_under_a_cap_on_memory(toy):
    toy.write("big.csv", "n\n" + "1234567\n" * 3_000_000)
    cap = lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))  # noqa: E731
    ended = run_runner("op=toy", "shapes=big.csv", "isolate=false", preexec_fn=cap)
    assert ended.code == 2
    assert ended.err.endswith("big.csv: has over 1,000,000 rows, or 2,000,000 lines. Split it.\n")
