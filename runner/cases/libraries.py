"""Finds the file that an impl's `library` means."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runner.bundle import bundled_libraries
from runner.cases.case import Job
from runner.cases.templates import fill_in
from runner.config.layers import for_backend
from runner.config.origins import at_key


def library_name(key: str, library: Any, names: Mapping[str, Any], backend: str) -> str | None:
    """`key` is that of the impl or the step that names it."""
    for chosen in for_backend(library, backend):
        with at_key(f"{key}.library"):
            return os.path.expanduser(fill_in(chosen, names))  # noqa: PTH111 - keeps a leading ./
    return None


def find_library(job: Job, name: str, backend: str) -> Path | None:
    found = first_file(_searched(job, name, backend), name)
    return found and found.absolute()


def library_folders(job: Job) -> list[Path]:
    given = [Path(each).expanduser() for each in job.settings.library_path]
    return list(dict.fromkeys(base / each for each in given for base in job.origins.folders))


def first_file(folders: list[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _searched(job: Job, name: str, backend: str) -> list[Path]:
    if "/" in name:
        return list(job.origins.folders)
    loader = [Path(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each]
    return [*library_folders(job), *loader, bundled_libraries(backend), *job.origins.folders]


def describe_missing(job: Job, impl: str, key: str, name: str, backend: str) -> str:
    folders, impls = dict.fromkeys(_searched(job, name, backend)), job.settings.op.impls
    places = "" if Path(name).is_absolute() else f" in {', '.join(map(str, folders))}"
    if impls[impl].build:
        return f"`build` ran, but {name} was not found{places}. Name the file that it writes in `library`."
    pointing = f"{key}.library=FILE" if "/" in name else "'library_path=[FOLDER]'"
    advice = f"Build it for backend {backend} and point at it with {pointing}"
    others = [
        other
        for other, spec in impls.items()
        if not (spec.library or spec.source or spec.project or spec.python or other == impl)
    ]
    alternative = f", or choose 'impls=[{others[0]}]'" if others else ""
    return f"{name} was not found{places}. {advice}{alternative}."
