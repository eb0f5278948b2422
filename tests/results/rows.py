"""Builds rows and stores them as a sweep would."""

import dataclasses
import hashlib
import statistics

from runner.results.folder import create_sweep_folder, link_latest
from runner.results.journal import Journal
from runner.results.store import merge
from runner.row import ACCEPTED_BY_DEFAULT, Row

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
