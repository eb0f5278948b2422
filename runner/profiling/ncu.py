"""NVIDIA's Nsight Compute, which writes one report and prints it as CSV on request."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd

from runner.backends.interface import Install
from runner.errors import BackendError
from runner.profiling.counters import MOST_KERNELS, Counters, Pipe

_OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"
_COMPUTING = {
    f"sm__throughput{_OF_PEAK}": "SM",
    f"sm__pipe_tensor_cycles_active{_OF_PEAK}": "tensor",
    f"sm__pipe_fma_cycles_active{_OF_PEAK}": "FMA",
    f"sm__pipe_alu_cycles_active{_OF_PEAK}": "ALU",
    f"sm__pipe_fp64_cycles_active{_OF_PEAK}": "FP64",
}
_MOVING = {
    "l1tex__throughput.avg.pct_of_peak_sustained_active": "L1",
    f"lts__throughput{_OF_PEAK}": "L2",
    f"gpu__dram_throughput{_OF_PEAK}": "DRAM",
}
_BYTES_PER_SECOND = {
    "dram__bytes_read.sum.per_second": "DRAM read",
    "dram__bytes_write.sum.per_second": "DRAM write",
}


class Ncu:
    name = "ncu"
    saturated_pct = 60.0

    def __init__(self, install: Install) -> None:
        toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda", "bin")
        found = shutil.which("ncu") or shutil.which("ncu", path=toolkit)
        if found is None:
            raise BackendError(
                f"There is no ncu on PATH or in {toolkit}. Install Nsight Compute. Kernel times alone need "
                "no tool: use timing.timer=kernel."
            )
        self._program = found

    def command(self, program: Path, folder: Path) -> list[str]:
        every = ["--target-processes=all", f"--launch-count={MOST_KERNELS}"]
        return [self._program, "--set=full", *every, f"--export={folder / 'report'}", str(program)]

    def read(self, folder: Path) -> list[Counters]:
        report, table = next(folder.glob("report.ncu-rep*"), None), folder / "report.csv"
        if report is None:
            return []
        as_csv = [self._program, f"--import={report}", "--csv", "--page=raw", "--print-units=base"]
        with table.open("wb") as file:
            subprocess.run(as_csv, stdout=file, env=os.environ | {"LC_ALL": "C"}, check=False)
        rows = pd.read_csv(table, skiprows=[1], thousands=",")  # the second line has the units
        return [_counters(row) for _, row in rows.iterrows()]


def _counters(row: pd.Series) -> Counters:
    numbers: dict[str, float] = pd.to_numeric(row, errors="coerce").dropna().to_dict()  # type: ignore[assignment]
    time_ns = numbers.get("gpu__time_duration.sum")
    return Counters(
        str(row["Kernel Name"]),
        None if time_ns is None else time_ns / 1000,
        [
            Pipe(name, numbers[metric], metric in _MOVING)
            for metric, name in (_COMPUTING | _MOVING).items()
            if metric in numbers
        ],
        {way: numbers[metric] / 1e9 for metric, way in _BYTES_PER_SECOND.items() if metric in numbers},
        numbers.get("lts__t_sector_hit_rate.pct"),
    )
