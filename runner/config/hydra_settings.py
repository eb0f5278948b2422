"""Hydra's own settings. They are composed in full only for a sweep that goes beyond the basic ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from runner.config.origins import BadKeyError
from runner.config.source import PRIMARY, SCHEME, TolerantSource
from runner.errors import ConfigError, nearest

_MODES = ("RUN", "MULTIRUN")
_LAUNCHER_EXTRAS = {"joblib": "joblib", "submitit_slurm": "slurm", "submitit_local": "slurm"}
_REPLACED = {"run": "Set `output_dir`", "sweep": "Set `output_dir`", "searchpath": "Use -cd"}


def check_hydra(hydra: Any) -> None:
    """Checks the keys that the runner reads itself, or would ignore."""
    sweeper = _section("hydra", hydra).get("sweeper")
    _section("hydra.sweeper.params", _section("hydra.sweeper", sweeper).get("params"))
    for key in _REPLACED.keys() & (hydra or {}).keys():
        raise BadKeyError(f"hydra.{key}", f"has no effect here. {_REPLACED[key]} instead.")
    mode = (hydra or {}).get("mode")
    if mode is not None and mode not in _MODES:
        raise BadKeyError("hydra.mode", f"{mode!r} is not valid. {nearest(mode, _MODES)}")


def _section(key: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, dict | None):
        raise BadKeyError(key, f"{value!r} is not valid. Give a mapping of keys.")
    return value or {}


def sweeper_params(hydra: Mapping[str, Any]) -> list[str]:
    params = (hydra.get("sweeper") or {}).get("params") or {}
    return [f"{key}={'null' if values is None else values}" for key, values in params.items()]


def is_basic(hydra: Mapping[str, Any]) -> bool:
    return hydra.keys() <= {"mode", "sweeper"} and (hydra.get("sweeper") or {}).keys() <= {"params"}


def make_loader(config_dirs: Sequence[Path]) -> ConfigLoaderImpl:
    JobRuntime.instance().set("name", "runner")
    Plugins.instance().register(TolerantSource)
    search_path = ConfigSearchPathImpl()
    search_path.append("hydra", "pkg://hydra.conf")
    for folder in config_dirs:
        search_path.append("runner", f"{SCHEME}://{folder}")
    search_path.append("schema", "structured://")
    return ConfigLoaderImpl(search_path)


def load_whole(loader: ConfigLoaderImpl, overrides: Sequence[str], where: str) -> DictConfig:
    """A job's config with Hydra's own part. `where` names the places that set any of that."""
    try:
        whole = loader.load_configuration(PRIMARY, list(overrides), RunMode.RUN)
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        if group == "hydra/launcher" and name in _LAUNCHER_EXTRAS:
            problem = f"is not installed. In the checkout, run: pip install '.[{_LAUNCHER_EXTRAS[name]}]'"
        else:
            problem = f"is not known. {nearest(name, loader.get_group_options(group))}"
        raise ConfigError(f"{where}: {group}: '{name}' {problem}") from None
    except (HydraException, OmegaConfBaseException, ValueError, TypeError, AssertionError) as error:
        cause = " ".join((str(error) or str(error.__cause__ or "")).partition("full_key")[0].split())
        raise ConfigError(f"{where}: hydra: {cause}") from None
    if not whole.hydra.sweeper._target_.endswith("BasicSweeper"):
        raise ConfigError(
            f"{where}: hydra/sweeper: only the basic one works, as every job is checked first. Remove it."
        )
    return whole
