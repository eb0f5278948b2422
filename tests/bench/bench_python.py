"""Python impls beside torch.utils.benchmark, the plugin beside a plain test file, and the golden cache."""

import os
import sys
from pathlib import Path
from statistics import median

os.environ["OMP_NUM_THREADS"] = "1"  # for both sides: torch.utils.benchmark's default

import torch
from torch.utils.benchmark import Timer

import runner
from tests.bench.harness import RUNNER, Table, run_process, scratch_project

FUNCTIONS = """
import time

import torch

def product(a, b):
    return a @ b

def product_into(a, b, c):
    torch.mm(a, b, out=c)

def reference(a, b):
    return (a.double()[:, :, None] * b.double()).sum(dim=1)

def slow_reference(a, b):
    time.sleep(10)
    return a @ b
"""
OP = """
arrays: torch
params: {m: 8, n: 16}
inputs: {a: {shape: [m, n]}, b: {shape: [n, n]}}
outputs: {c: {shape: [m, n]}}
golden: functions.py:reference
impls:
  returning: {python: "functions.py:product"}
  writing: {python: "functions.py:product_into"}
  aclnn: {call: aclnnMatmul, args: [a, b, c, 0]}
"""
EXPERIMENT = f"""
defaults: [{{override /op: product}}]
grid: {{m: {list(range(1, 301))}}}
timing: {{timer: none}}
"""
PLAIN_TESTS = """
import pytest
import torch

from functions import product, reference

@pytest.mark.parametrize("m", range(1, 301))
def test_product(m):
    a, b = torch.rand(m, 16) * 2 - 1, torch.rand(16, 16) * 2 - 1
    torch.testing.assert_close(product(a, b), reference(a, b).float())
"""
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest")
TURNS = 5


def peer_us(function, *arguments):
    timer = Timer("function(*arguments)", globals={"function": function, "arguments": arguments})
    return timer.blocked_autorange(min_run_time=1).median * 1e6


def timers():
    functions = {}
    exec(FUNCTIONS, functions)
    n = 256
    n = 16 * round(n * (1000 / peer_us(torch.mm, torch.rand(n, n), torch.rand(n, n))) ** (1 / 3) / 16)
    a, b, c = torch.rand(3, n, n)
    table = Table(
        f"An fp32 product of {n} x {n}, on one thread; median us.", "Impl", "Runner", "Peer", "Ratio"
    )
    for impl, call in {"returning": ("product", a, b), "writing": ("product_into", a, b, c)}.items():
        given = {"op": "product", "impls": [impl], "params": {"m": n, "n": n}, "timing.cache": "hot"}
        given |= {"op.golden": "functions.py:product", "timing.repeat": 1000}
        turns = [
            (runner.run(given, quiet=True).time_us[0], peer_us(functions[call[0]], *call[1:]))
            for _ in range(TURNS)
        ]
        ratio = median(ours / theirs for ours, theirs in turns)
        times = (f"{median(each):.0f}" for each in zip(*turns, strict=True))
        table.row(impl, *times, f"{ratio:.3f}", met=abs(ratio - 1) <= 0.05)
    return table.missed


def plugin():
    table = Table(
        "\n300 small cases with a torch reference; median seconds.", "Impl", "Plugin", "Plain file", "Ratio"
    )
    for impl in ("aclnn", "returning"):
        commands = (
            [*PYTEST, "--runner", "conf", "--runner-set", f"impls=[{impl}]"],
            [*PYTEST, "test_plain.py"],
        )
        _, *turns = ([run_process(*each).seconds for each in commands] for _ in range(1 + TURNS))
        ours, theirs = map(median, zip(*turns, strict=True))
        table.row(impl, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}", met=ours <= 1.5 * theirs)
    return table.missed


def golden_cache(folder):
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    command = (
        *RUNNER,
        "op=product",
        "impls=[aclnn]",
        "op.golden=functions.py:slow_reference",
        "timing.timer=none",
    )
    first, second = (run_process(*command).seconds for _ in range(2))
    table = Table("\nOne case whose golden takes 10 s; seconds.", "First run", "Second run")
    table.row(f"{first:.1f}", f"{second:.1f}", met=second < first - 9)
    return table.missed


def main():
    with scratch_project() as folder:
        files = {"functions.py": FUNCTIONS, "test_plain.py": PLAIN_TESTS}
        for name, text in (
            files | {"conf/op/product.yaml": OP, "conf/experiment/small.yaml": EXPERIMENT}
        ).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        return int(any([timers(), plugin(), golden_cache(folder)]))


if __name__ == "__main__":
    sys.exit(main())
