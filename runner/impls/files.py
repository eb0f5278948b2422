"""Finds the libraries and headers that an impl names."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runner.backends.interface import Install
from runner.bundle import native_dir
from runner.cases.case import Job
from runner.cases.libraries import describe_missing, find_library, first_file, library_folders, library_name
from runner.cases.templates import fill_in
from runner.config.origins import at_key
from runner.errors import CaseError, SkippedError
from runner.impls.headers.includes import INCLUDE

# What these declare is known without them.
_STANDARD_HEADER = re.compile(r"(?:acl|aclnn|hccl)/.*|(?:c?std\w+|inttypes|cuda\w*|kernel_operator)(?:\.h)?")


class ImplFiles:
    """For one impl, with the values of the {names} in its paths."""

    def __init__(self, job: Job, impl: str, names: Mapping[str, Any], install: Install) -> None:
        self._job = job
        self._impl = impl
        self._key = f"op.impls.{impl}"
        self._spec = job.settings.op.impls[impl]
        self._names = names
        self._install = install

    def include_folders(self) -> list[Path]:
        with at_key(f"{self._key}.include"):
            return [self._folder(fill_in(name, self._names)) for name in self._spec.include]

    def headers(self) -> list[Path]:
        with at_key(f"{self._key}.header"):
            return [self._header(fill_in(name, self._names)) for name in self._spec.header]

    def types(self) -> str:
        """With the whole path in each #include, which is looked for as a `header` is."""

        def locate(include: re.Match[str]) -> str:
            if _STANDARD_HEADER.fullmatch(include[2]):
                return include[0]
            try:
                return f"#include <{self._header(include[2]).absolute()}>"
            except ValueError:
                if include[1] == '"':
                    raise
                return include[0]

        with at_key(f"{self._key}.types"):
            return INCLUDE.sub(locate, self._spec.types or "")

    def library(self, key: str, library: str | Mapping[str, str | None]) -> Path:
        """`key` is that of the impl or the step that names it."""
        backend = self._install.backend
        name = library_name(key, library, self._names, backend)
        if name is None:
            raise SkippedError("library", f"{key}.library has no entry for backend {backend}.")
        if path := find_library(self._job, name, backend):
            return path
        raise CaseError("library", describe_missing(self._job, self._impl, key, name, backend))

    def _folder(self, name: str) -> Path:
        bases = self._job.origins.folders
        for folder in filter(os.path.isdir, (base / os.path.expanduser(name) for base in bases)):  # noqa: PTH111
            return folder
        raise ValueError(f"there is no folder '{name}' in {', '.join(map(str, bases))}. Correct the path.")

    def _header(self, name: str) -> Path:
        try:
            return self._job.origins.find(name)
        except ValueError:
            folders = [*self.include_folders(), *library_folders(self._job), *self._install.includes]
            if found := first_file([*folders, native_dir() / "kernels/include"], name):
                return found
            raise
