"""Finds a launcher in a library, also under a C++ name."""

from __future__ import annotations

import difflib

from runner.device.library import SharedLibrary, Symbol
from runner.errors import CaseError
from runner.launch.source import split_top_level


def find_launcher(library: SharedLibrary, name: str, parameter_count: int) -> Symbol:
    """A C++ function is taken when it is the only one of that name and parameter count."""
    if symbol := library.find(name):
        return symbol
    exports = library.exports
    namesakes = [each for each, text in exports.items() if _function_name(text) == name]
    fitting = [each for each in namesakes if _parameter_count(exports[each]) == parameter_count]
    if len(fitting) == 1 and (symbol := library.find(fitting[0])):
        return symbol
    by_name = {_function_name(text): each for each, text in exports.items()}
    close = namesakes or [by_name[each] for each in difflib.get_close_matches(name, by_name, n=5, cutoff=0.5)]
    lines = [each if exports[each] == each else f"{exports[each]}, as `symbol: {each}`" for each in close]
    advice = (
        "Correct `call`, or choose with `symbol`. Near matches:" if close else 'Export it with extern "C".'
    )
    raise CaseError("symbol", "\n  ".join([f"{library.path} has no symbol {name}. {advice}", *lines]))


def _function_name(demangled: str) -> str:
    """Without return type, namespaces, template arguments and parameters."""
    return demangled.partition("(")[0].partition("<")[0].rpartition(" ")[2].rpartition("::")[2]


def _parameter_count(demangled: str) -> int:
    listed = demangled.partition("(")[2].rpartition(")")[0]
    return len(split_top_level(listed)) if listed else 0
