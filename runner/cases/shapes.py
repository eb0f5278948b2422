"""Validates a config whose `shapes` may name a file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from runner.cases.sources.csv_file import read_shapes
from runner.config.model import Settings
from runner.config.origins import BadKeyError, Origins
from runner.config.parameters import defaults_of
from runner.config.tree import PLACEHOLDER, Config
from runner.config.validate import validate
from runner.errors import nearest


def settings_with_shapes(config: Config, origins: Origins) -> Settings:
    """The file's rows replace its path in `config` too, so that a saved config does not need the file."""
    path = config.get("shapes")
    if not isinstance(path, str) or path == PLACEHOLDER:
        return validate(config, origins)
    config["shapes"] = None
    settings = validate(config, origins)
    found = _find(path, origins.searching(settings.search_path))
    rows = read_shapes(found, defaults_of(settings.op), settings.op)
    config["shapes"] = rows
    return replace(settings, shapes=tuple(rows))


def _find(path: str, origins: Origins) -> Path:
    try:
        return origins.find(path)
    except ValueError as error:
        problem = str(error)
    in_group = [each.stem for folder in origins.folders for each in folder.glob("shapes/*.y*ml")]
    if path in in_group:
        problem = f"is only text here. To use those rows, write `defaults: [/shapes: {path}]`."
    elif in_group and "." not in path:
        problem = f"there is no shapes/{path}.yaml. {nearest(path, in_group)}"
    raise origins.blame(BadKeyError("shapes", problem))
