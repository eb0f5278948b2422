"""The command and the resolved configs that a sweep's folder keeps, for `resume` and `replay`."""

from __future__ import annotations

import fcntl
import json
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from runner.errors import ConfigError, StoreError
from runner.results.folder import PARTS, RESULTS, write_atomically, write_error

CONFIG = "config.yaml"
COMMAND = "command.json"
LOG = "sweep.log"
Config = dict[str, Any]

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Command:
    overrides: list[str]
    multirun: bool
    config_dirs: list[str]  # absolute, in search order, without the bundled one
    working_dirs: list[str]  # the first is where the sweep began
    config_name: str = "config"


def create_named_folder(folder: Path) -> Path:
    """It may exist, but nothing in it is ever written over."""
    try:
        taken = [name for name in (COMMAND, RESULTS, PARTS, CONFIG) if (folder / name).exists()]
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(folder, error) from None
    if COMMAND in taken:
        resume = shlex.quote(f"resume={folder}")
        raise ConfigError(f"{folder} already holds a sweep. Name another folder, or finish it with {resume}.")
    if taken:
        raise ConfigError(f"{folder} has a {taken[0]}, which a sweep would write over. Name another folder.")
    return folder


def save(folder: Path, command: Command, configs: Sequence[Config]) -> None:
    """One YAML document per job. The command comes first: it is all that `resume` needs."""
    write_atomically(folder / COMMAND, json.dumps(asdict(command), indent=1).encode())
    write_atomically(folder / CONFIG, to_yaml(configs).encode())


def to_yaml(configs: Sequence[object]) -> str:
    return str(
        yaml.dump_all(configs, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)
    )


def read_command(key: str, folder: Path) -> Command:
    try:
        saved = json.loads((folder / COMMAND).read_bytes())
        return Command(**{name: saved[name] for name in Command.__dataclass_fields__ if name in saved})
    except (OSError, ValueError, KeyError, TypeError):
        raise ConfigError(
            f"{key}: {folder} has no readable {COMMAND}, so it is not a sweep's folder. Name one, such as "
            "outputs/latest, or start the sweep again."
        ) from None


def read_configs(folder: Path) -> list[Config]:
    try:
        configs = list(yaml.load_all((folder / CONFIG).read_bytes(), Loader=_Loader))
    except FileNotFoundError:
        return []
    except (OSError, yaml.YAMLError) as error:
        raise ConfigError(f"{folder / CONFIG}: cannot be read ({error}). Restore it.") from None
    if not all(isinstance(config, dict) for config in configs):
        raise ConfigError(f"{folder / CONFIG}: is not a saved config. Restore it.")
    return configs


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps a second runner from finishing a sweep that is still running."""
    try:
        log = os.open(folder / LOG, os.O_WRONLY | os.O_CREAT, 0o666)
    except OSError as error:
        raise write_error(folder / LOG, error) from None
    try:
        try:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreError(
                f"{folder} belongs to a sweep that is still running. Wait for it, or stop it."
            ) from None
        except OSError:  # some network file systems have no locks
            pass
        yield
    finally:
        os.close(log)
