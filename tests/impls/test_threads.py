"""Parallel builds, and the ranks of a collective, read one source's declarations at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from runner.cases.recipe import Recipe
from runner.impls.bare_kernel import find_kernel

THREADS = 8
FIELDS = 200  # so that reading the struct takes many turns


@pytest.fixture
def recipes(tmp_path):
    source = tmp_path / "k.asc"
    fields = " ".join(f"long field{at};" for at in range(FIELDS))
    source.write_text(f"struct Plan {{ {fields} }};\ntemplate <int N> __global__ void k(Plan plan) {{}}\n")
    return [Recipe((source,), kernel=f"k<{at}>") for at in range(THREADS)]


@pytest.fixture
def at_once():
    def run(work, items):
        start = threading.Barrier(len(items))

        def begin(item):
            start.wait()
            return work(item)

        with ThreadPoolExecutor(len(items)) as threads:
            return list(threads.map(begin, items))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield run
    sys.setswitchinterval(interval)


def test_every_variant_takes_a_struct_as_the_runner_passes_it(recipes, at_once):
    """A launcher that took it by value would run the kernel on whatever lies on the stack."""
    with pytest.raises(ValueError, match="does not declare"):  # which leaves one reading for all to share
        find_kernel(Recipe(recipes[0].sources, kernel="other"))
    taken = at_once(lambda recipe: find_kernel(recipe).parameters[0], recipes)
    assert [(each.type, each.reference) for each in taken] == [("Plan*", True)] * THREADS


def test_every_rank_gets_the_same_struct(recipes, at_once):
    declarations = find_kernel(recipes[0]).declarations
    (ctype,) = set(at_once(declarations.ctype, ["Plan"] * THREADS))
    assert declarations.ffi.sizeof(ctype) == 8 * FIELDS
