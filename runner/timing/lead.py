"""Keeps a stream waiting, so that the host has queued a whole sample before the device begins it."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from runner.backends.context import DeviceContext
from runner.backends.interface import Hold

# The delay covers twice the launch call, and queueing the events and the set-up. A launcher that syncs
# inside the call lasts as long as its kernel, hence the limit.
_BASE_US = 100.0
_LIMIT_US = 1000.0
_TRIAL_LIMIT_US = 8000.0  # a slow call varies more, so the wait for its delay must be longer to show
_DECIDING_TRIALS = 2  # that must agree, as a disturbance can turn one either way


class Lead:
    """A delay, or a hold where the device has one and trials show that the launcher does not sync."""

    def __init__(self, context: DeviceContext, launch_us: float) -> None:
        self._device = context.device
        self._probed_us = launch_us
        self._is_rank = context.communicator is not None  # it can neither wait nor launch again on its own
        self._on_trial = None if self._is_rank else context.hold
        self._trials: list[bool] = []  # whether the launch call waited for the delay
        self._trial_us = min(max(launch_us / 2, _LIMIT_US), _TRIAL_LIMIT_US)
        self._hold: Hold | None = None
        self._delay_us = _LIMIT_US if self._on_trial else _delay_us(launch_us)

    def ahead(self, stream: int) -> AbstractContextManager[None]:
        if self._hold:
            return self._hold.holding(stream)
        self._device.queue_delay(self._trial_us if self._on_trial else self._delay_us, stream)
        return nullcontext()

    def sufficed(self, launch_us: float) -> bool:
        """Whether to keep the latest sample. If not, the next one gets a better lead."""
        if self._hold:
            self._hold = None if self._hold.ran_out else self._hold
            return self._hold is not None
        if self._on_trial:
            waited = launch_us > self._probed_us + self._trial_us / 2
            self._trials.append(waited)
            if self._trials.count(waited) < _DECIDING_TRIALS:
                return False
            self._hold, self._on_trial = None if waited else self._on_trial, None
            return waited
        if launch_us < self._delay_us or self._delay_us == _LIMIT_US:
            return True
        self._delay_us = _delay_us(launch_us)
        return self._is_rank


def _delay_us(launch_us: float) -> float:
    return min(_BASE_US + 2 * launch_us, _LIMIT_US)
