"""Keeps the builds that a sweep ran, so that they can be timed again after the user has moved on.

`builds/` in the output folder holds each file once, named by its hash, and a list of them for each build.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from runner.bundle import native_dir
from runner.cases.case import digest
from runner.cases.recipe import Build
from runner.errors import StoreError
from runner.files import file_sha256, file_version, is_installed
from runner.results.folder import write_atomically
from runner.sweep.inspection import InspectedCase
from runner.sweep.observer import Observer
from runner.sweep.pins import PinnedBuilds
from runner.worker.outcome import Workload

BUILDS = "builds"
_KEPT = re.compile(r"[0-9a-f]{64}|[0-9a-f]{16}\.json")  # nothing else in the folder is ours to remove
_PYTHONS_LIBRARIES = Path(sys.base_prefix, "lib").resolve()


@dataclass(frozen=True)
class KeptBuild:
    """Its paths are absolute, and lead through no linked folder."""

    files: dict[str, str]  # the hash of each library, header, source and module of the user's
    links: list[str]  # the runner's own libraries, which one of those may look for beside itself
    folders: list[str]  # where the config's relative paths led
    library: str | None
    recipe: dict[str, object] | None
    was_compiled: bool
    is_ascendc: bool
    project: dict[str, Any] | None = None
    installed: dict[str, str] = field(default_factory=dict)  # the version of each package's file, not kept


class KeptBuilds:
    def __init__(self, pins: PinnedBuilds, observer: Observer) -> None:
        self._pins = pins
        self._observer = observer
        self._ids: dict[tuple[object, ...], str | None] = {}
        self._used: set[str] = set()

    def keep(
        self, inspected: InspectedCase, work: Workload, loaded: Mapping[str, str], vendor: Path | None
    ) -> str | None:
        """Returns the build's id. `loaded` has the versions of the files that the case's workers loaded."""
        job = inspected.job
        key = (
            job.settings.output_dir,
            inspected.keys,
            len(loaded),
            work.library,
            work.sources,
            inspected.case.build,
        )
        if key not in self._ids:
            try:
                store = Path(job.settings.output_dir).expanduser() / BUILDS
                self._ids[key] = self._store(store, inspected, work, loaded, vendor)
            except (OSError, StoreError) as error:
                if None not in self._ids.values():
                    self._observer.note(
                        f"A build was not kept, so `compare --confirm` cannot run it. {error}"
                    )
                self._ids[key] = None
        return self._ids[key]

    def _store(
        self,
        store: Path,
        inspected: InspectedCase,
        work: Workload,
        loaded: Mapping[str, str],
        vendor: Path | None,
    ) -> str:
        def is_users(path: str) -> bool:
            real = Path(path).resolve()
            if any(real.is_relative_to(each.resolve()) for each in filter(None, [vendor, native_dir()])):
                return path == library and real.is_relative_to(native_dir() / "kernels")
            return path == library or not (is_installed(path) or real.parent == _PYTHONS_LIBRARIES)

        store.mkdir(parents=True, exist_ok=True)
        named = [*work.sources, *filter(None, [work.library])]
        versions = {os.path.normpath(path): file_version(path) for path in named} | dict(loaded)
        library = work.library and os.path.normpath(work.library)
        build = inspected.case.build or Build()
        kept = KeptBuild(
            files={
                real_path(path): self._store_file(store, path, version)
                for path, version in versions.items()
                if version and is_users(path)
            },
            links=sorted(
                real_path(path) for path in loaded if Path(path).resolve().is_relative_to(native_dir())
            ),
            folders=[str(folder.resolve()) for folder in inspected.job.origins.folders],
            library=work.library and real_path(work.library),
            recipe=asdict(build.recipe) if build.recipe else None,
            was_compiled=build.library is not None,
            is_ascendc=build.is_ascendc,
            project=asdict(build.project) if build.project else None,
            installed={path: version for path, version in loaded.items() if is_installed(path)},
        )
        text = json.dumps(asdict(kept), indent=1, sort_keys=True, default=real_path)
        if not (path := store / f"{digest(text)}.json").exists():
            write_atomically(path, text.encode())
        self._use(store, [path.name, *kept.files.values()], inspected.job.settings.kept_builds_mib << 20)
        return path.stem

    def _use(self, store: Path, names: Iterable[str], limit_bytes: int) -> None:
        """Beyond the limit, the longest unused files go, but none of this sweep's."""
        for name in set(names) - self._used:
            self._used.add(name)
            with suppress(OSError):
                os.utime(store / name)
        with suppress(OSError):  # another sweep is at it too
            files = [(each.stat(), each) for each in store.iterdir() if _KEPT.fullmatch(each.name)]
            excess = sum(status.st_size for status, _ in files) - limit_bytes
            for status, file in sorted(files, key=lambda each: each[0].st_mtime_ns):
                if excess > 0 and file.name not in self._used:
                    excess -= status.st_size
                    file.unlink()

    def _store_file(self, store: Path, path: str, version: str) -> str:
        is_current = file_version(path) == version
        if is_current and (store / file_sha256(Path(path))).exists():
            return file_sha256(Path(path))
        content = Path(path).read_bytes() if is_current else self._pins.content(version)
        if content is None:
            return version  # edited since it was loaded; the store has it only if an earlier sweep ran it
        name = hashlib.sha256(content).hexdigest()
        write_atomically(store / name, content)
        return name


def real_path(path: str | Path) -> str:
    """A library's own name stays, since others link to it by that."""
    return str(Path(path).parent.resolve() / Path(path).name)
