"""Which of Hydra's own keys and groups the runner honours. Any other is refused, never ignored."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from runner.config.origins import BadKeyError
from runner.config.tree import Config, select

FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir")
OPEN_MAPPINGS = (  # take any key, so an override needs no +
    "hydra.job.env_set",
    "hydra.callbacks",
    "hydra.sweeper.params",
    "hydra.launcher.additional_parameters",
)
_HONOURED = (
    *FOLDER_KEYS,
    *OPEN_MAPPINGS,
    *("hydra.mode", "hydra.searchpath", "hydra.launcher"),
    *("hydra.job.name", "hydra.job.env_copy", "hydra.job.config"),
)
_ONE_FOLDER = "all jobs write to the sweep's one folder"
_OWN_LOG = "the runner sets up no logging, and writes sweep.log itself"
# The values that say what the runner does anyway, and why there is no other.
_FIXED: dict[str, tuple[tuple[Any, ...], str]] = {
    "hydra.job.chdir": ((False, None), "workers serve many jobs, and stay in the working directory"),
    "hydra.output_subdir": ((None,), "the sweep's folder has config.yaml and command.json instead"),
    "hydra.sweep.subdir": ((".", ""), _ONE_FOLDER),
    "hydra.verbose": ((False,), _OWN_LOG),
    "hydra.job_logging": ((), _OWN_LOG),
    "hydra.hydra_logging": ((), _OWN_LOG),
    "hydra.sweeper.max_batch_size": ((None,), "every job is checked first, and all are launched together"),
    "hydra/job_logging": (("none", "disabled", None), _OWN_LOG),
    "hydra/hydra_logging": (("none", "disabled", None), _OWN_LOG),
    "hydra/sweeper": (("basic",), "every job is checked first, so only the basic sweeper works"),
    "hydra/help": (("default", None), "--help is the runner's own"),
    "hydra/hydra_help": (("default", None), "--hydra-help reads no config"),
}
# What a callback, a launcher or --cfg hydra is told of those.
AS_RUN: Config = {
    "job": {"chdir": False},
    "sweep": {"subdir": "."},
    "output_subdir": None,
    "job_logging": {"version": 1, "root": None},
    "hydra_logging": {"version": 1, "root": None},
}


def is_hydras(key: str) -> bool:
    return key == "hydra" or key.startswith(("hydra.", "hydra/"))


def within(key: str, sections: Iterable[str]) -> str | None:
    """The first of the sections that is the key or holds it."""
    return next((each for each in sections if f"{key}.".startswith(f"{each}.")), None)


def check_keys(keys: Iterable[str], composed: Config) -> None:
    for key in keys:
        value = select(composed, key)
        if not within(key, _HONOURED) and not (isinstance(value, dict) and not within(key, _FIXED)):
            check_choice(key, value)


def check_choice(key: str, value: Any) -> None:
    """For a key, or for the option of one of Hydra's groups."""
    fixed = within(key, _FIXED)
    if fixed is None and "/" in key:  # the keys that its file sets are checked
        return
    allowed, reason = _FIXED[fixed] if fixed else ((), "the runner does not use it")
    if value not in allowed:
        raise BadKeyError(key, f"cannot be honoured: {reason}. Remove it.")
