"""A Hydra config source that reads YAML as editors save it, and knows which files it has read."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf._utils import get_yaml_loader
from omegaconf.errors import OmegaConfBaseException

from runner.errors import ConfigError
from runner.spec.origins import ConfigFile
from runner.spec.text import read_text

SCHEME = "runner"
_PACKAGE = re.compile(r"^#+\s*@package\s+(\S+)", re.MULTILINE)
_MAX_NODES = 5_000_000  # aliases can make a short file expand without bound


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path).replace("\u3000", " ")
    try:
        content = yaml.load(text, Loader=get_yaml_loader())
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        advice = (
            "Indent with spaces."
            if "\\t" in problem
            else "Check its indentation, and quote text that holds : [ ] { } or *."
        )
        raise ConfigError(
            f"{path}{f':{mark.line + 1}' if mark else ''}: is not valid YAML: {problem}. {advice}"
        ) from None
    if not isinstance(content, dict | None):
        raise ConfigError(
            f"{path}: must hold `key: value` lines, with a plain colon and a space after each key."
        )
    _check_size(path, content)
    return content or {}


def _check_size(path: Path, content: Any) -> None:
    waiting, seen = [content], 0
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict | list):
            seen += len(node)
            waiting += node.values() if isinstance(node, dict) else node
        if seen > _MAX_NODES:
            raise ConfigError(f"{path}: expands to over {_MAX_NODES:,} values. Remove aliases that nest.")


class TolerantSource(FileConfigSource):
    """An experiment is `_global_` with or without its header, which may stand below other comments."""

    # On the class, because Hydra copies its sources for each composition.
    loaded: ClassVar[list[tuple[ConfigFile, dict[str, Any]]]] = []

    @staticmethod
    def scheme() -> str:
        return SCHEME

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        content = read_yaml(path)
        group = config_path.rpartition("/")[0].strip("/")
        declared = _PACKAGE.search(read_text(path))
        top = group.partition("/")[0]
        package = declared[1] if declared else {"experiment": "_global_", "op": "op"}.get(top)
        place = (package or group.replace("/", ".")).removeprefix("_global_").strip(".")
        self.loaded.append((ConfigFile(path, place), content))
        try:
            config = OmegaConf.create(content)
        except OmegaConfBaseException as error:
            problem = str(error).splitlines()[0]
            raise ConfigError(f"{path}: {error.full_key}: {problem}. Quote or correct it.") from None
        return ConfigResult(self.provider, self.full_path(), config, header={"package": package})
