"""Where a job's config came from: which file set a key, and where its relative paths lead."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from runner.config.text_file import read_text
from runner.errors import ConfigError, nearest


class BadKeyError(Exception):
    """A wrong value at a dotted key. `Origins.blame` adds the file and the line."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}"


class at_key:
    """Attributes a ValueError to a config key. A class, since a case enters forty and generators are slow."""

    def __init__(self, key: str) -> None:
        self._key = key

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            raise BadKeyError(self._key, str(error)) from None


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    package: str  # the dotted key that the file's content sits under; '' at the root


@dataclass(frozen=True)
class Origins:
    folders: tuple[Path, ...]  # the working directory, then each config directory
    files: tuple[ConfigFile, ...] = ()  # a later file wins
    overrides: tuple[str, ...] = ()  # the keys set on the command line, or by a sweep
    swept: tuple[str, ...] = ()  # those of them that come from hydra.sweeper.params

    def searching(self, search_path: Sequence[str]) -> Origins:
        """Adds the folders of `search_path`, whose relative entries may lie below any of the others."""
        further = [folder / expanded(entry) for entry in search_path for folder in self.folders]
        return replace(self, folders=tuple(dict.fromkeys([*self.folders, *filter(os.path.isdir, further)])))

    def find(self, path: str) -> Path:
        """The file that a path in the config means."""
        wanted = expanded(path)
        candidates = [folder / wanted for folder in self.folders]
        for candidate in filter(os.path.isfile, candidates):
            return candidate
        parents = filter(os.path.isdir, {each.parent for each in candidates})
        hint = nearest(wanted.name, [each.name for parent in parents for each in parent.glob("*.*")])
        places = "" if wanted.is_absolute() else f" in {', '.join(map(str, self.folders))}"
        raise ValueError(
            f"there is no file '{path}'{places}. {hint if hint.startswith('Did') else 'Correct the path.'}"
        )

    def typed(self, key: str) -> bool:
        """Whether an override sets the key, a part of it or something that holds it."""
        return any(_overlap(key, given) for given in self.overrides)

    def blame(self, error: BadKeyError) -> ConfigError:
        return ConfigError(f"{self._locate(error.key)}: {error}")

    def _locate(self, key: str) -> str:
        parts = key.split(".")
        if swept := [given for given in self.swept if _overlap(key, given)]:
            parts = ["hydra", "sweeper", "params", swept[0]]
        elif self.typed(key):
            return "command line"
        # A key that no file has is missing from the one that was chosen last.
        best = (0, str(self.files[-1].path) if self.files else "config")
        for file in self.files:
            depth, line = _deepest_match(file, parts)
            if depth and depth >= best[0]:
                best = (depth, f"{file.path}:{line}")
        return best[1]


def expanded(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for an unknown user)


def _overlap(key: str, other: str) -> bool:
    return f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}.")


def _deepest_match(file: ConfigFile, parts: list[str]) -> tuple[int, int]:
    """How many leading parts of a key the file spells out, and the line of the last."""
    import yaml

    from runner.config.yaml_file import yaml_nodes

    package = file.package.split(".") if file.package else []
    if parts[: len(package)] != package:
        return 0, 0
    try:
        node = yaml_nodes(read_text(file.path))
    except (ConfigError, yaml.YAMLError):  # such as the saved config of several jobs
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
