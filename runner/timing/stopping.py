"""When to stop warming up, and when to stop sampling."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Protocol

from runner.timing.statistics import median_error


class StoppingRule(Protocol):
    @property
    def most(self) -> int:
        """It stops at this many samples at the latest."""

    def reason(self, samples: Sequence[float], elapsed_s: float) -> str | None:
        """Why to stop now, or None to go on."""


@dataclass(frozen=True)
class Count:
    most: int

    def reason(self, samples: Sequence[float], elapsed_s: float) -> str | None:
        return "count" if len(samples) >= self.most else None


@dataclass(frozen=True)
class UnlessSlow:
    """Cuts another rule short once even the quickest sample is over a limit."""

    rule: StoppingRule
    limit_us: float
    least_s: float = 0.0
    least: int = 3

    @property
    def most(self) -> int:
        return self.rule.most

    def reason(self, samples: Sequence[float], elapsed_s: float) -> str | None:
        if (
            len(samples) >= self.least
            and elapsed_s >= self.least_s
            and all(each > self.limit_us for each in samples)
        ):
            return "slow"
        return self.rule.reason(samples, elapsed_s)


@dataclass(frozen=True)
class Settled:
    """Ends a warm-up once the samples no longer get quicker."""

    cap_s: float
    least_s: float = 0.05  # clocks and thread pools take tens of milliseconds to wake
    window: int = 3
    drift: float = 0.02
    most: int = sys.maxsize

    def reason(self, samples: Sequence[float], elapsed_s: float) -> str | None:
        if samples and elapsed_s >= self.cap_s:
            return "time_cap"
        if elapsed_s < self.least_s or len(samples) < 2 * self.window:
            return None
        earlier, latest = samples[-2 * self.window : -self.window], samples[-self.window :]
        return "stable" if median(latest) >= (1 - self.drift) * median(earlier) else None


@dataclass
class Stable:
    """Ends sampling once the median is known well enough."""

    cap_s: float
    error: float = 0.005
    least: int = 10
    least_s: float = 0.05  # ten quick samples in a row can all sit in one disturbance
    least_at_cap: int = 3
    most: int = 5000  # every sample is stored
    _next_look: int = 0

    def reason(self, samples: Sequence[float], elapsed_s: float) -> str | None:
        count = len(samples)
        at_cap = count >= self.most or (elapsed_s >= self.cap_s and count >= self.least_at_cap)
        if count >= self.least and (at_cap or (elapsed_s >= self.least_s and count >= self._next_look)):
            self._next_look = count + count // 16  # sorting after every sample would outlast a quick kernel
            if median_error(samples) <= self.error:
                return "stable"
        if at_cap:
            return "sample_cap" if count >= self.most else "time_cap"
        return None
