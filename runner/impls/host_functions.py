"""The `lib` that `setup` receives."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from runner.backends.library import load_library
from runner.impls.headers.prototype import HALVES
from runner.impls.signature import function_type
from runner.impls.symbols import find_launcher

if TYPE_CHECKING:
    from runner.impls.call_impl import CallImpl


class HostFunctions:
    """The impl's declared functions, callable as through cffi."""

    def __init__(self, impl: CallImpl) -> None:
        self._impl = impl

    def __getattr__(self, name: str) -> Any:
        impl, declarations = self._impl, self._impl.declarations
        paths = list(filter(None, [impl.library_path, *(step.library_path for step in impl.all_steps)]))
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
        declarations = self._impl.declarations
        base, suffix = re.findall(r"^([^*\[]*)(.*)", ctype)[0]
        spelled = declarations.ffi.getctype(declarations.ctype(declarations.type_named(base)), suffix)
        return declarations.ffi.new(spelled, content)

    def to_bytes(self, memory: Any) -> bytes:
        """The content of what `new` made, as the `value` of a tensor."""
        return bytes(self._impl.declarations.ffi.buffer(memory))
