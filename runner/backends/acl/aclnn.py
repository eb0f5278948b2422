"""A backend's aclnn libraries: the meta API, and the search for an op."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from runner.backends.acl import api as acl_api
from runner.backends.acl import codes as acl_codes
from runner.backends.interface import Install
from runner.backends.library import SharedLibrary, Symbol, load_library
from runner.errors import CaseError, DeviceError, UnsupportedError

PHASE_ONE = "GetWorkspaceSize"


class Aclnn:
    def __init__(
        self,
        install: Install,
        error: Callable[[str, str, int], DeviceError],
        take_error_text: Callable[[], str],
    ) -> None:
        self.take_error_text = take_error_text
        self._install = install
        self._error = error
        self._built_in = {path.resolve() for path in install.operators}
        base = install.runtime[0].with_name("libnnopbase.so")
        if not base.is_file():
            raise CaseError("library", f"There is no {base}. Install the full CANN toolkit.")
        self.meta: Any = load_library(base, shared=True).bind(acl_api.declare(acl_api.META))
        for path in install.operators:
            if path.name == "libopapi_math.so":  # the other split libraries and vendors build on it
                load_library(path, shared=True)

    def check(self, stage: str, call: str, code: int) -> None:
        if code:
            raise self._error(stage, call, code)

    def accept(self, stage: str, call: str, code: int) -> None:
        """Like `check`, for a call that only looks at an op's arguments. No one code means "unsupported"."""
        if code:
            error = self._error(stage, call, code)
            refused = acl_codes.is_refusal(code, error.message)
            raise UnsupportedError(stage, error.message, code) if refused else error

    def libraries(self) -> Iterator[SharedLibrary]:
        """In search order, each loaded when the search reaches it.

        A vendor library that does not load is an error: the op that it overrides must not run in its place.
        """
        failure = None
        for path in (*self._install.vendors, *self._install.operators):
            try:
                yield load_library(path)
            except CaseError as error:
                if path in self._install.vendors:
                    raise
                failure = failure or error
        if failure:
            raise failure
        if not self._install.operators:  # else every op would pass for one that this chip lacks
            folder = self._install.runtime[0].parent
            raise CaseError("library", f"{folder} has no libopapi. {acl_codes.INSTALL_OPERATORS}")

    def find_op(self, name: str, first: SharedLibrary | None = None) -> tuple[Symbol, Symbol] | None:
        """Both phases, from the first library that has both.

        The loader also looks in what a library links to. That counts last, or a vendor that links to the
        built-in ops would hide the next vendor's override.
        """
        borrowed = None
        for library in [first] if first else self.libraries():
            phase_one, phase_two = library.find(name + PHASE_ONE), library.find(name)
            if phase_one and phase_two:
                if phase_one.file.resolve() == library.path.resolve():
                    return phase_one, phase_two
                borrowed = borrowed or (phase_one, phase_two)
        return borrowed

    def is_built_in(self, symbol: Symbol) -> bool:
        return symbol.file.resolve() in self._built_in

    def find_function(self, name: str) -> Any:
        """A single-phase function of the meta declarations, or None."""
        found = (library for library in self.libraries() if library.find(name))
        return next((getattr(library.bind(acl_api.ffi), name) for library in found), None)
