"""Builds what a batch of cases needs before any of them runs. Each build is made once in a sweep."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from runner.backends.interface import DeviceInfo, Install
from runner.backends.locks import DeviceLocks
from runner.build.bundled import bundled_name, is_bundled, was_built_from
from runner.build.cache import BuildCache
from runner.build.compiler import TOOLCHAINS, Compiler, cache_error
from runner.build.diagnostics import first_error
from runner.build.impl_recipe import ImplRecipe, holds_ascendc
from runner.build.toolchain import Toolchain
from runner.build.tools import Tools
from runner.cases.case import Case, Job, blame_case
from runner.cases.expressions import NotYetKnownError
from runner.cases.libraries import find_library, library_name
from runner.cases.recipe import Build, Recipe
from runner.config.origins import BadKeyError
from runner.errors import BuildError, CaseError

if TYPE_CHECKING:
    from runner.build.project.builder import ProjectBuilder

Command = tuple[str, ...]
_MOST_NAMED = 3


class Observer(Protocol):
    def note(self, text: str) -> None: ...

    def output(self, text: str) -> None: ...


class Builder:
    """For one backend. Without a device it builds nothing, and only finds what is wrong with the config."""

    def __init__(self, install: Install, device: DeviceInfo | None, observer: Observer) -> None:
        self._install = install
        self._device = device
        self._observer = observer
        self._resources = ExitStack()
        self._tools = Tools(dict(install.environment))
        self._builds: dict[Recipe | Command, Build] = {}
        self._chosen: dict[tuple[Job, str, str | None, Recipe], Build | Recipe] = {}
        self._bundled: dict[tuple[Recipe, Path], Build | Recipe] = {}
        self._writers: dict[str, Command] = {}  # by the library that each writes
        self._told: set[str] = set()

    def close(self) -> None:
        self._resources.close()

    def attach(self, job: Job, cases: Sequence[Case]) -> list[Case]:
        """The cases, each with its build. Raises ConfigError."""
        impls = job.settings.op.impls
        if any(impls[case.impl].project for case in cases):
            cases = self.projects.attach(job, cases)
        needs = [self._need(job, case) for case in cases]
        new = [need for need in dict.fromkeys(needs) if isinstance(need, Recipe | tuple)]
        new = [need for need in new if need not in self._builds]
        if self._device is None:
            self._builds.update((need, Build(need if isinstance(need, Recipe) else None)) for need in new)
            new = []
        try:
            self._run_commands([need for need in new if isinstance(need, tuple)])
            self._compile([need for need in new if isinstance(need, Recipe)], job.settings.chip)
        except BaseException:
            self._tools.stop()
            raise
        return [
            replace(case, build=self._builds[need] if isinstance(need, Recipe | tuple) else need)
            for case, need in zip(cases, needs, strict=True)
        ]

    @cached_property
    def projects(self) -> ProjectBuilder:
        from runner.build.project.builder import ProjectBuilder  # which most sweeps do without

        return ProjectBuilder(self._install, self._device, self._outputs)

    def _need(self, job: Job, case: Case) -> Recipe | Command | Build | None:
        """What must be compiled or run, or else what stands in its place."""
        impl = ImplRecipe(job, case, self._install.backend, self._device)
        if impl.spec.project:
            return case.build
        if not impl.spec.source and not impl.spec.build:
            return None
        try:
            recipe, command = impl.recipe(), impl.command()
            library = library_name(impl.key, impl.spec.library, impl.names, self._install.backend)
            if command and library:
                self._claim(library, command, impl.key)
        except (CaseError, NotYetKnownError):  # its worker will say so
            return None
        except BadKeyError as error:
            raise blame_case(job, case, error) from None
        if recipe is None:
            return command or None
        key = (job, case.impl, library, recipe)
        if key not in self._chosen:
            self._chosen[key] = self._choose(*key)
        return self._chosen[key]

    def _claim(self, library: str, command: Command, key: str) -> None:
        other = self._writers.setdefault(library, command)
        if other != command:
            raise BadKeyError(
                f"{key}.library",
                f"`{shlex.join(other)}` and `{shlex.join(command)}` would both write {library}. "
                "Give each a library of its own, as in libk_{tile}.so.",
            )

    def _choose(self, job: Job, impl: str, library: str | None, recipe: Recipe) -> Build | Recipe:
        """A library of the user's wins over `source`."""
        if library is None:
            return recipe
        backend, own_name = self._install.backend, bundled_name(recipe)
        path = find_library(job, library, backend)
        if path is not None and is_bundled(path, backend):
            if (recipe, path) not in self._bundled:
                is_current = was_built_from(path, recipe)
                self._bundled[recipe, path] = self._made(recipe, path) if is_current else recipe
            return self._bundled[recipe, path]
        if path is not None:
            self._tell(f"impl {impl}: `source` was not built, because its `library` is there: {path}")
            return Build(recipe)
        # Whoever names another library in place of the op's must not get a verdict on other code.
        if f"op.impls.{impl}.library" in job.origins.overrides or own_name not in (None, library):
            return Build(recipe)
        if own_name is None or job.settings.library_path:
            self._tell(f"impl {impl}: {library} was not found, so `source` is used")
        return recipe

    def _tell(self, note: str) -> None:
        if note not in self._told and self._device is not None:
            self._told.add(note)
            self._observer.note(note)

    def _made(self, recipe: Recipe, library: Path) -> Build:
        return Build(recipe, library, holds_ascendc(recipe))

    def _failed(self, recipe: Recipe, error: BuildError) -> Build:
        message = str(error)
        if name := bundled_name(recipe):
            message += (
                f"\nOr point at a {name} of your own with 'library_path=[FOLDER]', or choose other `impls`."
            )
        return Build(recipe, None, holds_ascendc(recipe), message)

    def _run_commands(self, commands: Sequence[Command]) -> None:
        """In turn, since they share their folders."""
        for command in commands:
            self._observer.note(f"running {shlex.join(command)}")
            try:
                with self._apart_from_timings():
                    done = self._tools.run(command)
            except BuildError as error:
                self._builds[command] = Build(error=str(error))
                continue
            if done.stderr:
                self._observer.output(done.stderr)
            failure = f"`{shlex.join(command)}` ended with code {done.returncode}; see sweep.log."
            error_text = f"{first_error(done.stderr)}\n{failure}".strip() if done.returncode else None
            self._builds[command] = Build(error=error_text)

    @cached_property
    def _cache(self) -> BuildCache:
        try:
            return self._resources.enter_context(closing(BuildCache()))
        except OSError as error:
            raise cache_error(error) from None

    def _compile(self, recipes: Sequence[Recipe], chip: str) -> None:
        toolchain = partial(TOOLCHAINS[self._install.backend], self._install, self._device, chip)
        for recipe, output in (self._outputs(recipes, toolchain) if recipes else {}).items():
            self._builds[recipe] = (
                self._made(recipe, output) if isinstance(output, Path) else self._failed(recipe, output)
            )

    def _outputs(
        self, recipes: Sequence[Recipe], toolchain: Callable[[], Toolchain], name: str | None = None
    ) -> dict[Recipe, Path | BuildError]:
        try:
            compiler = Compiler(toolchain(), self._cache, self._tools, name)
        except BuildError as error:
            return dict.fromkeys(recipes, error)
        outputs: dict[Recipe, Path | BuildError] = {
            recipe: found for recipe in recipes if (found := compiler.find(recipe))
        }
        if missing := [recipe for recipe in recipes if recipe not in outputs]:
            named = ", ".join(recipe.describe() for recipe in missing[:_MOST_NAMED])
            more = f" and {len(missing) - _MOST_NAMED} more" * (len(missing) > _MOST_NAMED)
            self._observer.note(f"compiling {named}{more}")
            with self._apart_from_timings():
                outputs.update(zip(missing, self._in_parallel(compiler, missing), strict=True))
                self._cache.trim()
        return outputs

    def _in_parallel(self, compiler: Compiler, recipes: Sequence[Recipe]) -> list[Path | BuildError]:
        def build(recipe: Recipe) -> Path | BuildError:
            try:
                return compiler.compile(recipe)
            except BuildError as error:
                return error

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            try:
                return list(threads.map(build, recipes))
            except BaseException:
                self._tools.stop()
                raise

    @contextmanager
    def _apart_from_timings(self) -> Iterator[None]:
        """Another sweep may be timing on this CPU."""
        assert self._device is not None

        def tell(waiting: bool) -> None:
            if waiting:
                self._observer.note("waiting to build, so that nothing else runs beside a timing")

        with (
            closing(DeviceLocks(tell)) as locks,
            locks.shared([self._device.lock_name] * self._device.is_host),
        ):
            yield
