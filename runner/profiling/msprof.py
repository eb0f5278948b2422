"""Huawei's `msprof op`, which writes a folder of CSV files for each kernel."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

import pandas as pd

from runner.backends.interface import Install
from runner.errors import BackendError
from runner.profiling.counters import MOST_KERNELS, Counters, Pipe

_FOLDERS = ("bin", "tools/profiler/bin", "tools/msopt/bin", "tools/msopprof/bin")
_CORES = {"aic": "cube core", "aiv": "vector core"}
_PIPE = re.compile(r"(aic|aiv)_(cube|vec|scalar|mte[123]|fixpipe)_ratio")
_PIPE_NAMES = {"vec": "vector", "mte1": "MTE1", "mte2": "MTE2", "mte3": "MTE3"}
_COMPUTING = ("cube", "vec", "scalar")
_TOTALS = {"read_main_memory_datas(kb)": "GM read", "write_main_memory_datas(kb)": "GM write"}
_PER_CORE = {
    "aiv_gm_to_ub_bw(gb/s)": "GM to UB, per core",
    "aiv_ub_to_gm_bw(gb/s)": "UB to GM, per core",
    "aic_main_mem_read_bw(gb/s)": "GM read, per cube core",
    "aic_main_mem_write_bw(gb/s)": "GM write, per cube core",
}


class Msprof:
    name = "msprof op"
    saturated_pct = 80.0

    def __init__(self, install: Install) -> None:
        own = os.pathsep.join(str(install.root / folder) for folder in _FOLDERS if install.root)
        for path in (own, None):
            for program, words in (("msprof", ["op"]), ("msopprof", [])):
                if found := shutil.which(program, path=path):
                    self._start = [found, *words]
                    return
        raise BackendError(
            f"There is no msprof in {install.root} or on PATH. Install the full CANN toolkit, and source its "
            "set_env.sh. Kernel times alone need no tool: use timing.timer=kernel."
        )

    def command(self, program: Path, folder: Path) -> list[str]:
        every = ["--kernel-name=*", f"--launch-count={MOST_KERNELS}"]  # else it takes only the first
        return [*self._start, f"--output={folder}", *every, str(program)]

    def read(self, folder: Path) -> list[Counters]:
        files = sorted(folder.rglob("OpBasicInfo*.csv"), key=lambda path: (path.stat().st_mtime_ns, path))
        return [_counters(path.parent) for path in files]


def _table(folder: Path, metric: str) -> pd.DataFrame:
    """Rows end in a comma, and releases differ in the case of names. Empty if the file is not there."""
    for path in (*folder.glob(f"{metric}.csv"), *folder.glob(f"{metric}_*.csv")):
        return pd.read_csv(path, index_col=False).rename(columns=lambda name: name.strip().lower())
    return pd.DataFrame()


def _values(table: pd.DataFrame, *columns: str) -> list[float]:
    """A row is a core, and has NA in the columns of the other kind of core."""
    present = (pd.to_numeric(table[column], errors="coerce") for column in columns if column in table)
    return [float(value) for column in present for value in column.dropna()]


def _mean(table: pd.DataFrame, *columns: str) -> float | None:
    values = _values(table, *columns)
    return sum(values) / len(values) if values else None


def _counters(folder: Path) -> Counters:
    basic, memory = _table(folder, "OpBasicInfo"), _table(folder, "Memory")
    time_us = _mean(basic, "task duration(us)")
    gbps = {
        way: sum(kilobytes) * 1024 / time_us / 1e3
        for column, way in _TOTALS.items()
        if time_us and (kilobytes := _values(memory, column))
    }
    gbps |= {way: rate for column, way in _PER_CORE.items() if (rate := _mean(memory, column)) is not None}
    return Counters(
        str(next(iter(basic.get("op name", ())), folder.name)),
        time_us,
        _pipes(_table(folder, "PipeUtilization")),
        gbps,
        _mean(_table(folder, "L2Cache"), *(f"{core}_total_hit_rate(%)" for core in _CORES)),
    )


def _pipes(table: pd.DataFrame) -> list[Pipe]:
    found = [
        (match[1], match[2], share)
        for column in table
        if (match := _PIPE.fullmatch(str(column))) and (share := _mean(table, str(column))) is not None
    ]
    is_mixed = len({core for core, _, _ in found}) > 1
    return [
        Pipe(
            _PIPE_NAMES.get(pipe, pipe) + f" ({_CORES[core]})" * is_mixed, 100 * share, pipe not in _COMPUTING
        )
        for core, pipe, share in found
    ]
