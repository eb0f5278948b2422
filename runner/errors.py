"""The errors that reach users. Each message says what is wrong and what to do next."""

from __future__ import annotations

import difflib
import reprlib
from collections.abc import Iterable

INSTALL_TORCH = "Install PyTorch: pip install 'ascend-op-runner[torch]'"


class RunnerError(Exception):
    """Ends a command with its message."""

    exit_code = 2


class ConfigError(RunnerError):
    """A config file, an override or a command line is wrong.

    The place comes first and the advice last, so a huge key or value is cut from the middle.
    """

    def __str__(self) -> str:
        lines = super().__str__().split("\n")
        lines[40:-10] = ["..."] * (len(lines) > 50)
        return "\n".join(line if len(line) <= 900 else f"{line[:400]} ... {line[-400:]}" for line in lines)


class BackendError(RunnerError):
    """The backend is missing or unusable."""


class StoreError(RunnerError):
    """Results cannot be written or read."""


class BuildError(RunnerError):
    """A build failed. In a sweep, that costs only the cases that need it."""

    exit_code = 1


class CaseError(Exception):
    """Ends one case with an `error` row; the sweep goes on."""

    def __init__(self, stage: str, message: str, code: int | None = None) -> None:
        super().__init__(stage, message, code)
        self.stage = stage
        self.message = message
        self.code = code

    def __str__(self) -> str:
        return self.message


class DeviceError(CaseError):
    """A runtime call failed, so the process that made it is no longer trusted."""


class UnsupportedError(CaseError):
    """The backend lacks the op or refuses its arguments."""


class SkippedError(CaseError):
    """A stated precondition of the case is not met."""


def shown(value: object) -> str:
    """A value, cut short, in the words of a config."""
    if isinstance(value, bool | None):
        return {True: "true", False: "false", None: "null"}[value]
    if isinstance(value, str):
        return repr(value if len(value) <= 80 else f"{value[:77]}...")
    return reprlib.repr(value)


def nearest(word: object, valid: Iterable[object]) -> str:
    """A sentence that offers the valid word closest to `word`, or lists the valid ones."""
    words = {str(each).lower(): str(each) for each in valid}
    close = difflib.get_close_matches(str(word)[:200].lower(), words, n=1, cutoff=0.6)
    if close:
        return f"Did you mean '{words[close[0]]}'?"
    if not words:
        return "There are none to choose from."
    listed = sorted(words.values())
    return f"Choose from: {', '.join(listed[:30])}{', ...' if len(listed) > 30 else ''}."
