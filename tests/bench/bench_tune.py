"""How near `tune` comes to the best of 1,000 variants in 60 tries, beside random search and Kernel Tuner.

The times come from two cost models, so that the best is known. Each seed draws another problem size.
"""

import contextlib
import io
import itertools
import json
import math
import random
import statistics
import sys
import warnings

import numpy as np

from runner.search.variants import VariantSearch
from tests.bench.harness import Table, scratch_project

BUDGET, SEEDS, NOISE, NEAR = 60, range(20), 0.01, 1.05
STRATEGIES = (
    *("bayes_opt", "genetic_algorithm", "diff_evo", "dual_annealing", "simulated_annealing", "pso"),
    *("greedy_ils", "greedy_mls", "mls", "firefly_algorithm", "hybrid_vndx", "adaptive_tabu_greywolf"),
)


def cdiv(a, b):
    return -(-a // b)


def vector_kernel(rng):
    """Tiles over 40 cores. Buffers overlap copying and computing, and must fit 192 KiB."""
    n, work = int(2 ** rng.uniform(17, 23)), rng.uniform(0.5, 2)
    axes = {
        "tile": [64 << bits for bits in range(10)],
        "blocks": list(range(2, 52, 2)),
        "depth": [1, 2, 3, 4],
    }

    def time(tile, blocks, depth):
        if 3 * 2 * tile * depth > 192 << 10:
            return None
        copy = 0.25 + 6 * tile / min(60e3, 1400e3 / min(blocks, 40))
        compute = 0.05 + work * tile / 12e3
        steady = copy + compute if depth == 1 else max(copy, compute) * (1 + 0.2 / depth**2)
        block = copy + compute + (cdiv(cdiv(n, blocks), tile) - 1) * steady + 0.3 * depth
        return 2 + 0.04 * blocks + cdiv(blocks, 40) * block

    return axes, time, "6 * tile * depth <= 196608"


def cube_kernel(rng):
    """Output tiles in waves over the cores. Ragged tiles are padded, and large ones overflow the buffers."""
    m, n, k = (16 * int(2 ** rng.uniform(4, 8)) for _ in range(3))
    sizes = [32, 64, 128, 192, 256]
    axes = {"tile_m": sizes, "tile_n": sizes, "tile_k": sizes, "blocks": [4, 8, 10, 12, 14, 16, 18, 20]}

    def time(tile_m, tile_n, tile_k, blocks):
        if 4 * tile_m * tile_n > 128 << 10 or 2 * max(tile_m, tile_n) * tile_k > 64 << 10:
            return None
        load = 0.03 + 2 * (tile_m + tile_n) * tile_k / min(200e3, 3000e3 / blocks)
        multiply = 0.02 + tile_m * tile_n * tile_k / 7.4e6
        overlaps = 4 * max(tile_m, tile_n) * tile_k <= 64 << 10
        step = max(load, multiply) if overlaps else load + multiply
        waves = cdiv(cdiv(m, tile_m) * cdiv(n, tile_n), blocks)
        return 2 + 0.04 * blocks + waves * (cdiv(k, tile_k) * step + 0.1 + tile_m * tile_n / 50e3)

    return axes, time, "tile_m * tile_n <= 32768 and tile_m * tile_k <= 32768 and tile_n * tile_k <= 32768"


class Problem:
    """Every search sees the same noisy times, and is judged by the true time of what looked best to it."""

    def __init__(self, seed, stated):
        rng = random.Random(seed)
        self.seed = seed
        self.stated = stated
        self.axes, time, self.fits = (vector_kernel, cube_kernel)[seed % 2](rng)
        self.true = {variant: time(*variant) for variant in itertools.product(*self.axes.values())}
        self.seen = {
            variant: true and true * math.exp(rng.gauss(0, NOISE)) for variant, true in self.true.items()
        }
        assert len(self.true) == 1000

    def allowed(self, variant):
        return not self.stated or self.true[variant] is not None

    def ratio(self, tried):
        timed = [variant for variant in list(dict.fromkeys(tried))[:BUDGET] if self.seen[variant]]
        best = min(filter(None, self.true.values()))
        return self.true[min(timed, key=self.seen.get)] / best if timed else math.inf


def ours(problem):
    tried = []

    def measure(variant):
        tried.append(variant)
        return problem.seen[variant]

    VariantSearch(list(problem.axes.values()), problem.allowed, measure, problem.seed).run(BUDGET)
    assert len(tried) == BUDGET
    return tried


def at_random(problem):
    return random.Random(problem.seed).sample(list(filter(problem.allowed, problem.true)), BUDGET)


def kernel_tuner(problem, strategy):
    """In its simulation mode, which reads the times from a cache file."""
    from kernel_tuner import tune_kernel

    names = list(problem.axes)
    overheads = dict.fromkeys(("compile_time", "verification_time", "benchmark_time"), 0)
    cache = {
        ",".join(map(str, variant)): dict(zip(names, variant, strict=True))
        | {"time": time or "CompilationFailedConfig", **overheads}
        for variant, time in problem.seen.items()
    }
    head = {"device_name": "model", "kernel_name": "k", "problem_size": 1, "objective": "time"}
    with open("cache.json", "w") as file:  # noqa: PTH123
        json.dump(head | {"tune_params_keys": names, "tune_params": problem.axes, "cache": cache}, file)
    random.seed(problem.seed)
    np.random.seed(problem.seed)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        results, _ = tune_kernel(
            *("k", "__global__ void k() {}", 1, [], problem.axes),
            lang="CUDA",
            restrictions=[problem.fits] if problem.stated else None,
            cache="cache.json",
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": BUDGET},
            quiet=True,
        )
    return [tuple(result[name] for name in names) for result in results]


def figures(search, problems):
    ratios = [problem.ratio(search(problem)) for problem in problems]
    return sum(ratio <= NEAR for ratio in ratios), statistics.fmean(ratios), max(ratios)


def compare(stated):
    problems = [Problem(seed, stated) for seed in SEEDS]
    with scratch_project():
        peers = {
            f"Kernel Tuner, {name}": figures(lambda problem, name=name: kernel_tuner(problem, name), problems)
            for name in STRATEGIES
        }
    best = min(peers, key=lambda name: (-peers[name][0], peers[name][1]))
    rows = {"tune": figures(ours, problems), "Random search": figures(at_random, problems)}
    rows[f"{best} (its best of {len(peers)})"] = peers[best]
    overflow = "are ruled out by a constraint" if stated else "fail, and cost a try"
    caption = f"\nThe chosen variant's time over the best's. Those that overflow a buffer {overflow}."
    table = Table(caption, "Search", "Within 5%, of 20", "Mean", "Worst")
    for name, (near, mean, worst) in rows.items():
        met = near >= max(19, *(other[0] for other in rows.values())) if name == "tune" else None
        table.row(name, str(near), f"{mean:.3f}", f"{worst:.3f}", met=met)
    return table.missed


if __name__ == "__main__":
    sys.exit(compare(stated=True) | compare(stated=False))
