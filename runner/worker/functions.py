"""Loads and calls users' Python functions."""

from __future__ import annotations

import importlib
import inspect
import random
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
)
from operator import attrgetter
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from runner.config.origins import Origins, at_key
from runner.errors import INSTALL_TORCH, CaseError, nearest
from runner.files import file_version, is_installed, is_runner_code
from runner.tensors.torch_tensors import to_numpy
from runner.worker.leftovers import FloatMode
from runner.worker.messages import FunctionUse
from runner.worker.user_errors import describe, suggests_torch

_ARRAYS_HINT = "It was given numpy arrays. If it is written for PyTorch, give the op `arrays: torch`."


@dataclass(frozen=True)
class Function:
    reference: str
    body: Callable[..., Any]
    parameters: Mapping[str, inspect.Parameter]
    file: Path
    file_version: str
    arrays: str = "numpy"  # what it takes
    device: str = "cpu"  # where its torch tensors are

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
        """Is offered numpy's arrays and returns them, whatever the function itself works with."""
        arguments = {name: value for name, value in offered.items() if self.takes(name)}
        float_mode = FloatMode()
        try:
            with np.errstate():
                return to_numpy(self._run(arguments))
        except (Exception, SystemExit) as error:
            if isinstance(error, (CaseError, MemoryError, *lets_out)):
                raise
            hint = f"\n{_ARRAYS_HINT}" * (
                self.arrays == "numpy" and stage != "setup" and suggests_torch(error)
            )
            raise CaseError(stage, f"{self.reference} raised {describe(error)}{hint}") from None
        finally:
            float_mode.restore()

    def describe(self, error: BaseException) -> str:
        """For one who calls `body` itself."""
        return f"{self.reference} raised {describe(error, quoting_from=0)}"

    def _run(self, arguments: Mapping[str, Any]) -> Any:
        if self.arrays == "numpy":
            return self.body(**arguments)
        from runner.worker.torch_calls import call_with_tensors

        return call_with_tensors(self.body, arguments, self.device)


def seeded(key: int) -> np.random.Generator:
    """Seeds the global generators too: a function that ignores `rng` must not depend on those before it."""
    random.seed(key)
    np.random.seed(key % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(key)
    return np.random.default_rng(key)


class Functions:
    """Loads each function once."""

    def __init__(self) -> None:
        self._functions: dict[tuple[str, tuple[Path, ...]], Function] = {}
        self._files: dict[Path, ModuleType] = {}

    def load(self, use: FunctionUse, origins: Origins) -> Function:
        """Raises BadKeyError."""
        with at_key(use.key):
            function = self._load(use.reference, origins)
            if use.offered is not None:
                function.require_only(use.offered)
            if use.arrays == "torch" and not sys.modules.get("torch"):
                self._module("torch", origins)
        return function if use.arrays == function.arrays else replace(function, arrays=use.arrays)

    def _load(self, reference: str, origins: Origins) -> Function:
        """`package.module:function` or `file.py:function`. The function may be dotted, as in Gelu.apply."""
        key = (reference, origins.folders)
        if key not in self._functions:
            place, _, name = reference.rpartition(":")
            if not place:
                raise ValueError(
                    f"'{reference}' is not a function. Write file.py:name or package.module:name."
                )
            module = self._module(place, origins)
            try:
                body = attrgetter(name)(module)
            except AttributeError:
                body = None
            if not callable(body):
                defined = [each for each, value in vars(module).items() if inspect.isfunction(value)]
                raise ValueError(f"{place} has no function '{name}'. {nearest(name, defined)}")
            file = getattr(module, "__file__", None) or place
            self._functions[key] = Function(
                reference, body, _parameters(body), Path(file), file_version(file) or ""
            )
        return self._functions[key]

    def _module(self, place: str, origins: Origins) -> ModuleType:
        path = origins.find(place) if place.endswith(".py") else None
        folders = [path.parent] if path else origins.folders
        sys.path.extend(str(folder) for folder in folders if str(folder) not in sys.path)
        float_mode = FloatMode()  # importing a library that was linked with -ffast-math changes it
        try:
            return self._run_file(path) if path else importlib.import_module(place)
        except (Exception, SystemExit) as error:
            lacks_torch = isinstance(error, ModuleNotFoundError) and error.name == "torch"
            advice = INSTALL_TORCH if lacks_torch else "Correct the name or the code."
            raise ValueError(f"importing {place} raised {describe(error)}. {advice}") from None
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


def _parameters(body: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """One of torch's own, written in C++, tells none. An impl's `args` can still call it."""
    try:
        return inspect.signature(body).parameters
    except ValueError:
        return {}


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
