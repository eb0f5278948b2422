"""Where a job's config came from: which file set a key, and where its relative paths lead."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from runner.errors import ConfigError
from runner.spec.text import read_text


class BadKeyError(Exception):
    """A wrong value at a dotted key. `Origins.blame` adds the file and the line."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key = key
        self.problem = problem


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Attributes a ValueError to a config key."""
    try:
        yield
    except ValueError as error:
        raise BadKeyError(key, str(error)) from None


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    package: str  # the dotted key that the file's content sits under; '' at the root


@dataclass(frozen=True)
class Origins:
    folders: tuple[Path, ...]  # the working directory, then each config directory
    files: tuple[ConfigFile, ...] = ()  # a later file wins
    overrides: tuple[str, ...] = ()  # the keys set on the command line

    def find(self, path: str) -> Path:
        """The file that a path in the config means."""
        wanted = Path(path).expanduser()
        for folder in (*self.folders, *(file.path.parent for file in self.files)):
            if (folder / wanted).is_file():
                return folder / wanted
        places = "" if wanted.is_absolute() else f" in {', '.join(map(str, self.folders))}"
        raise ValueError(f"there is no file '{path}'{places}. Correct the path.")

    def blame(self, error: BadKeyError) -> ConfigError:
        return ConfigError(f"{self._locate(error.key)}: {error}")

    def _locate(self, key: str) -> str:
        if any(f"{key}.".startswith(f"{given}.") or given.startswith(f"{key}.") for given in self.overrides):
            return "command line"
        best = (0, "config")
        for file in self.files:
            depth, line = _deepest_match(file, key.split("."))
            if depth and depth >= best[0]:
                best = (depth, f"{file.path}:{line}")
        return best[1]


def _deepest_match(file: ConfigFile, parts: list[str]) -> tuple[int, int]:
    """How many leading parts of a key the file spells out, and the line of the last."""
    import yaml

    package = file.package.split(".") if file.package else []
    if parts[: len(package)] != package:
        return 0, 0
    try:
        node = next(yaml.compose_all(read_text(file.path), Loader=yaml.SafeLoader), None)
    except (ConfigError, yaml.YAMLError):
        return 0, 0
    depth, line = len(package), 1
    for part in parts[depth:]:
        children = {}
        if isinstance(node, yaml.MappingNode):
            children = {str(name.value): (name, value) for name, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {str(index): (item, item) for index, item in enumerate(node.value)}
        if part not in children:
            break
        marker, node = children[part]
        depth, line = depth + 1, marker.start_mark.line + 1
    return depth, line
