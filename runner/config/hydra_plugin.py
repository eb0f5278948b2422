"""The plugins through which Hydra reads the config folders."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from runner.bundle import conf_dir
from runner.config.dirs import SUFFIXES, ConfigDirs, bundled_defaults, file_in, group_of
from runner.config.tree import Config, mapped, merged, select

_UNUSED_GROUPS = ("hydra/help", "hydra/hydra_help", "hydra/hydra_logging", "hydra/job_logging")
_LOCK = threading.RLock()  # Hydra's state is global


@dataclass
class Reading:
    """How the files are given to Hydra.

    For a run, a list or an interpolation goes through it as a numbered stub. Neither is ever merged, and
    OmegaConf would take seconds over a long list of shapes, or follow an interpolation without a limit.
    """

    dirs: ConfigDirs
    to_show: bool = False  # Hydra prints what it reads, so it gets all of it
    without_launcher: bool = False
    _stubs: dict[bytes, Any] = field(default_factory=dict)

    def content(self, name: str) -> Config:
        document = self.dirs.document(name)
        content, defaults = dict(document.content), list(document.defaults)
        hydra = {"hydra": self._hydra(name, content.pop("hydra") or {})} if "hydra" in content else {}
        if self.to_show:
            content = merged(bundled_defaults(), content) if name == self.dirs.primary else content
        elif document.path.parent == conf_dir():
            content = {}  # merged afterwards, as OmegaConf would not put ??? over a default of null
        elif not name.startswith("hydra/") and not (document.package or "").startswith("hydra"):
            content = self._stubbed(content)
        if name == self.dirs.primary and not self.to_show:
            named = set(map(group_of, defaults))
            defaults += [{f"override /{group}": None} for group in _UNUSED_GROUPS if group not in named]
        return ({"defaults": defaults} if defaults else {}) | content | hydra

    def _hydra(self, name: str, hydra: Any) -> Any:
        if isinstance(params := select(hydra, "sweeper.params"), dict):  # Hydra takes only text there
            texts = {key: "null" if value is None else str(value) for key, value in params.items()}
            hydra = merged(hydra, {"sweeper": {"params": texts}})
        dropped = ["searchpath"] * (name == self.dirs.primary) + ["launcher"] * self.without_launcher
        return {key: hydra[key] for key in hydra if key not in dropped} if isinstance(hydra, dict) else hydra

    def _stubbed(self, node: Any) -> Any:
        if isinstance(node, dict):
            return {key: self._stubbed(value) for key, value in node.items()}
        if not isinstance(node, list) and "${" not in str(node):
            return node
        stub = b"stub %d" % len(self._stubs)
        self._stubs[stub] = node
        return stub

    def unstubbed(self, config: Any) -> Any:
        return mapped(config, lambda _, value: self._stubs.get(value, value))


_READING: ContextVar[Reading] = ContextVar("reading")


class ConfigDirSource(ConfigSource):
    @staticmethod
    def scheme() -> str:
        return "runner"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return os.path.isdir(Path(self.path, config_path))  # noqa: PTH112 (Path.is_dir raises for some names)

    def is_config(self, config_path: str) -> bool:
        return file_in(Path(self.path), config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult:
        reading = _READING.get()
        config = OmegaConf.create(reading.content(config_path))
        header = {"package": reading.dirs.document(config_path).package}
        return ConfigResult(self.provider, self.full_path(), config, header)

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        paths = list(Path(self.path, config_path).glob("[!._]*"))
        groups = {path.name for path in paths if path.is_dir() and results_filter != ObjectType.CONFIG}
        files = {
            path.stem for path in paths if path.suffix in SUFFIXES and results_filter != ObjectType.GROUP
        }
        return sorted(groups | files)


class ConfigDirsPlugin(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if (reading := _READING.get(None)) is not None:  # else this is the caller's own Hydra app
            elements = search_path.get_path()
            elements[:] = [each for each in elements if each.provider != "main"]
            for folder in reading.dirs.folders:
                search_path.append("runner", f"{ConfigDirSource.scheme()}://{folder}")


@contextmanager
def hydra_reads(reading: Reading) -> Iterator[None]:
    """Hydra starts afresh. A caller that is a Hydra app itself gets its own state back."""
    with _LOCK:
        for plugin in (ConfigDirSource, ConfigDirsPlugin):
            Plugins.instance().register(plugin)
        running, store, runtime = GlobalHydra.instance(), ConfigStore.instance(), JobRuntime.instance()
        before = running.hydra, store.repo, runtime.get("name"), HydraConfig.instance().cfg
        running.clear()
        # Only Hydra's own entries, or else the caller's schema called config would be ours.
        store.repo = {name: each for name, each in store.repo.items() if name.startswith(("hydra", "_"))}
        token = _READING.set(reading)
        try:
            yield
        finally:
            _READING.reset(token)
            running.hydra, store.repo, name, HydraConfig.instance().cfg = before
            runtime.set("name", name)
