"""One impl's library, declarations and functions, for one set of parameter values."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from runner.backends.acl.aclnn import PHASE_ONE
from runner.backends.interface import Install, Runtime
from runner.backends.library import SharedLibrary, Symbol, load_library
from runner.bundle import kernel_sources
from runner.cases.case import Job
from runner.cases.expressions import Scope
from runner.cases.recipe import LAUNCHER, Build, Recipe
from runner.cases.templates import fill_in, kernel_text
from runner.config.layers import for_backend
from runner.config.model import StepSpec, impl_steps, prepare_steps
from runner.config.origins import BadKeyError, at_key
from runner.errors import CaseError, SkippedError, UnsupportedError, nearest
from runner.files import file_sha256
from runner.impls.bare_kernel import find_kernel
from runner.impls.binding import Callee, bind
from runner.impls.files import ImplFiles
from runner.impls.headers.declarations import Declarations, declarations_of
from runner.impls.headers.includes import read_sources
from runner.impls.headers.prototype import HALVES, Prototype
from runner.impls.headers.search import find_header, nearest_op
from runner.impls.interface import Placement
from runner.impls.launcher import StepLauncher
from runner.impls.signature import function_type, launcher_type
from runner.impls.symbols import find_launcher, reconcile

_RUNTIME_PREFIXES = ("aclrt", "aclmdl", "Hccl")
_THREADS = 256  # of a CUDA block


@cache
def _backend_declarations(header: Path, types: str) -> Declarations:
    """A backend's headers do not change while it is in use."""
    return declarations_of(read_sources([header], types, all_defines=True))


class Step:
    """One call of an impl."""

    def __init__(self, program: Program, key: str, spec: StepSpec, names: Mapping[str, Any]) -> None:
        self._program = program
        self._key = key
        self._args = spec.args
        self._own_library = spec.library
        with at_key(f"{key}.symbol"):
            self._symbol = spec.symbol and fill_in(spec.symbol, names)
        with at_key(f"{key}.call"):
            text = fill_in(spec.call, names).strip()
            self._pasted = None if re.fullmatch(r"[\w:]+", text) else program.declarations.pasted(text)
        self._scope = "" if self._pasted else "".join(text.rpartition("::")[:2])
        name = self._pasted.name if self._pasted else text.rpartition(":")[2]
        pasted_other = self._pasted is not None and not name.endswith(PHASE_ONE)
        self.two_phase = name.startswith("aclnn") and not pasted_other
        self.name = name.removesuffix(PHASE_ONE) if self.two_phase else name
        self._built_in = self.two_phase or (name.startswith(_RUNTIME_PREFIXES) and "launch_" not in name)
        if not (spec.library or program.spec.library or program.spec.source or self._built_in):
            raise BadKeyError(
                f"{program.key}.library",
                f"is missing. Name the shared library that has {name}, or its `source`.",
            )
        self._symbols: tuple[Symbol, ...] | None = None

    @cached_property
    def callee(self) -> Callee:
        """Needs headers only. Raises CaseError if the backend does not declare one of its own functions."""
        with at_key(f"{self._key}.call"):
            prototype, declarations = self._declaration()
            parameters = prototype.parameters
            if self.two_phase and [each.type for each in parameters[-2:]] != ["uint64_t*", "aclOpExecutor**"]:
                raise ValueError(
                    f"{prototype.name} must end in uint64_t* and aclOpExecutor**. Paste it whole."
                )
            pointer_type = launcher_type(declarations, prototype)
        given = parameters[:-2] if self.two_phase else parameters
        return Callee(self._key, prototype, given, pointer_type, declarations, self._args)

    def _declaration(self) -> tuple[Prototype, Declarations]:
        program, wanted = self._program, self.name + PHASE_ONE * self.two_phase
        declarations = program.declarations
        names = declarations.function_names
        if self._pasted:
            declared = []
            with suppress(ValueError):  # pasting is the way round a declaration that is not understood
                declared = declarations.overloads(self._symbol or wanted)
            return reconcile(self._pasted, declared, declarations), declarations
        if wanted in names:
            return declarations.function(self._scope + wanted), declarations
        if not self._built_in:
            hint = nearest(wanted, names) if names else "Or name its `header`."
            raise BadKeyError(f"{self._key}.call", f"'{wanted}' is not declared. Paste its prototype. {hint}")
        header = find_header(wanted, program.install.includes)
        if header is not None:
            declarations = _backend_declarations(header, declarations.sources.types)
        if wanted not in declarations.function_names:
            folders = ", ".join(map(str, program.install.includes))
            raise CaseError("header", f"No header in {folders} declares {wanted}. Name one in `header`.")
        return declarations.function(wanted), declarations

    @cached_property
    def library_path(self) -> Path | None:
        if self._own_library is None:
            return self._program.library_path
        return self._program.files.library(self._key, self._own_library)

    def _library(self) -> SharedLibrary | None:
        return (
            None if self.library_path is None else load_library(self.library_path, eager=not self.two_phase)
        )

    @property
    def _shares_library(self) -> bool:
        """Then the library may be there for another step. A lone call must be in the one that it names."""
        return self._own_library is None and len(self._program.all_steps) > 1

    def link(self, runtime: Runtime) -> tuple[Symbol, ...]:
        """The function, or an aclnn op's two phases."""
        if self._symbols is None:
            self._symbols = self._link_op(runtime) if self.two_phase else (self._link_function(runtime),)
        return self._symbols

    def _link_op(self, runtime: Runtime) -> tuple[Symbol, Symbol]:
        aclnn, install = runtime.aclnn(), runtime.install
        phases = aclnn.find_op(self.name, self._library())
        if phases is None and self._shares_library:
            phases = aclnn.find_op(self.name)
        if phases is None:
            hint = nearest_op(self.name, install.includes)
            words = [f"The {install.backend} backend has no {self.name}.", *install.notes]
            raise UnsupportedError("symbol", " ".join(words + [hint] * hint.startswith("Did")))
        return phases

    def _link_function(self, runtime: Runtime) -> Symbol:
        library = self._library()
        if library is None or (self._built_in and self._shares_library and not library.find(self.name)):
            return runtime.find(self.name)
        callee = self.callee
        return find_launcher(library, self._symbol or self.name, callee.prototype, callee.declarations)


