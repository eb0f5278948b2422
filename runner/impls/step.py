"""One call of an impl: its prototype, and the library that has it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.backends.acl.aclnn import PHASE_ONE
from runner.backends.interface import Runtime
from runner.backends.library import SharedLibrary, Symbol, load_library
from runner.cases.recipe import LAUNCHER
from runner.cases.templates import fill_in, kernel_text
from runner.config.model import StepSpec
from runner.config.origins import BadKeyError, at_key
from runner.errors import CaseError, UnsupportedError, nearest
from runner.impls.bare_kernel import find_kernel
from runner.impls.binding import Callee
from runner.impls.headers.declarations import Declarations, declarations_of
from runner.impls.headers.includes import read_sources
from runner.impls.headers.prototype import Prototype
from runner.impls.headers.search import find_header, nearest_op
from runner.impls.signature import launcher_type
from runner.impls.symbols import find_launcher, reconcile

if TYPE_CHECKING:
    from runner.impls.call_impl import CallImpl

_RUNTIME_PREFIXES = ("aclrt", "aclmdl", "Hccl")
_THREADS = 256  # of a CUDA block


@cache
def _backend_declarations(header: Path, types: str) -> Declarations:
    """A backend's headers do not change while it is in use."""
    return declarations_of(read_sources([header], types, all_defines=True))


class Step:
    def __init__(self, impl: CallImpl, key: str, spec: StepSpec, names: Mapping[str, Any]) -> None:
        self._impl = impl
        self._key = key
        self._args = spec.args
        self._own_library = spec.library
        with at_key(f"{key}.symbol"):
            self._symbol = spec.symbol and fill_in(spec.symbol, names)
        with at_key(f"{key}.call"):
            text = fill_in(spec.call, names).strip()
            self._pasted = None if re.fullmatch(r"[\w:]+", text) else impl.declarations.pasted(text)
        self._scope = "" if self._pasted else "".join(text.rpartition("::")[:2])
        name = self._pasted.name if self._pasted else text.rpartition(":")[2]
        pasted_other = self._pasted is not None and not name.endswith(PHASE_ONE)
        self.two_phase = name.startswith("aclnn") and not pasted_other
        self.name = name.removesuffix(PHASE_ONE) if self.two_phase else name
        self._built_in = self.two_phase or (name.startswith(_RUNTIME_PREFIXES) and "launch_" not in name)
        if not (spec.library or impl.spec.library or impl.spec.source or self._built_in):
            raise BadKeyError(
                f"{impl.key}.library",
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
        impl, wanted = self._impl, self.name + PHASE_ONE * self.two_phase
        declarations = impl.declarations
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
            if wanted.startswith("aclrtlaunch_") and impl.recipe is not None:
                hint = f"Or write `kernel: {wanted.removeprefix('aclrtlaunch_')}` in place of `call`."
            raise BadKeyError(f"{self._key}.call", f"'{wanted}' is not declared. Paste its prototype. {hint}")
        header = find_header(wanted, impl.install.includes)
        if header is not None:
            declarations = _backend_declarations(header, declarations.sources.types)
        if wanted not in declarations.function_names:
            folders = ", ".join(map(str, impl.install.includes))
            raise CaseError("header", f"No header in {folders} declares {wanted}. Name one in `header`.")
        return declarations.function(wanted), declarations

    @cached_property
    def library_path(self) -> Path | None:
        if self._own_library is None:
            return self._impl.library_path
        return self._impl.files.library(self._key, self._own_library)

    def _library(self) -> SharedLibrary | None:
        return (
            None if self.library_path is None else load_library(self.library_path, eager=not self.two_phase)
        )

    @property
    def _shares_library(self) -> bool:
        """Then the library may be there for another step. A lone call must be in the one that it names."""
        return self._own_library is None and len(self._impl.all_steps) > 1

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

    def __init__(self, impl: CallImpl, key: str, spec: StepSpec, names: Mapping[str, Any]) -> None:
        super().__init__(impl, key, replace(spec, call=LAUNCHER), names)
        self.name = fill_in(spec.call, names, kernel_text).strip()

    @cached_property
    def callee(self) -> Callee:
        impl = self._impl
        assert impl.recipe is not None
        with at_key(f"{self._key}.kernel"):
            kernel = find_kernel(impl.recipe)
            pointer_type = launcher_type(kernel.declarations, kernel.launcher)
        grid = (impl.spec.blocks, _THREADS if impl.spec.threads is None else impl.spec.threads)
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
