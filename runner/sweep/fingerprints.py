"""A row's fingerprint, by which `resume` tells whether the row still stands.

It has two parts. One hashes the config and the files that it names. The other names a list, in the sweep's
folder, of every library, module and data file that the case's workers had really read, with its version.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from runner.cases.case import Job, conditions, digest
from runner.cases.sharing import maths
from runner.files import file_version, is_installed
from runner.results.folder import write_atomically, write_error
from runner.sweep.keys import WorkerKey

_LISTS = "loaded"
_MIXED = "mixed"  # the version of a file that two workers saw differently


@lru_cache(maxsize=256)
def config_hash(job: Job, impl: str) -> str:
    """Leaves out other impls, and the defaults, which the case's id covers."""
    settings, op = job.settings, job.settings.op
    own = replace(op.impls[impl], params={})
    return digest(conditions(settings), maths(op), own, op.ranks and settings.devices, job.environment)


class LoadedVersions:
    """The files that the workers of each key have loaded. None stands for a process that serves all keys."""

    def __init__(self) -> None:
        self._by_key: dict[WorkerKey | None, dict[str, str]] = defaultdict(dict)
        self._data: dict[WorkerKey | None, dict[str, str]] = defaultdict(dict)
        self._saved: dict[tuple[WorkerKey, ...], str] = {}
        self._checked: dict[tuple[str, tuple[WorkerKey, ...]], bool] = {}

    def add(self, key: WorkerKey | None, code: Mapping[str, str], data: Mapping[str, str]) -> None:
        for known, versions in ((self._by_key[key], code), (self._data[key], data)):
            for path, version in versions.items():
                if known.get(path) != version:
                    known[path] = _MIXED if path in known else version
                    self._saved.clear()

    def of(self, keys: Sequence[WorkerKey]) -> dict[str, str]:
        return {path: version for key in (None, *keys) for path, version in self._by_key[key].items()}

    def save(self, folder: Path, keys: tuple[WorkerKey, ...]) -> str:
        """Returns the list's name."""
        if keys not in self._saved:
            data = {path: version for key in (None, *keys) for path, version in self._data[key].items()}
            versions = data | self.of(keys)
            name = self._saved[keys] = digest(versions)
            try:
                (folder / _LISTS).mkdir(exist_ok=True)
            except OSError as error:
                raise write_error(folder / _LISTS, error) from None
            if not (path := folder / _LISTS / f"{name}.json").exists():
                write_atomically(path, json.dumps(versions, indent=1, sort_keys=True).encode())
        return self._saved[keys]

    def match(self, folder: Path, name: str, keys: tuple[WorkerKey, ...]) -> bool:
        """Whether a saved list's files are unchanged, and no file of the user's has taken one's place."""
        if (name, keys) not in self._checked:
            self._checked[name, keys] = False
            with suppress(OSError, ValueError, AttributeError):
                saved = json.loads((folder / _LISTS / f"{name}.json").read_bytes())
                unchanged = all(file_version(path) == version for path, version in saved.items())
                self._checked[name, keys] = unchanged and all(map(is_installed, self.of(keys).keys() - saved))
        return self._checked[name, keys]
