import pytest

from runner.errors import SkippedError
from runner.worker.messages import AvailableDevices
from runner.worker.ranks import RetiredError, choose_devices


def test_ranks_are_the_first_working_devices():
    assert choose_devices(AvailableDevices(listed=(4, 5, 6, 7), working=(4, 6, 7)), 2) == (4, 6)


def test_too_few_listed_devices_skip_a_collective():
    with pytest.raises(SkippedError, match="needs 3 devices, and `devices` lists 2"):
        choose_devices(AvailableDevices(listed=(0, 1), working=(0,)), 3)


def test_a_retired_device_is_an_error_and_not_a_skip():
    with pytest.raises(RetiredError, match=r"\[1\] were retired"):
        choose_devices(AvailableDevices(listed=(0, 1), working=(0,)), 2)
