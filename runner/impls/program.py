"""One impl's library, declarations and functions, for one set of parameter values."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from runner.backends.acl.aclnn import PHASE_ONE
from runner.backends.interface import Install, Runtime
from runner.backends.library import SharedLibrary, Symbol, load_library
from runner.bundle import native_dir
from runner.cases.case import Job
from runner.cases.expressions import Scope
from runner.cases.tensors import fill_in
from runner.config.model import StepSpec, impl_steps, prepare_steps
from runner.config.origins import BadKeyError, at_key
from runner.errors import CaseError, SkippedError, UnsupportedError, nearest
from runner.files import file_sha256
from runner.impls.binding import Callee, bind
from runner.impls.headers.declarations import HALVES, Declarations
from runner.impls.headers.prototype import Prototype, parse_prototype, plain_type
from runner.impls.headers.search import find_header, nearest_op, read_header
from runner.impls.interface import Placement
from runner.impls.launcher import StepLauncher
from runner.impls.signature import function_type, launcher_type
from runner.impls.symbols import find_launcher

_RUNTIME_PREFIXES = ("aclrt", "aclmdl", "Hccl")
_parse = lru_cache(maxsize=1024)(parse_prototype)


@cache
def _declarations(types: str | None, header_texts: tuple[str, ...]) -> Declarations:
    return Declarations([types or "", *header_texts])


@cache
def _own_header(path: Path) -> tuple[str, ...]:
    """A backend's headers do not change while it is in use."""
    return (read_header(path),)


