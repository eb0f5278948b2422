"""Users' Python functions: goldens, fills and `setup`."""

from __future__ import annotations

import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
)
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from runner.config.origins import Origins, at_key
from runner.errors import CaseError, nearest
from runner.files import file_version, is_installed, is_runner_code
from runner.worker.leftovers import FloatMode
from runner.worker.messages import FunctionUse


@dataclass(frozen=True)
class Function:
    reference: str
    body: Callable[..., Any]
    parameters: Mapping[str, inspect.Parameter]
    file_version: str

    def takes(self, name: str) -> bool:
        return name in self.parameters or any(
            each.kind is each.VAR_KEYWORD for each in self.parameters.values()
        )

    def require_only(self, offered: Collection[str]) -> None:
        """Raises ValueError if the function needs a name that is not on offer."""
        for name, parameter in self.parameters.items():
            named = parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            if named and name not in offered and parameter.default is parameter.empty:
                raise ValueError(
                    f"{self.reference} takes '{name}', which is not on offer. {nearest(name, offered)}"
                )

    def call(self, stage: str, offered: Mapping[str, Any], lets_out: tuple[type[Exception], ...] = ()) -> Any:
        arguments = {name: value for name, value in offered.items() if self.takes(name)}
        float_mode = FloatMode()
        try:
            with np.errstate():
                return self.body(**arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, (CaseError, MemoryError, *lets_out)):
                raise
            raise CaseError(stage, f"{self.reference} raised {_describe(error)}") from None
        finally:
            float_mode.restore()


class Functions:
    """Loads each function once."""

    def __init__(self) -> None:
        self._functions: dict[tuple[str, tuple[Path, ...]], Function] = {}
        self._files: dict[Path, ModuleType] = {}

    def load(self, use: FunctionUse, origins: Origins) -> Function:
        """Raises BadKeyError."""
        with at_key(use.key):
            function = self._load(use.reference, origins)
            function.require_only(use.offered)
        return function

    def _load(self, reference: str, origins: Origins) -> Function:
        """`package.module:function` or `file.py:function`."""
        key = (reference, origins.folders)
        if key not in self._functions:
            place, _, name = reference.rpartition(":")
            if not place:
                raise ValueError(
                    f"'{reference}' is not a function. Write file.py:name or package.module:name."
                )
            module = self._module(place, origins)
            body = getattr(module, name, None)
            if not callable(body):
                defined = [each for each, value in vars(module).items() if inspect.isfunction(value)]
                raise ValueError(f"{place} has no function '{name}'. {nearest(name, defined)}")
            parameters = inspect.signature(body).parameters
            version = file_version(getattr(module, "__file__", None) or "") or ""
            self._functions[key] = Function(reference, body, parameters, version)
        return self._functions[key]

    def _module(self, place: str, origins: Origins) -> ModuleType:
        path = origins.find(place) if place.endswith(".py") else None
        folders = [path.parent] if path else origins.folders
        sys.path.extend(str(folder) for folder in folders if str(folder) not in sys.path)
        float_mode = FloatMode()  # importing a library that was linked with -ffast-math changes it
        try:
            return self._run_file(path) if path else importlib.import_module(place)
        except (Exception, SystemExit) as error:
            raise ValueError(
                f"importing {place} raised {_describe(error)}. Correct the name or the code."
            ) from None
        finally:
            float_mode.restore()

    def _run_file(self, path: Path) -> ModuleType:
        if path not in self._files:
            module = ModuleType(f"_runner_{path.stem}_{len(self._files)}")
            module.__file__ = str(path)
            sys.modules[module.__name__] = module
            # A check's `assert` must hold under PYTHONOPTIMIZE too.
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True, optimize=0), vars(module))
            self._files[path] = module
        return self._files[path]


def _describe(error: BaseException) -> str:
    """The exception, and the outermost line of the user's code that led to it."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != __file__ and "importlib" not in frame.filename
    ]
    place = f" at {frames[0].filename}:{frames[0].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {error}"


class _SourceLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True, optimize=0)


def import_without_bytecode() -> None:
    """Has the user's own modules compiled anew: cached bytecode can miss an edit made within a second."""
    finder = FileFinder.path_hook((ExtensionFileLoader, EXTENSION_SUFFIXES), (_SourceLoader, SOURCE_SUFFIXES))

    def hook(folder: str) -> Any:
        if is_installed(f"{folder}/") or is_runner_code(f"{folder}/"):
            raise ImportError(folder)
        return finder(folder)

    sys.path_hooks.insert(0, hook)
    for folder in [each for each in sys.path_importer_cache if not is_installed(f"{each}/")]:
        del sys.path_importer_cache[folder]
