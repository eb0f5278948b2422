"""Reads from a case's impl what to compile, or which command to run. Raises BadKeyError."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from runner.backends.acl.chips import model_chip
from runner.backends.interface import DeviceInfo
from runner.build import ascendc
from runner.bundle import kernel_sources
from runner.cases.case import Case, Job
from runner.cases.expressions import Scope
from runner.cases.machine import machine_scope
from runner.cases.recipe import Recipe
from runner.cases.templates import c_text, fill_in, kernel_text, names_in
from runner.config.layers import for_backend, listed
from runner.config.origins import BadKeyError, at_key, expanded


def holds_ascendc(recipe: Recipe) -> bool:
    return any(ascendc.is_ascendc(source, recipe.header_folders) for source in recipe.compiled)


@lru_cache(maxsize=1024)
def _find_source(job: Job, name: str) -> Path:
    try:
        return _tidy(job.origins.find(name))
    except ValueError:
        if os.path.isfile(bundled := kernel_sources() / name):  # noqa: PTH113
            return _tidy(bundled)
        raise


class ImplRecipe:
    """Also raises SkippedError for a case that will not run, and NotYetKnownError without a device."""

    def __init__(self, job: Job, case: Case, backend: str, device: DeviceInfo | None) -> None:
        self._job = job
        self._case = case
        self._backend = backend
        self._device = device
        self.key = f"op.impls.{case.impl}"
        self.spec = job.settings.op.impls[case.impl]
        self._given = {"dtype": case.dtype, "backend": backend, **case.params}

    @cached_property
    def scope(self) -> Scope:
        """What the impl sees before its `setup`."""
        # Imported only now: this brings in numpy, and most impls need only their parameters.
        from runner.cases.problem import impl_scope, resolve_problem

        chip = model_chip(self._job.settings.chip)
        machine = machine_scope(self._device, chip=lambda: chip if self._runs_on_model() else None)
        return impl_scope(self._job, self._case, resolve_problem(self._job, self._case, machine), machine)[0]

    def _runs_on_model(self) -> bool:
        assert self._device is not None
        if self.spec.project is not None:
            return self._device.is_host
        if not self._device.is_host or not self._sources:
            return False
        return holds_ascendc(Recipe(self._sources_for(self._given), self._include_for(self._given)))

    @cached_property
    def names(self) -> Mapping[str, Any]:
        spec = self.spec
        wanted = names_in(
            [spec.project, spec.source, spec.kernel, spec.include, spec.flags, spec.build, spec.library]
        )
        is_guarded = spec.requires or self._job.settings.op.requires
        if not is_guarded and {"ctype", *self._given} >= set(wanted):
            return self._given
        return self.scope.names

    @property
    def _sources(self) -> list[str]:
        return for_backend(self.spec.source, self._backend)

    def recipe(self) -> Recipe | None:
        """None without a source for this backend."""
        return self.options() if self._sources else None

    def project_folder(self) -> Path:
        name = fill_in(self.spec.project or "", self.names)
        try:
            return self._find_folder(name)
        except ValueError:
            if os.path.isdir(bundled := kernel_sources() / name):  # noqa: PTH112
                return bundled.resolve()
            raise

    def options(self) -> Recipe:
        """It may have no sources."""
        names = self.names
        with at_key(f"{self.key}.kernel"):
            kernel = self.spec.kernel and fill_in(self.spec.kernel, names, kernel_text).strip()
        with at_key(f"{self.key}.flags"):
            flags = [fill_in(flag, names) for flag in self._flags()]
        defines = tuple(self._define(name, value) for name, value in self.spec.defines.items())
        return Recipe(self._sources_for(names), self._include_for(names), defines, tuple(flags), kernel)

    def _flags(self) -> list[str]:
        """A list holds one word in each item. Lone text is split as a shell would."""
        flags = self.spec.flags
        own = flags.get(self._backend) if isinstance(flags, Mapping) else flags
        return shlex.split(own) if isinstance(own, str) else listed(own)

    def command(self) -> tuple[str, ...]:
        """Empty without one for this backend."""
        with at_key(f"{self.key}.build"):
            words = [
                word for text in for_backend(self.spec.build, self._backend) for word in shlex.split(text)
            ]
            return tuple(os.path.expanduser(fill_in(word, self.names)) for word in words)  # noqa: PTH111

    def _sources_for(self, names: Mapping[str, Any]) -> tuple[Path, ...]:
        with at_key(f"{self.key}.source"):
            return tuple(
                dict.fromkeys(_find_source(self._job, fill_in(name, names)) for name in self._sources)
            )

    def _include_for(self, names: Mapping[str, Any]) -> tuple[Path, ...]:
        with at_key(f"{self.key}.include"):
            return tuple(self._find_folder(fill_in(name, names)) for name in self.spec.include)

    def _find_folder(self, name: str) -> Path:
        bases = self._job.origins.folders
        for folder in filter(os.path.isdir, (base / expanded(name) for base in bases)):
            return folder.resolve()
        raise ValueError(f"there is no folder '{name}' in {', '.join(map(str, bases))}. Correct the path.")

    def _define(self, name: str, expression: Any) -> str:
        key = f"{self.key}.defines.{name}"
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise BadKeyError(key, "cannot be the name of a macro. Put anything unusual in `flags`.")
        if expression is None:
            return name
        with at_key(key):
            if expression == "ctype" and "ctype" not in self.scope.names:
                expression = "dtype"
            value = self.scope.evaluate(expression) if isinstance(expression, str | list) else expression
            return f"{name}={c_text(value, self._backend)}"


def _tidy(path: Path) -> Path:
    """Without `..`, but still under the name and beside the headers of a link."""
    return path.parent.resolve() / path.name