class KernelStep(Step):
    """The launch of a bare kernel."""

    def __init__(self, program: Program, key: str, spec: StepSpec, names: Mapping[str, Any]) -> None:
        super().__init__(program, key, replace(spec, call=LAUNCHER), names)
        self.name = fill_in(spec.call, names, kernel_text).strip()

    @cached_property
    def callee(self) -> Callee:
        program = self._program
        assert program.recipe is not None
        with at_key(f"{self._key}.kernel"):
            kernel = find_kernel(program.recipe)
            pointer_type = launcher_type(kernel.declarations, kernel.launcher)
        grid = (program.spec.blocks, _THREADS if program.spec.threads is None else program.spec.threads)
        parameters = kernel.parameters
        return Callee(
            self._key, kernel.prototype, parameters, pointer_type, kernel.declarations, self._args, grid
        )

    def _link_function(self, runtime: Runtime) -> Symbol:
        library = self._library()
        symbol = library and library.find(LAUNCHER)
        if not symbol:
            raise CaseError("build", f"The launcher of {self.name} is not exported. Check `flags`.")
        return symbol


class Program:
    """The Impl made of C calls: launchers, the runtime's functions and aclnn ops."""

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

    def host_functions(self) -> HostFunctions:
        return HostFunctions(self)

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


class HostFunctions:
    """The `lib` that `setup` receives: the impl's declared functions, callable as through cffi."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def __getattr__(self, name: str) -> Any:
        program, declarations = self._program, self._program.declarations
        paths = list(filter(None, [program.library_path, *(step.library_path for step in program.all_steps)]))
        if not paths or name not in declarations.function_names:
            raise AttributeError(f"'{name}' needs a `library`, and a declaration in `types` or `header`.")
        prototype = declarations.function(name)
        if any(each.type in HALVES for each in prototype.parameters):
            raise ValueError(f"{name} takes a half by value, which `lib` cannot convert. Take a float.")
        libraries = [load_library(path, eager=True) for path in dict.fromkeys(paths)]
        library = next((each for each in libraries if each.find(name)), libraries[0])
        symbol = find_launcher(library, name, prototype, declarations)
        return declarations.ffi.cast(function_type(declarations, prototype), symbol.address)

    def new(self, ctype: str, content: Any = None) -> Any:
        """Host memory of a C type, such as 'Tiling*' or 'int64_t[]'."""
        declarations = self._program.declarations
        base, suffix = re.findall(r"^([^*\[]*)(.*)", ctype)[0]
        spelled = declarations.ffi.getctype(declarations.ctype(declarations.type_named(base)), suffix)
        return declarations.ffi.new(spelled, content)

    def to_bytes(self, memory: Any) -> bytes:
        """The content of what `new` made, as the `value` of a tensor."""
        return bytes(self._program.declarations.ffi.buffer(memory))
