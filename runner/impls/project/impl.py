"""The Impl of an operator project, for one set of dtypes."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from runner.backends.acl.operators import VENDOR_LIBRARY
from runner.backends.interface import Install, Runtime
from runner.backends.library import Symbol, load_library
from runner.cases.case import Job
from runner.cases.expressions import NotYetKnownError, Scope
from runner.cases.operator_args import OperatorArgs
from runner.cases.operator_def import DEFINITIONS, Definitions, OperatorDef
from runner.cases.recipe import LAUNCHER, Build, ProjectBuild
from runner.errors import CaseError, SkippedError, UnsupportedError
from runner.files import file_sha256
from runner.impls.interface import Launcher, Placement
from runner.impls.project.launcher import KernelLauncher, OperatorCall
from runner.impls.project.package import PackagedOp, PackageLauncher
from runner.impls.project.tiling import Tiling, TilingFunction
from runner.results.row import NO_TILING, TilingColumns
from runner.tensors import layout


@dataclass(frozen=True)
class _Code:
    path: Path  # of the kernel's library
    sha256: str  # covers the tiling too


class ProjectImpl:
    def __init__(self, job: Job, impl: str, install: Install, build: Build | None) -> None:
        self._job = job
        self._name = impl
        self._key = f"op.impls.{impl}"
        self._install = install
        self._build = build = build or Build()
        self.tiling = NO_TILING
        if install.backend == "cuda":
            raise SkippedError("build", f"{self._key}.project is AscendC, which backend cuda does not run.")
        if build.error:
            raise CaseError("build", build.error)
        if build.project and build.project.refusal:
            raise UnsupportedError("tiling", build.project.refusal)

    @property
    def _project(self) -> ProjectBuild:
        if self._build.project is None:
            raise CaseError("build", f"{self._key}.project was not built: its settings are not known.")
        return self._build.project

    @property
    def _listing(self) -> Path:
        assert self._project.kernels is not None
        return self._project.kernels

    @cached_property
    def _kernels(self) -> Any:
        return json.loads(self._listing.read_bytes())

    @cached_property
    def _operator(self) -> OperatorDef:
        return Definitions(self._project.tiling).operator(self._project.operator, self._project.chip)

    @cached_property
    def _package(self) -> PackagedOp:
        operator = self._operator
        count = (
            len(operator.tensors)
            + len(operator.attributes)
            - sum(map(operator.is_in_place, operator.outputs))
        )
        return PackagedOp(self._job, self._name, self._install, self._vendor, operator.name, count)

    @property
    def _vendor(self) -> Path:
        return self._listing.parent / str(self._kernels["vendor"])

    @cached_property
    def _files(self) -> list[Path]:
        """The library that launches comes first."""
        if self._project.is_package:
            own = [self._vendor / VENDOR_LIBRARY, *sorted(filter(Path.is_file, self._vendor.rglob("*")))]
        else:
            own = [self._listing.with_name(name) for _, name in self._kernels["libraries"]]
        tiling = self._project.tiling
        return list(dict.fromkeys([*own, self._listing, tiling, tiling.with_name(DEFINITIONS)]))

    @cached_property
    def _code(self) -> _Code:
        return _Code(
            self._files[0], hashlib.sha256("".join(map(file_sha256, self._files)).encode()).hexdigest()
        )

    @cached_property
    def _launchers(self) -> dict[int | None, Symbol]:
        found = {}
        for key, name in self._kernels["libraries"]:
            if not (symbol := load_library(self._listing.with_name(name), eager=True).find(LAUNCHER)):
                raise CaseError(
                    "build", f"The launcher of {self._operator.name} is not exported. Check `flags`."
                )
            found[key] = symbol
        return found

    @cached_property
    def _tiling_function(self) -> TilingFunction:
        return TilingFunction(self._project, self._operator)

    def _call(self, scope: Scope) -> OperatorCall:
        args = OperatorArgs(self._operator, self._key, self._job.settings.op.impls[self._name].args)
        tensors = args.tensors(scope)
        return OperatorCall(
            self._operator, tensors, args.attributes(scope), self._operator.combination_for(tensors)
        )

    def fingerprint(self, scope: Scope, runtime: Runtime | None) -> list[str]:
        if self._build.project is None:
            return []
        if scope.complete:
            with suppress(CaseError, NotYetKnownError):
                self._call(scope)
        return [self._code.sha256]

    def load(self, runtime: Runtime) -> _Code:
        self.tiling = NO_TILING
        if self._project.is_package:
            self._package.load(runtime)
        else:
            _ = self._launchers, self._tiling_function
        return self._code

    def source_files(self) -> list[Path]:
        return self._files

    def host_functions(self) -> None:
        return None

    def own_stream(self) -> None:
        return None

    def bind(self, scope: Scope, placement: Placement) -> Launcher:
        call = self._call(scope)
        if self._project.is_package:
            return PackageLauncher(self._package, call, placement)
        if list(call.combination.dtypes) != self._kernels["dtypes"]:
            raise CaseError(
                "build",
                f"{self._key}: a dtype waits for `derive` or `setup`, after the build. Make it a parameter.",
            )
        for each, group in zip(call.operator.tensors, call.tensors, strict=True):
            for tensor in group:
                if (
                    tensor.strides not in (None, layout.contiguous_strides(tensor.shape))
                    and not each.takes_views
                ):
                    raise UnsupportedError(
                        "tiling", f"{tensor!r} is not contiguous, and the kernel is given only its address."
                    )
        return KernelLauncher(call, self._tiling_function, self._launchers, placement, self._note)

    def _note(self, tiling: Tiling) -> None:
        """The first, since later ones are for the changed inputs of a check."""
        if self.tiling.tiling_key is None:
            self.tiling = TilingColumns(tiling_key=tiling.key, block_count=tiling.blocks)

    def bind_preparation(self, scope: Scope, placement: Placement) -> None:
        return None
