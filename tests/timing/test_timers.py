"""The order of a sample, on a device that only notes what it is asked."""

import time
from functools import partial
from types import SimpleNamespace

import pytest
from cffi import FFI

from runner.backends.context import DeviceContext
from runner.backends.interface import Eviction
from runner.errors import DeviceError
from runner.timing.timers import EventTimer, TimedLaunch, WallTimer

ffi = FFI()
ffi.cdef("typedef struct { int64_t values[100]; } large;")
CACHE_BYTES = 1000
SYNCS = ["wait", "wait for the device"]


class Notebook:
    """The device and the launcher in one."""

    def __init__(self, steps=("launch",), failing=None, is_host=True):
        self.info = SimpleNamespace(cache_bytes=CACHE_BYTES, is_host=is_host)
        self.notes = []
        self.delays_us = []
        self._failing = failing
        self.calls = [self.c_call(name) for name in steps]

    def c_call(self, name):
        return partial(ffi.callback("int(void*)", lambda _: self.note(name)), ffi.NULL)

    def note(self, name):
        self.notes.append(name)
        return 507015 * (name == self._failing)

    def launch(self):
        launcher = SimpleNamespace(
            arm=lambda fresh=False: self.note("phase 1") or self.calls,
            error=lambda call, code: DeviceError("launch", f"step {self.calls.index(call)}", code),
        )
        return TimedLaunch(DeviceContext(self), 1, launcher, lambda: self.note("restore"), False, None, None)

    def __getattr__(self, name):
        return {
            "create_eviction": lambda size, owner: Eviction("", lambda stream: self.note(f"evict {size}")),
            "create_hold": lambda owner: None,
            "create_event": partial(next, self.__dict__.setdefault("_events", iter(["start", "stop"]))),
            "destroy_event": None,
            "recorder": lambda event, stream: self.c_call(event),
            "waiter": lambda stream: self.c_call("wait" if stream else "wait for the device"),
            "queue_delay": lambda duration_us, stream: (
                self.delays_us.append(duration_us) or self.note("delay")
            ),
            "elapsed_us": lambda start, stop: 12.5,
            "error": lambda stage, call, code: DeviceError(stage, call, code),
        }[name]


def test_a_cold_event_sample():
    device = Notebook(is_host=False)
    assert EventTimer(device.launch(), cold=True, launch_us=1000).take(1)[0].time_us == 12.5
    sample = ["phase 1", "delay", "restore", "evict 1000", "start", "launch", "stop", "wait", *SYNCS]
    assert device.notes == [*sample, "phase 1", "restore", "wait", "launch", *SYNCS]  # and the second look


def test_a_launch_call_that_outlasts_the_delay_is_taken_again_behind_a_longer_one():
    device = Notebook(is_host=False)
    device.calls = [lambda: time.sleep(0.001)]
    timer = EventTimer(device.launch(), cold=False, launch_us=5)
    assert len([*timer.take(1), *timer.take(1)]) == 2
    assert device.delays_us == [110, 1000, 1000]


def test_a_rank_keeps_such_a_sample_as_the_others_would_not_launch_again():
    device = Notebook(is_host=False)
    device.calls = [lambda: time.sleep(0.001)]
    launch = device.launch()
    launch.context.communicator = SimpleNamespace(queue_barrier=lambda stream: None)
    timer = EventTimer(launch, cold=False, launch_us=5)
    assert len([*timer.take(1), *timer.take(1)]) == 2
    assert device.delays_us == [110, 1000]


def test_a_hot_wall_sample():
    device = Notebook()
    (sample,) = WallTimer(device.launch(), cold=False).take(1)
    assert device.notes == ["phase 1", "restore", "wait", "launch", *SYNCS]
    assert 0 < sample.launch_us < sample.time_us


def test_the_wall_timer_can_wait_for_every_stream():
    device = Notebook()
    WallTimer(device.launch(), cold=True, whole_device=True).take(1)
    assert device.notes[-3:] == ["wait for the device", "launch", "wait for the device"]


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("kind", ["bare", "python", "large"])
def test_every_step_lies_between_the_events(count, kind):
    steps = [f"step {index}" for index in range(count)]
    device = Notebook(steps)
    if kind == "python":
        device.calls = [partial(device.note, name) for name in steps]
    if kind == "large":  # too much for the relay to pass on

        def step(name, struct):
            return device.note(name if list(struct.values) == list(range(100)) else "garbled")

        struct = ffi.new("large*", [list(range(100))])
        device.calls = [partial(ffi.callback("int(large)", partial(step, name)), struct[0]) for name in steps]
    timer = EventTimer(device.launch(), cold=False, launch_us=0)
    timer.take(1)
    timer.take(1)
    assert device.notes == ["phase 1", "restore", "start", *steps, "stop", *SYNCS] * 2


@pytest.mark.parametrize(("failing", "stage"), [("b", "launch"), ("start", "sync"), ("stop", "sync")])
def test_no_failure_is_lost(failing, stage):
    device = Notebook(["a", "b", "c"], failing)
    with pytest.raises(DeviceError) as raised:
        EventTimer(device.launch(), cold=False, launch_us=0).take(1)
    assert (raised.value.stage, raised.value.code) == (stage, 507015)
    assert ("c" in device.notes) == (failing != "b")
