"""The devices of a sweep, one lane each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from runner.backends.interface import Install
from runner.sweep.device_worker import Lane, Observer
from runner.sweep.process import Worker, drive
from runner.worker.ranks import Roster, require_device


class Crew:
    def __init__(self, install: Install, spawn: Callable[[Install], Worker], observer: Observer) -> None:
        self._install = install
        self._observer = observer
        self._new_lane = partial(Lane, install, spawn=spawn, observer=observer)
        self._listed: Sequence[int] = ()
        self._retired: list[Lane] = []
        self.lanes: list[Lane] = []

    def open(self, devices: Sequence[int] | str, spread: bool) -> None:
        """Every device that was asked for must open. Without `spread`, only the first gets a lane."""
        known = [0] if isinstance(devices, str) else devices
        self._open_lanes(known if spread else known[:1])
        info = self.lanes[0].info
        assert info is not None
        self._listed = range(info.count) if isinstance(devices, str) else devices
        require_device(self._install.backend, max(self._listed), info.count)
        if spread:
            self._open_lanes(self._listed[len(self.lanes) :])

    def _open_lanes(self, device_ids: Sequence[int]) -> None:
        self.lanes += map(self._new_lane, device_ids)
        drive(lane.start() for lane in self.lanes)

    @property
    def roster(self) -> Roster:
        retired = [lane.device_id for lane in self._retired]
        return Roster(tuple(self._listed), tuple(each for each in self._listed if each not in retired))

    def retire(self, lane: Lane, problem: str) -> None:
        """The lane may be in the middle of a case, so its worker is left for whoever waits on it to close."""
        if lane in self.lanes:
            self.lanes.remove(lane)
            self._retired.append(lane)
            self._observer.note(f"device {lane.device_id} is retired: {problem}")

    def close(self, gently: bool) -> None:
        for lane in (*self.lanes, *self._retired):
            lane.close(gently and lane in self.lanes)
