"""An impl made of C calls, for one set of parameter values."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from runner.backends.interface import Install, Runtime
from runner.backends.library import SharedLibrary
from runner.bundle import kernel_sources
from runner.cases.case import Job
from runner.cases.expressions import Scope
from runner.cases.recipe import Build, Recipe
from runner.config.layers import for_backend
from runner.config.model import impl_steps, prepare_steps
from runner.errors import CaseError, SkippedError
from runner.files import file_sha256
from runner.impls.binding import bind
from runner.impls.files import ImplFiles
from runner.impls.headers.declarations import Declarations, declarations_of
from runner.impls.headers.includes import read_sources
from runner.impls.host_functions import HostFunctions
from runner.impls.interface import Placement
from runner.impls.launcher import StepLauncher
from runner.impls.step import KernelStep, Step
from runner.results.row import NO_TILING


class CallImpl:
    """The Impl made of C calls: launchers, the runtime's functions and aclnn ops."""

    tiling = NO_TILING

    def __init__(
        self, job: Job, impl: str, names: Mapping[str, Any], install: Install, build: Build | None = None
    ) -> None:
        self.files = ImplFiles(job, impl, names, install)
        self.key = f"op.impls.{impl}"
        self.spec = job.settings.op.impls[impl]
        self.install = install
        self._build = self._usable(build)
        self.recipe: Recipe | None = self._build.recipe
        kind = Step if self.spec.kernel is None else KernelStep
        self.steps = [kind(self, self.key + key, step, names) for key, step in impl_steps(self.spec).items()]
        self.prepare = [
            Step(self, self.key + key, step, names) for key, step in prepare_steps(self.spec).items()
        ]
        self.all_steps = (*self.prepare, *self.steps)

    def _usable(self, build: Build | None) -> Build:
        backend = self.install.backend
        if build is not None and build.error:
            raise CaseError("build", build.error)
        if build is None and for_backend(self.spec.source, backend):
            raise CaseError("build", f"{self.key}.source was not built: its settings are not known.")
        if build is None and self.spec.source and not self.spec.library:
            raise SkippedError("build", f"{self.key}.source has no entry for backend {backend}.")
        return build or Build()

    def fingerprint(self, scope: Scope, runtime: Runtime | None) -> list[str]:
        for step in self.all_steps:
            with suppress(CaseError):
                bind(step.callee, scope, lambda tensor: 0)
        hashes = [text for _, text in self.declarations.sources.texts]
        for step in self.all_steps:
            if step.library_path is not None:
                hashes.append(file_sha256(step.library_path))
            if runtime is not None:
                hashes.append(step.link(runtime)[0].library.sha256)
        return hashes

    def load(self, runtime: Runtime) -> SharedLibrary:
        """The last library that the user named and a step runs from, or else the last step's."""
        linked = [(step.link(runtime)[0].library, step.library_path) for step in self.all_steps]
        return ([each for each, named in linked if each.path == named] or [linked[-1][0]])[-1]

    def source_files(self) -> list[Path]:
        return [path for path, _ in self.declarations.sources.texts]

    def host_functions(self) -> HostFunctions:
        return HostFunctions(self)

    def own_stream(self) -> None:
        return None

    def bind(self, scope: Scope, placement: Placement) -> StepLauncher:
        return StepLauncher(self.steps, scope, placement)

    def bind_preparation(self, scope: Scope, placement: Placement) -> StepLauncher | None:
        return StepLauncher(self.prepare, scope, placement) if self.prepare else None

    @cached_property
    def declarations(self) -> Declarations:
        files, recipe = self.files, self.recipe
        # The bundled ops name their prototypes, which spares them the parser.
        is_declared = self.spec.header or "(" in (self.spec.call or "")
        if recipe is None or (is_declared and recipe.sources[0].is_relative_to(kernel_sources().resolve())):
            return declarations_of(read_sources(files.headers(), files.types(), files.include_folders()))
        texts = [*files.headers(), *recipe.compiled]
        is_ours = self._build.library is not None  # else another build may have had other defines
        sources = read_sources(texts, files.types(), recipe.header_folders, recipe.macros, is_ours)
        return declarations_of(sources)

    @cached_property
    def library_path(self) -> Path | None:
        if self._build.library or self.spec.library is None:
            return self._build.library
        return self.files.library(self.key, self.spec.library)
