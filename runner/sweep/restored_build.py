"""Lays a kept build's files out again as they lay, under a temporary root, and points a job at them."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.cases.case import Job
from runner.cases.recipe import Build, ProjectBuild, Recipe
from runner.files import file_sha256, file_version
from runner.sweep.kept_builds import KeptBuild, real_path
from runner.sweep.turns import NotPairedError


class RestoredBuild:
    def __init__(self, side: str, build_id: str, stores: Sequence[Path], root: Path) -> None:
        """Raises NotPairedError."""
        self._side = side
        self._root = root
        self._kept = kept = self._read(build_id, stores)
        for folder in kept.folders:
            self._place(folder).mkdir(parents=True, exist_ok=True)
        for path, digest in kept.files.items():
            sources = [*(store / digest for store in stores), Path(path)]
            source = next((each for each in sources if each.is_file() and file_sha256(each) == digest), None)
            if source is None:
                raise NotPairedError(f"The build of {side} is gone: {path} has changed, and no copy is kept.")
            self._place(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, self._place(path))
        for path in set(kept.links) - kept.files.keys():
            self._place(path).parent.mkdir(parents=True, exist_ok=True)
            self._place(path).symlink_to(path)

    def _read(self, build_id: str, stores: Sequence[Path]) -> KeptBuild:
        for path in (store / f"{build_id}.json" for store in stores):
            try:
                return KeptBuild(**json.loads(path.read_bytes()))
            except (OSError, ValueError, TypeError):
                continue
        raise NotPairedError(
            f"The build of {self._side} is gone: it is not in {stores[0]}. Run that sweep again."
        )

    def _place(self, path: str) -> Path:
        return self._root / path.lstrip("/")

    @property
    def folders(self) -> list[Path]:
        return list(map(self._place, self._kept.folders))

    @property
    def library_folders(self) -> list[str]:
        return list(dict.fromkeys(str(self._place(path).parent) for path in self._libraries))

    @property
    def has_dependencies(self) -> bool:
        return len(self._libraries) > 1

    @property
    def _libraries(self) -> list[str]:
        return [path for path in self._kept.files if ".so" in Path(path).suffixes]

    def job(self, job: Job) -> Job:
        """What was not kept, such as a data file, is still looked for where it was."""
        settings = replace(job.settings, library_path=(*self.library_folders, *job.settings.library_path))
        return replace(
            job,
            settings=settings,
            origins=replace(job.origins, folders=(*self.folders, *job.origins.folders)),
        )

    def build(self, job: Job, impl: str, on_model: bool) -> Build | None:
        kept, spec = self._kept, job.settings.op.impls[impl]
        if kept.project is not None:
            paths: dict[str, Any] = {name: self._place(kept.project[name]) for name in ("tiling", "kernels")}
            return Build(is_ascendc=True, project=ProjectBuild(**kept.project | paths))
        is_only_one = not any(step.library for step in (*spec.prepare, *spec.steps))
        library = None
        if kept.library in kept.files and (kept.was_compiled or (spec.library and is_only_one)):
            library = self._place(kept.library)
        if library is None and kept.recipe is None:
            return None
        return Build(self._recipe(kept.recipe) if kept.recipe else None, library, kept.is_ascendc or on_model)

    def _recipe(self, saved: dict[str, Any]) -> Recipe:
        sources = [self._place(path) if path in self._kept.files else Path(path) for path in saved["sources"]]
        include = [*map(self._place, saved["include"]), *map(Path, saved["include"])]
        defines, flags = tuple(saved["defines"]), tuple(saved["flags"])
        return Recipe(tuple(sources), tuple(include), defines, flags, saved["kernel"])

    def verify(self, used: Iterable[str]) -> None:
        """A file that is installed, or named by an absolute path, is read in place: it must be unchanged."""
        for named in used:
            path, installed = real_path(named), self._kept.installed.get(named)
            if installed and installed != file_version(named):
                raise NotPairedError(
                    f"The build of {self._side} is gone: the installed {named} has changed, and packages are "
                    "not kept. Compare the stored times, or build in place and import it from there."
                )
            if path in self._kept.files and file_sha256(Path(path)) != self._kept.files[path]:
                raise NotPairedError(
                    f"The build of {self._side} cannot be loaded: it takes {path} from there, and that has "
                    "changed. Name it by a relative path in the config, find it from `__file__` in Python, "
                    "or link with -Wl,--enable-new-dtags."
                )
