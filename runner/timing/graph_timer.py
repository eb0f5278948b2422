"""The timer `graph`: events round the replay of several captured launches."""

from __future__ import annotations

from dataclasses import replace

from runner.backends.interface import Call
from runner.errors import CaseError, DeviceError
from runner.timing.span import Sample
from runner.timing.timers import EventTimer, TimedLaunch

# Starting a replay costs some 10 us, which is lost in this much work.
_REPLAY_US = 2000.0
_MOST_LAUNCHES = 100
_ADVICE = "It must only queue work on the `stream` argument. Else use timing.timer=event."


def launches_to_capture(launch: TimedLaunch, cold: bool, time_us: float) -> int:
    """Captured launches follow each other with nothing between, so one that needs a set-up goes alone."""
    if cold or launch.writes_inputs:
        return 1
    return max(1, int(_REPLAY_US / max(time_us, _REPLAY_US / _MOST_LAUNCHES)))


def not_captured(why: str) -> str:
    return f"The launcher cannot be captured in a graph: {why.rstrip('.')}. {_ADVICE}"


class GraphTimer:
    def __init__(self, launch: TimedLaunch, cold: bool, count: int) -> None:
        self._count = count
        replay = _Replay(launch, _capture(launch, count))
        self._replays = EventTimer(replace(launch, launcher=replay), cold, launch_us=0.0)

    def take(self, most: int) -> list[Sample]:
        return [
            each._replace(time_us=each.time_us / self._count, launch_us=each.launch_us / self._count)
            for each in self._replays.take(most)
        ]


class _Replay:
    phase1_us = None

    def __init__(self, launch: TimedLaunch, call: Call) -> None:
        self._device = launch.context.device
        self._calls = [call]

    def arm(self, fresh: bool = False) -> list[Call]:
        return self._calls

    def error(self, call: Call, code: int) -> CaseError:
        return self._device.error("launch", "Replaying the graph", code)


def _capture(launch: TimedLaunch, count: int) -> Call:
    """Leaves poison in the outputs, so the check after timing judges what the replays wrote."""
    device, launcher = launch.context.device, launch.launcher

    def queue_launches() -> None:
        for _ in range(count):
            for call in launcher.arm():
                if code := call():
                    raise launcher.error(call, code)

    is_untouched = launch.watch_outputs()
    try:
        replay = device.capture(launch.stream, queue_launches, launch.resources)
        device.synchronize()
    except DeviceError as error:
        raise DeviceError("timing", not_captured(error.message), error.code) from None
    if not is_untouched():
        raise CaseError("timing", not_captured("it wrote its outputs at once, which no replay would repeat"))
    return replay
