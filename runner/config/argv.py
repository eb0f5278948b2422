"""Splits a sweep's command line into flags and overrides."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.config.origins import expanded
from runner.errors import ConfigError, nearest

COMMANDS = ("list", "doctor", "new", "build", "show", "report", "compare")
_FLAGS = ("-m", "--multirun", "-cd", "--config-dir", "-c", "--cfg", "--resolve", "-h", "--help", "--version")


@dataclass(frozen=True)
class Arguments:
    overrides: tuple[str, ...] = ()
    multirun: bool = False
    config_dirs: tuple[Path, ...] = ()
    print_config: bool = False


def parse_arguments(argv: Sequence[str]) -> Arguments:
    """Flags may stand anywhere."""
    overrides: list[str] = []
    folders: list[Path] = []
    multirun = print_config = False
    words = iter(argv)
    for word in words:
        flag, _, value = word.partition("=")
        if flag in ("-m", "--multirun"):
            multirun = True
        elif flag in ("-cd", "--config-dir"):
            folders.append(_config_dir(value or next(words, "")))
        elif flag in ("-c", "--cfg"):
            if (value or next(words, "")) != "job":
                raise ConfigError(f"{flag} takes the word job, and then prints the config.")
            print_config = True
        elif flag == "--resolve":  # Hydra's flag; the printed config is always resolved
            continue
        elif word.startswith("-"):
            raise ConfigError(
                f"{flag} is not a flag. {nearest(flag, _FLAGS)} Settings are written key=value."
            )
        elif "=" in word or word.startswith("~"):
            overrides.append(word)
        elif overrides and overrides[-1].count("[") > overrides[-1].count("]"):
            raise ConfigError(f"The shell split '{overrides[-1]} {word}' at the space. Put it in quotes.")
        else:
            raise ConfigError(f"'{word}' is neither a command nor key=value. {nearest(word, COMMANDS)}")
    return Arguments(tuple(overrides), multirun, tuple(folders), print_config)


def _config_dir(given: str) -> Path:
    folder = expanded(given)
    if not given or not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises for some names)
        raise ConfigError(f"-cd: '{given}' is not a folder. Name the one that holds op/ and experiment/.")
    return folder.absolute()
