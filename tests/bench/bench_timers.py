"""The timers against launchers of known length, and the wall timer against the same loop in C++."""

import ctypes
import statistics
import sys

import runner
from runner.backends.acl.host import host_root
from tests.bench.harness import HERE, Table, scratch_project
from tests.conftest import build_library

OP = ("-cd", str(HERE / "conf"), "op=known_length", "backend=host")
MOST_ERROR = 0.02
MOST_ADDED_US = 1.0
MOST_FINE_ERROR_US = 0.5
FINE_TIMERS = ["event", "kernel", "graph"]
SAMPLES = 5000
LAUNCHERS = {"queued": "queued", "computing": "computes in the call", "syncing": "syncs in the call"}
METHODS = [(timer, cache) for timer in ("event", "wall") for cache in ("hot", "cold")]


def known_lengths():
    frame = runner.run(
        *OP,
        "-m",
        "impls=[timed]",
        f"grid.launcher=[{','.join(LAUNCHERS)}]",
        "grid.us=[200,2000]",
        "timing.timer=event,wall",
        "timing.cache=hot,cold",
        quiet=True,
    )
    assert frame.passed.all()
    caption = f"Median time in us, with automatic warm-up and repeat. Bar: within {MOST_ERROR:.0%}."
    table = Table(caption, "Launcher", "True", *(f"{timer}, {cache}" for timer, cache in METHODS))
    for (launcher, length), rows in frame.groupby(["param_launcher", "param_us"], sort=False):
        times = rows.set_index(["timer", "cache"]).time_us[METHODS]
        cells = [f"{time:.1f} ({time / length - 1:+.1%})" for time in times]
        table.row(
            LAUNCHERS[launcher], str(length), *cells, met=(times / length - 1).abs().max() <= MOST_ERROR
        )
    return table.missed


def short_kernels():
    """Where a pair of events is coarse."""
    words = ("-m", "impls=[timed]", "grid.launcher=[queued]", "grid.us=[2,20,200]", "timing.cache=hot")
    frame = runner.run(*OP, *words, f"timing.timer={','.join(FINE_TIMERS)}", quiet=True)
    assert frame.passed.all()
    bar = f"within {MOST_ERROR:.0%} or {MOST_FINE_ERROR_US} us"
    caption = f"\nQueued kernels with a hot cache. Bar, for kernel and graph: {bar}."
    table = Table(caption, "True", *FINE_TIMERS)
    for length, rows in frame.groupby("param_us"):
        times = rows.set_index("timer").time_us[FINE_TIMERS]
        error_us = (times.drop("event") - length).abs().max()
        met = error_us <= max(MOST_ERROR * length, MOST_FINE_ERROR_US)
        table.row(str(length), *(f"{time:.2f}" for time in times), met=met)
    return table.missed


def wall_overhead(library):
    method = ("timing.timer=wall", "timing.cache=hot", "timing.warmup=100", f"timing.repeat={SAMPLES}")
    ours = runner.run(*OP, "impls=[trivial]", *method, "timing.rounds=5", quiet=True).median_us[0]
    ctypes.CDLL(str(host_root() / "lib64/libascendcl.so"), ctypes.RTLD_GLOBAL)
    samples = (ctypes.c_double * SAMPLES)()
    assert ctypes.CDLL(str(library)).time_trivial(samples, ctypes.c_int64(SAMPLES)) == 0
    peer = statistics.median(samples)
    caption = f"\nOne sample of a nine-argument launcher that does nothing. Bar: {MOST_ADDED_US:g} us added."
    table = Table(caption, "Wall timer", "The same loop in C++", "Added")
    table.row(f"{ours:.2f} us", f"{peer:.2f} us", f"{ours - peer:.2f} us", met=ours - peer <= MOST_ADDED_US)
    return table.missed


def main():
    with scratch_project() as folder:
        library = build_library(HERE / "known_length.cpp", folder / "libknown_length.so", "-O2")
        return int(any([known_lengths(), short_kernels(), wall_overhead(library)]))


if __name__ == "__main__":
    sys.exit(main())
