"""Builds rows and stores them as a sweep would."""

import dataclasses
import hashlib
import statistics

from runner.results.folder import create_sweep_folder, link_latest
from runner.results.journal import Journal
from runner.results.row import ACCEPTED_BY_DEFAULT, Row
from runner.results.store import merge

HOSTILE = "=1+1 | [bold]x[/bold] </script><img src=x onerror=\"document.title='owned'\"> \x1b]0;t\x07 & 中文"


def make_row(time_us=None, *, op="add", impl="custom", dtype="fp32", status="pass", params=None, **fields):
    params = {"n": 1024} if params is None else params
    shared = {name: value for name, value in params.items() if name != "block_dim"}
    values = {
        "sweep_id": "sweep",
        "case_id": _digest(op, impl, dtype, params),
        "problem_id": _digest(op, dtype, shared),
        "accepted": status in ACCEPTED_BY_DEFAULT,
        "backend": "host",
        "device": "host:Test CPU",
        "started_at": 1_700_000_000.0,
        "runner_version": "0.1.0",
    }
    if time_us is not None:
        samples = fields.get("samples_us") or tuple(time_us * (1 + step / 500) for step in range(-5, 6))
        values |= _timings(time_us, samples, fields.get("bytes", 4096))
    return Row(op=op, impl=impl, dtype=dtype, status=status, params=params, **(values | fields))


def append_rows(folder, rows):
    with Journal(folder) as journal:
        for row in rows:
            journal.append(row)


def store_sweep(output_dir, rows, name="demo", merged=True):
    folder = create_sweep_folder(output_dir, name)
    link_latest(output_dir, folder)
    placed = [dataclasses.replace(row, sweep_id=folder.name, position=at) for at, row in enumerate(rows)]
    append_rows(folder, placed)
    if merged:
        merge(folder)
    return folder


def _timings(time_us, samples, size):
    return {
        "timer": "event",
        "cache": "cold",
        "statistic": "median",
        "warmup": 3,
        "repeat": len(samples),
        "rounds": 1,
        "time_us": time_us,
        "median_us": statistics.median(samples),
        "mean_us": statistics.fmean(samples),
        "std_us": (statistics.fmean((each - statistics.fmean(samples)) ** 2 for each in samples)) ** 0.5,
        "min_us": min(samples),
        "max_us": max(samples),
        "samples_us": samples,
        "bytes": size,
        "gbps": size / time_us / 1000,
    }


def _digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def varied_rows():
    """Two impls in two dtypes over five sizes, with everything that the report can chart."""
    rows = []
    for impl, slowness in (("custom", 1), ("aclnn", 1.5)):
        for dtype, width in (("fp32", 4), ("bf16", 2)):
            for n in (2**10, 2**13, 2**16, 2**19, 2**22):
                time_us = 4 + slowness * n * width / 9000
                fields = {
                    "bytes": 3 * n * width,
                    "flops": float(n),
                    "tflops": n / time_us / 1e6,
                    "peak_gbps": 40.0,
                    "peak_tflops": 0.2,
                    "tolerance_used": 0.1 * width * slowness,
                    "baseline": "aclnn",
                    "repro": f"python -m runner op=add impls=[{impl}] dtypes=[{dtype}] params.n={n}",
                }
                rows.append(
                    make_row(time_us, impl=impl, dtype=dtype, params={"n": n, "alpha": 1.5}, **fields)
                )
    return rows


def probe_rows():
    refusal = {"status": "unsupported", "accepted": True, "stage": "phase1", "error_code": 161002}
    return [
        make_row(op="cast_nz", dtype="fp16"),
        make_row(op="cast_nz", dtype="bf16", message="bf16 is not supported", **refusal),
        make_row(op="rms_norm", dtype="fp16", status="error", stage="launch", error_code=361001),
        make_row(op="all_reduce", dtype="fp16", status="skipped", message="needs two devices"),
    ]