class Step:
    """One call of an impl."""

    def __init__(self, program: Program, key: str, spec: StepSpec, names: Mapping[str, Any]) -> None:
        self._program = program
        self._key = key
        self._args = spec.args
        with at_key(f"{key}.symbol"):
            self._symbol = spec.symbol and fill_in(spec.symbol, names)
        with at_key(f"{key}.call"):
            text = fill_in(spec.call, names).strip()
            self._pasted = None if re.fullmatch(r"[\w:]+", text) else _parse(text)
        name = self._pasted.name if self._pasted else text.rpartition(":")[2]
        pasted_other = self._pasted is not None and not name.endswith(PHASE_ONE)
        self.two_phase = name.startswith("aclnn") and not pasted_other
        self.name = name.removesuffix(PHASE_ONE) if self.two_phase else name
        self._built_in = self.two_phase or (name.startswith(_RUNTIME_PREFIXES) and "launch_" not in name)
        if program.spec.library is None and not self._built_in:
            raise BadKeyError(
                f"{program.key}.library", f"is missing. Name the shared library that has {name}."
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
        if self._pasted or wanted in declarations.functions:
            return self._pasted or declarations.function(wanted), declarations
        if not self._built_in:
            hint = (
                nearest(wanted, declarations.functions) if declarations.functions else "Or name its `header`."
            )
            raise BadKeyError(f"{self._key}.call", f"'{wanted}' is not declared. Paste its prototype. {hint}")
        header = find_header(wanted, program.install.includes)
        if header is not None:
            declarations = _declarations(program.spec.types, _own_header(header))
        if wanted not in declarations.functions:
            folders = ", ".join(map(str, program.install.includes))
            raise CaseError("header", f"No header in {folders} declares {wanted}. Name one in `header`.")
        return declarations.function(wanted), declarations

    def link(self, runtime: Runtime) -> tuple[Symbol, ...]:
        """The function, or an aclnn op's two phases."""
        if self._symbols is None:
            self._symbols = self._link_op(runtime) if self.two_phase else (self._link_function(runtime),)
        return self._symbols

    def _link_op(self, runtime: Runtime) -> tuple[Symbol, Symbol]:
        aclnn, install = runtime.aclnn(), runtime.install
        phases = aclnn.find_op(self.name, self._program.library())
        if phases is None:
            hint = nearest_op(self.name, install.includes)
            words = [f"The {install.backend} backend has no {self.name}.", *install.notes]
            raise UnsupportedError("symbol", " ".join(words + [hint] * hint.startswith("Did")))
        return phases

    def _link_function(self, runtime: Runtime) -> Symbol:
        library = self._program.library()
        if library is None:
            return runtime.find(self.name)
        callee = self.callee
        return find_launcher(library, self._symbol or self.name, callee.prototype, callee.declarations)


class Program:
    """The Impl made of C calls: launchers, the runtime's functions and aclnn ops."""

    def __init__(self, job: Job, impl: str, names: Mapping[str, Any], install: Install) -> None:
        self._job = job
        self._impl = impl
        self._names = names
        self.key = f"op.impls.{impl}"
        self.spec = job.settings.op.impls[impl]
        self.install = install
        self.steps = [Step(self, self.key + key, step, names) for key, step in impl_steps(self.spec).items()]
        self.prepare = [
            Step(self, self.key + key, step, names) for key, step in prepare_steps(self.spec).items()
        ]

    def fingerprint(self, scope: Scope, runtime: Runtime | None) -> list[str]:
        steps = (*self.prepare, *self.steps)
        for step in steps:
            with suppress(CaseError):
                bind(step.callee, scope, lambda tensor: 0)
        if self.library_path is not None:
            return [*self.header_texts, file_sha256(self.library_path)]
        return [*self.header_texts, *(step.link(runtime)[0].library.sha256 for step in steps if runtime)]

    def load(self, runtime: Runtime) -> SharedLibrary:
        return [step.link(runtime) for step in (*self.prepare, *self.steps)][-1][0].library

    def host_functions(self) -> HostFunctions:
        return HostFunctions(self)

    def bind(self, scope: Scope, placement: Placement) -> StepLauncher:
        return StepLauncher(self.steps, scope, placement)

    def bind_preparation(self, scope: Scope, placement: Placement) -> StepLauncher | None:
        return StepLauncher(self.prepare, scope, placement) if self.prepare else None

    @cached_property
    def header_texts(self) -> tuple[str, ...]:
        if self.spec.header is None:
            return ()
        with at_key(f"{self.key}.header"):
            name = fill_in(self.spec.header, self._names)
            try:
                path = self._job.origins.find(name)
            except ValueError:
                folders = [*self._library_folders(), *self.install.includes, native_dir() / "kernels/include"]
                found = _first_file(folders, name)
                if found is None:
                    raise
                path = found
        return (read_header(path),)

    @cached_property
    def declarations(self) -> Declarations:
        return _declarations(self.spec.types, self.header_texts)

    def library(self) -> SharedLibrary | None:
        path = self.library_path
        return None if path is None else load_library(path)

    @cached_property
    def library_path(self) -> Path | None:
        backend, library = self.install.backend, self.spec.library
        if isinstance(library, Mapping):
            library = library.get(backend)
            if library is None:
                raise SkippedError("library", f"{self.key}.library has no entry for backend {backend}.")
        if library is None:
            return None
        with at_key(f"{self.key}.library"):
            name = os.path.expanduser(fill_in(library, self._names))  # noqa: PTH111 - keeps a leading ./
        folders = list(self._job.origins.folders)
        if "/" not in name:
            loader = [Path(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each]
            folders = [*self._library_folders(), *loader, native_dir() / "kernels" / backend, *folders]
        path = _first_file(folders, name)
        if path is None:
            raise CaseError("library", self._describe_missing(name, folders))
        return path.absolute()

    def _library_folders(self) -> list[Path]:
        given = [Path(each).expanduser() for each in self._job.settings.library_path]
        return list(dict.fromkeys(base / each for each in given for base in self._job.origins.folders))

    def _describe_missing(self, name: str, folders: list[Path]) -> str:
        places = "" if Path(name).is_absolute() else f" in {', '.join(map(str, dict.fromkeys(folders)))}"
        pointing = f"{self.key}.library=FILE" if "/" in name else "'library_path=[FOLDER]'"
        advice = f"Build it for backend {self.install.backend} and point at it with {pointing}"
        others = [impl for impl, spec in self._job.settings.op.impls.items() if spec.library is None]
        alternative = f", or choose 'impls=[{others[0]}]'" if others else ""
        return f"{name} was not found{places}. {advice}{alternative}."


def _first_file(folders: list[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


class HostFunctions:
    """The `lib` that `setup` receives: the impl's declared functions, callable as through cffi."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def __getattr__(self, name: str) -> Any:
        declarations, library = self._program.declarations, self._program.library()
        if library is None or name not in declarations.functions:
            raise AttributeError(f"'{name}' needs a `library`, and a declaration in `types` or `header`.")
        prototype = declarations.function(name)
        if any(declarations.resolve(each.type) in HALVES for each in prototype.parameters):
            raise ValueError(f"{name} takes a half by value, which `lib` cannot convert. Take a float.")
        symbol = find_launcher(library, name, prototype, declarations)
        return declarations.ffi.cast(function_type(declarations, prototype), symbol.address)

    def new(self, ctype: str, content: Any = None) -> Any:
        """Host memory of a C type, such as 'Tiling*' or 'int64_t[]'."""
        declarations = self._program.declarations
        base, suffix = re.findall(r"^([^*\[]*)(.*)", ctype)[0]
        spelled = declarations.ffi.getctype(declarations.ctype(plain_type(base)), suffix)
        return declarations.ffi.new(spelled, content)

    def to_bytes(self, memory: Any) -> bytes:
        """The content of what `new` made, as the `value` of a tensor."""
        return bytes(self._program.declarations.ffi.buffer(memory))
