"""Gives each case of a project its builds. The OpDef that the first yields decides the second."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from runner.backends.acl.chips import MODEL_CHIPS, model_chip
from runner.backends.interface import DeviceInfo, Install
from runner.build.compiler import TOOLCHAINS
from runner.build.host import HostToolchain
from runner.build.impl_recipe import ImplRecipe
from runner.build.project.kernel import KernelRecipe, KernelToolchain
from runner.build.project.layout import Layout, entry_name
from runner.build.project.package import PackageRecipe, PackageToolchain
from runner.build.project.scan import c_type
from runner.build.project.structs import registered_structs, struct_source
from runner.build.project.tiling import TilingRecipe, TilingToolchain, caller_recipe
from runner.build.toolchain import Toolchain
from runner.cases.case import Case, Job, blame_case
from runner.cases.expressions import NotYetKnownError, Scope
from runner.cases.operator_args import OperatorArgs
from runner.cases.operator_def import Definitions, OperatorDef, chip_family
from runner.cases.recipe import Build, ProjectBuild, Recipe
from runner.cases.tensors import resolve_tensor
from runner.config.model import TensorSpec
from runner.config.origins import BadKeyError, at_key
from runner.errors import BuildError, CaseError, UnsupportedError

Output = Path | BuildError


class Compile(Protocol):
    def __call__(
        self, recipes: Sequence[Recipe], toolchain: Callable[[], Toolchain], name: str | None = None
    ) -> dict[Recipe, Output]:
        """Through the cache. `name` is that of the output."""


@dataclass
class _Request:
    """One case on its way. It is settled once it has a build."""

    case: Case
    impl: ImplRecipe
    layout: Layout
    options: Recipe  # the impl's own
    project: ProjectBuild | None = None
    build: Build | None = None


class ProjectBuilder:
    """Without a device it builds nothing, and only finds what is wrong with the config."""

    def __init__(self, install: Install, device: DeviceInfo | None, compile_all: Compile) -> None:
        self._install = install
        self._device = device
        self._compile_all = compile_all
        self._layouts: dict[Path, Layout] = {}
        self._outputs: dict[Recipe, Output] = {}
        self._definitions: dict[Path, Definitions] = {}
        self._operators: dict[ProjectBuild, OperatorDef] = {}
        self._kernel_sources: dict[ProjectBuild, Path] = {}

    def attach(self, job: Job, cases: Sequence[Case]) -> list[Case]:
        """The cases, those of projects with their builds. Raises ConfigError."""
        requests = {at: found for at, case in enumerate(cases) if (found := self._request(job, case))}
        if self._device is not None and self._install.backend != "cuda":
            self._build(job, list(requests.values()))
        return [
            replace(case, build=requests[at].build) if at in requests else case
            for at, case in enumerate(cases)
        ]

    def tiling_libraries(self, projects: Sequence[tuple[Layout, Recipe]]) -> list[Output]:
        """Each with the options of its impl."""

        def toolchain() -> Toolchain:
            return TilingToolchain(self._install, self._device, "")

        (caller,) = self._compiled([caller_recipe()], toolchain, "tiling_call.o")
        if isinstance(caller, BuildError):
            return [caller] * len(projects)
        recipes = [
            TilingRecipe(
                (*layout.host_sources, caller),
                (*options.include, *layout.include),
                options.defines,
                shared_include=layout.library_include,
                links_model=self._install.is_host,
                is_run=not self._is_packaged(layout),
            )
            for layout, options in projects
        ]
        return self._compiled(recipes, toolchain, "libtiling.so")

    def _request(self, job: Job, case: Case) -> _Request | None:
        impl = ImplRecipe(job, case, self._install.backend, self._device)
        if impl.spec.project is None:
            return None
        try:
            with at_key(f"{impl.key}.project"):
                folder = impl.project_folder()
                self._layouts[folder] = self._layouts.get(folder) or Layout(folder)
            return _Request(case, impl, self._layouts[folder], impl.options())
        except (CaseError, NotYetKnownError):  # its worker will say so
            return None
        except BadKeyError as error:
            raise blame_case(job, case, error) from None

    def _is_packaged(self, layout: Layout) -> bool:
        return layout.has_script and not self._install.is_host

    def _compiled(
        self, recipes: Sequence[Recipe], toolchain: Callable[[], Toolchain], name: str
    ) -> list[Output]:
        if new := [each for each in dict.fromkeys(recipes) if each not in self._outputs]:
            self._outputs |= self._compile_all(new, toolchain, name)
        return [self._outputs[each] for each in recipes]

    def _build(self, job: Job, requests: Sequence[_Request]) -> None:
        if not requests:
            return
        assert self._device is not None
        chip = model_chip(job.settings.chip).name if self._install.is_host else self._device.name
        libraries = self.tiling_libraries([(each.layout, each.options) for each in requests])
        waiting: dict[bool, list[tuple[_Request, Recipe]]] = {False: [], True: []}
        for request, library in zip(requests, libraries, strict=True):
            try:
                if isinstance(library, BuildError):
                    raise library
                recipe = self._second_recipe(job, request, library, chip)
                waiting[isinstance(recipe, PackageRecipe)].append((request, recipe))
            except BuildError as error:
                self._settle(request, error)
            except UnsupportedError as error:
                assert request.project is not None
                request.build = Build(
                    is_ascendc=True, project=replace(request.project, refusal=error.message)
                )
            except (CaseError, NotYetKnownError):  # its worker will say so
                continue
            except BadKeyError as error:
                raise blame_case(job, request.case, error) from None

        def kernels() -> Toolchain:
            given = self._install, self._device, chip
            return KernelToolchain(TOOLCHAINS[self._install.backend](*given), HostToolchain(*given))

        for is_package, pairs in waiting.items():
            toolchain = (lambda: PackageToolchain(self._install)) if is_package else kernels
            outputs = self._compiled([recipe for _, recipe in pairs], toolchain, "kernels.json")
            for (request, _), output in zip(pairs, outputs, strict=True):
                self._settle(request, output)

    def _settle(self, request: _Request, output: Output) -> None:
        if isinstance(output, BuildError):
            request.build = Build(is_ascendc=True, error=str(output))
        else:
            assert request.project is not None
            request.build = Build(is_ascendc=True, project=replace(request.project, kernels=output))

    def _second_recipe(self, job: Job, request: _Request, library: Path, chip: str) -> Recipe:
        impl, layout, options = request.impl, request.layout, request.options
        definitions = self._definitions[library] = self._definitions.get(library) or Definitions(library)
        with at_key(f"{impl.key}.operator"):
            name = definitions.choose(impl.spec.operator, job.settings.op.name)
        project = request.project = ProjectBuild(library, name, chip, self._is_packaged(layout))
        operator = self._operators[project] = self._operators.get(project) or definitions.operator(name, chip)
        if chip_family(chip) not in operator.chips:
            listed = ", ".join(operator.chips) or "no chip"
            raise UnsupportedError(
                "tiling", f'The OpDef of {name} has no AddConfig("{chip_family(chip)}"). It lists {listed}.'
            )
        tensors = OperatorArgs(operator, impl.key, impl.spec.args).tensors(_with_all_tensors(job, impl))
        combination = operator.combination_for(tensors)
        if project.is_package:
            if options.defines or options.flags:
                raise BuildError(
                    f"{impl.key}: `defines` and `flags` do not reach a build.sh. Move them to CMake."
                )
            return PackageRecipe(layout.all_files(), folder=layout.folder)
        if chip not in MODEL_CHIPS:
            raise BuildError(
                f"The runner builds only for the 910B and A3. For the {chip}, give the project a build.sh."
            )
        if not operator.has_tiling:
            raise BuildError(
                f"{name} has no tiling function for the {chip}. Name one with SetTiling or IMPL_OP_OPTILING."
            )
        if not options.sources and project not in self._kernel_sources:
            with at_key(f"{impl.key}.project"):
                self._kernel_sources[project] = layout.kernel_source(operator, chip)
        defines = []
        for place, each in enumerate(operator.tensors):
            macro = each.name.upper() + "_REF" * (
                place >= len(operator.inputs) and operator.is_in_place(each)
            )
            dtype, format_ = combination.dtypes[place], combination.formats[place]
            defines += [
                f"DTYPE_{macro}={c_type(dtype)}",
                f"ORIG_DTYPE_{macro}={dtype}",
                f"FORMAT_{macro}={format_}",
            ]
        return KernelRecipe(
            options.sources[:1] or (self._kernel_sources[project],),
            (*options.include, *layout.kernel_include),
            (*defines, *options.defines),
            options.flags,
            entry=entry_name(operator),
            input_dtypes=combination.dtypes[: len(operator.inputs)],
            output_dtypes=combination.dtypes[len(operator.inputs) :],
            addresses=len(operator.tensors) + any(each.reports_shape for each in operator.outputs) + 2,
            structs=struct_source(definitions, name),
            struct_names=tuple(registered_structs(definitions, name).items()),
        )


def _with_all_tensors(job: Job, impl: ImplRecipe) -> Scope:
    """A build needs no shapes, so a tensor whose shape waits for `derive` or `setup` gets any."""
    op, scope = job.settings.op, impl.scope
    for name, spec in (*op.inputs.items(), *op.outputs.items(), *impl.spec.tensors.items()):
        is_restated = name in scope.names and impl.spec.tensors.get(name) is spec
        if name in scope.names and not (is_restated and spec.format and scope[name]):
            continue
        like = scope.names.get(name if is_restated else spec.of or "")
        first = like[0] if isinstance(like, list) and like else like
        dtype = spec.dtype or (first.dtype.name if first else None)
        count = 1 if spec.count is not None or isinstance(like, list) else None
        outline = TensorSpec([16, 16], dtype, count=count, format=spec.format)
        for attempt in (outline, replace(outline, when=spec.when)):
            with suppress(NotYetKnownError, BadKeyError):
                scope = scope.plus({name: resolve_tensor(name, name, "input", attempt, scope, job.origins)})
    return scope
