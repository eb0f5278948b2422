"""Measures each row's speedup by timing its case in turns with the baseline's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.results.baselines import BASELINE_COLUMNS, Baselines
from runner.results.row import Row, Slot
from runner.results.store import read_table
from runner.sweep.device import DeviceWorkers
from runner.sweep.inspection import InspectedCase
from runner.sweep.observer import Observer
from runner.sweep.pool import DevicePool
from runner.sweep.tasks import Task, run_tasks
from runner.sweep.turns import NotPairedError, Side, Until, time_in_turns
from runner.timing.paired import paired_ratio
from runner.worker.messages import Hold

_PRECISION = 1.04  # the interval's upper end over its lower
_TIME_SHARE = 0.5  # of timing.max_time_s
_PAIRS = 16


class Speedups:
    def __init__(self, inspected: Mapping[Slot, InspectedCase], observer: Observer) -> None:
        self._inspected = inspected
        self._observer = observer
        self._known: dict[Slot, Mapping[str, Any]] = {}
        self._waiting: dict[Slot, Row] = {}

    def add_stored(self, folder: Path) -> None:
        """A resumed sweep may have the baselines already."""
        for row in read_table(folder).select(["case_id", *BASELINE_COLUMNS]).to_pylist():
            self._known.setdefault((row["case_id"], row["variant"]), row)

    def add(self, row: Row) -> None:
        if row.baseline is not None:
            self._known[row.slot] = {name: getattr(row, name) for name in ("case_id", *BASELINE_COLUMNS)}
            self._waiting.pop(row.slot, None)
            if row.time_us and row.impl != row.baseline:
                self._waiting[row.slot] = row

    def pass_over(self) -> None:
        self._waiting.clear()

    def measure(self, pool: DevicePool, record: Callable[[Row], None]) -> None:
        """Of the rows that were added since the last call. Each device takes those that it ran."""
        rows, self._waiting = list(self._waiting.values()), {}
        if not rows or not pool.devices:
            return
        baselines, by_id = Baselines(self._known.values()), {each.device_id: each for each in pool.devices}
        by_device: dict[DeviceWorkers, list[tuple[Row, Mapping[str, Any]]]] = defaultdict(list)
        for row in rows:
            found = baselines.of(self._known[row.slot])
            if found and (found["case_id"], found["variant"]) in self._inspected:
                by_device[by_id.get(row.device_id, pool.devices[0])].append((row, found))

        def work(device: DeviceWorkers) -> Task[None]:
            for row, baseline in by_device[device]:
                if paired := (yield from self._paired(row, baseline, device, pool)):
                    record(paired)

        if count := sum(map(len, by_device.values())):
            self._observer.note(f"timing {count:,} of the cases in turns with their baselines")
        run_tasks(map(work, by_device))

    def _paired(
        self, row: Row, baseline: Mapping[str, Any], device: DeviceWorkers, pool: DevicePool
    ) -> Task[Row | None]:
        cases = self._inspected[row.slot], self._inspected[baseline["case_id"], baseline["variant"]]
        a, b = (
            Side(each.case.impl, device, each.key, each.job, Hold(each.case, pool.available()))
            for each in cases
        )
        seconds = _TIME_SHARE * a.job.settings.timing.max_time_s
        until = Until(lambda ratio: ratio.high <= _PRECISION * ratio.low, seconds, _PAIRS)
        try:
            ratio = paired_ratio((yield from time_in_turns(a, b, until)))
        except NotPairedError as error:
            self._observer.note(f"{a.hold.case.describe()}: its speedup has no interval. {error}")
            return None
        return replace(
            row,
            speedup=ratio.value,
            speedup_low=ratio.low,
            speedup_high=ratio.high,
            baseline_fingerprint=baseline["fingerprint"],
        )
