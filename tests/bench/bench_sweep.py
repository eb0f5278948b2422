"""What the runner itself costs, in whole processes: a sweep, a case, a job, and several devices."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

import runner
from tests.bench.harness import HERE, RUNNER, Table, Usage, run_process, scratch_project
from tests.conftest import CHECKOUT, build_library

ROUNDS = 5
FLAT = 1.1  # the most that memory may grow
HOST = (*RUNNER, "backend=host")
TINY = (*HOST, "op=mhc_post", "impls=[custom]", "dtypes=[fp32]", "params.seq=2", "timing.timer=none")


def interleaved(*commands, rounds=ROUNDS):
    """The median time and the largest memory of each command, after one round that fills the file cache."""
    runs = [[run_process(*command) for command in commands] for _ in range(rounds + 1)][1:]
    return [
        Usage(statistics.median(run.seconds for run in own), max(run.peak_mib for run in own))
        for own in zip(*runs, strict=True)
    ]


def whole_sweep():
    flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
    subprocess.run(
        [os.environ.get("CXX", "c++"), *flags, HERE / "bare_mhc_post.cpp", "-o", "libbare.so"], check=True
    )
    bare_script = (sys.executable, HERE / "bare_mhc_post.py", "./libbare.so")
    ours, bare = interleaved((*HOST, "experiment=mhc_post_sweep"), bare_script)
    caption = (
        "mhc_post_sweep with every guard on. Bar: 0.8x the script's time, and no process above its memory."
    )
    table = Table(caption, "Figure", "Runner", "Bare script", "Ratio")
    for name, unit, mine, theirs, bar in (
        ("Time", "{:.2f} s", ours.seconds, bare.seconds, 0.8),
        ("Largest process", "{:.0f} MiB", ours.peak_mib, bare.peak_mib, 1),
    ):
        table.row(
            name, unit.format(mine), unit.format(theirs), f"{mine / theirs:.2f}x", met=mine <= bar * theirs
        )
    return table.missed


def tiny_cases():
    counts = (1, 300, 1000)
    sweeps = [(*TINY, f"grid.dim=range(1,{count + 1})") for count in counts]
    usages = interleaved(*sweeps, rounds=2)
    workers_mib = [worker_mib(sweep[len(RUNNER) :]) for sweep in sweeps]
    caption = "\nTiny checked cases, untimed, less a sweep of one. Bar: 3 ms a case, and flat memory."
    table = Table(caption, "Cases", "Whole process", "Per case", "Worker", "The merge")
    for count, usage, worker in zip(counts, usages, workers_mib, strict=True):
        each_ms = 1e3 * (usage.seconds - usages[0].seconds) / (count - 1) if count > 1 else None
        flat = worker <= FLAT * workers_mib[0] and usage.peak_mib <= FLAT * usages[0].peak_mib
        cells = (f"{usage.seconds:.2f} s", f"{each_ms:.2f} ms" if each_ms else "", f"{worker:.0f} MiB")
        table.row(str(count), *cells, f"{usage.peak_mib:.0f} MiB", met=each_ms and each_ms <= 3 and flat)
    return table.missed


def worker_mib(overrides):
    run_process(sys.executable, HERE / "worker_memory.py", *overrides)
    return int(Path("worker_kib").read_text()) / 1024


def one_case():
    release = os.environ.get("RELEASE_PYTHON", CHECKOUT / "build/release/venv/bin/python")
    table = Table(
        "\nA sweep of one tiny case. Bar: 1.1x the first release.", "Timing", "Runner", "Release", "Ratio"
    )
    for timing in ("timer=none", "repeat=10"):
        words = [*(word for word in TINY[1:] if not word.startswith("timing")), f"timing.{timing}"]
        ours, theirs = interleaved((sys.executable, *words), ("env", "-u", "PYTHONPATH", release, *words))
        ratio = ours.seconds / theirs.seconds
        table.row(
            timing, f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s", f"{ratio:.2f}x", met=ratio <= 1.1
        )
    return table.missed


def multirun_jobs():
    empty_app = (sys.executable, HERE / "empty_hydra_app.py", "-m")
    commands = [
        (*program, f"{key}=range(1,{count + 1})")
        for program, key in (((*TINY, "-m"), "params.dim"), (empty_app, "+dim"))
        for count in (1, 100)
    ]
    usages = interleaved(*commands, rounds=2)
    ours, peer = (1e3 * (usages[index + 1].seconds - usages[index].seconds) / 99 for index in (0, 2))
    caption = "\nOne job of a multirun of 100, less a multirun of one. Ours runs a tiny case. Bar: 10 ms."
    table = Table(caption, "Runner", "Empty Hydra app", "Ratio")
    table.row(f"{ours:.1f} ms", f"{peer:.1f} ms", f"{ours / peer:.2f}x", met=ours <= 10)
    return table.missed


def four_devices():
    build_library(HERE / "known_length.cpp", Path("libknown_length.so"))
    os.environ["HOSTACL_DEVICES"] = "4"
    sleeping = ("op=known_length", "impls=[timed]", "params.launcher=sleeping", "params.us=250000")
    command = (*HOST, "-cd", HERE / "conf", *sleeping, "grid.copy=range(120)", "timing.timer=none")
    one, four = (run_process(*command, f"devices={devices}") for devices in ("[0]", "all"))
    assert runner.load("outputs/latest").device_id.nunique() == 4
    caption = "\n120 untimed cases whose launcher sleeps for 0.25 s, start-up included. Bar: 3.5x."
    table = Table(caption, "One device", "Four devices", "Speed-up")
    speedup = one.seconds / four.seconds
    table.row(f"{one.seconds:.1f} s", f"{four.seconds:.1f} s", f"{speedup:.2f}x", met=speedup >= 3.5)
    return table.missed


def main(names):
    parts = [whole_sweep, one_case, tiny_cases, multirun_jobs, four_devices]
    with scratch_project():
        missed = [part() for part in parts if not names or part.__name__ in names]
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
