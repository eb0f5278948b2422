"""Splits a sweep's command line into flags and overrides."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.config.origins import expanded
from runner.errors import ConfigError, nearest

COMMANDS = (
    "list",
    "doctor",
    "new",
    "import",
    "shrink",
    "build",
    "show",
    "report",
    "compare",
    "history",
    "profile",
)
_SHORT = {
    "-m": "--multirun",
    "-r": "--run",
    "-cd": "--config-dir",
    "-cp": "--config-path",
    "-cn": "--config-name",
    "-c": "--cfg",
    "-p": "--package",
    "-i": "--info",
}
_SWITCHES = ("--multirun", "--run", "--resolve", "--hydra-help")  # a printed config is always resolved
_WORDS = {
    "--cfg": ("job", "hydra", "all"),
    "--info": ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath"),
}


@dataclass(frozen=True)
class Arguments:
    overrides: tuple[str, ...] = ()
    multirun: bool = False
    config_dirs: tuple[Path, ...] = ()  # each -cd, then -cp
    config_path: bool = False  # whether -cp takes the place of ./conf
    config_name: str | None = None
    cfg: str | None = None
    package: str | None = None
    hydra_flags: tuple[str, ...] = ()  # that Hydra answers itself

    @property
    def folders(self) -> list[Path]:
        """In search order, before the bundled one."""
        return [*self.config_dirs, *([] if self.config_path else [Path.cwd() / "conf"])]


def parse_arguments(argv: Sequence[str]) -> Arguments:
    """Flags may stand anywhere."""
    overrides: list[str] = []
    folders: list[Path] = []
    flags: dict[str, str] = {}
    words = list(reversed(argv))
    while words:
        word = words.pop()
        typed, _, value = word.partition("=")
        flag = _SHORT.get(typed, typed)
        if flag in _SWITCHES:
            flags[flag] = ""
        elif flag in _SHORT.values():
            if (
                flag == "--info"
                and not value
                and not (words and words[-1][:1].isalpha() and "=" not in words[-1])
            ):
                value = "all"
            flags[flag] = _checked(flag, value or (words.pop() if words else ""))
            folders += [Path(flags[flag])] if flag == "--config-dir" else []
        elif word.startswith("-"):
            known = [*_SHORT, *_SHORT.values(), *_SWITCHES, "--shell-completion", "--help", "--version"]
            raise ConfigError(f"{flag} is not a flag. {nearest(flag, known)} Settings are written key=value.")
        elif "=" in word or word.startswith("~"):
            overrides.append(word)
        elif overrides and overrides[-1].count("[") > overrides[-1].count("]"):
            raise ConfigError(f"The shell split '{overrides[-1]} {word}' at the space. Put it in quotes.")
        else:
            raise ConfigError(f"'{word}' is neither a command nor key=value. {nearest(word, COMMANDS)}")
    if "--package" in flags and "--cfg" not in flags:
        raise ConfigError("--package chooses the part that --cfg prints. Add --cfg job.")
    for pair in (("--run", "--multirun"), ("--cfg", "--info")):
        if flags.keys() >= set(pair):
            raise ConfigError(f"{' and '.join(pair)} exclude each other. Remove one.")
    return Arguments(
        tuple(overrides),
        "--multirun" in flags,
        (*folders, *([Path(flags["--config-path"])] if "--config-path" in flags else [])),
        "--config-path" in flags,
        flags.get("--config-name"),
        flags.get("--cfg"),
        flags.get("--package"),
        ("--info", flags["--info"]) if "--info" in flags else ("--hydra-help",) * ("--hydra-help" in flags),
    )


def _checked(flag: str, value: str) -> str:
    if flag in ("--config-dir", "--config-path"):
        if not value or not os.path.isdir(expanded(value)):  # noqa: PTH112 (Path.is_dir raises for some names)
            raise ConfigError(f"{flag}: '{value}' is not a folder. Name the one with op/ and experiment/.")
        return str(expanded(value).absolute())
    if flag in _WORDS and value not in _WORDS[flag]:
        raise ConfigError(f"{flag} takes one of: {', '.join(_WORDS[flag])}.")
    if not value:
        raise ConfigError(f"{flag} takes a name. Add it.")
    return value
