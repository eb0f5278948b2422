"""Creates a set of files: all of them or none, and never over one that exists."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from runner.errors import ConfigError


def create_files(files: Mapping[Path, str]) -> None:
    if existing := [str(path) for path in files if os.path.lexists(path)]:
        raise ConfigError(
            f"Nothing was written, because of what exists already: {', '.join(existing)}. "
            "Choose another name, or move it away."
        )
    try:
        with ExitStack() as undo:
            for path, text in files.items():
                _create(path, text, undo)
            undo.pop_all()
    except OSError as error:
        raise ConfigError(
            f"Nothing was written, because {error.filename or 'a file'} cannot be: {error.strerror}. "
            "Choose another folder with -cd."
        ) from None


def _create(path: Path, text: str, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)
    with path.open("x", encoding="utf-8") as file:
        undo.callback(path.unlink)
        file.write(text)
