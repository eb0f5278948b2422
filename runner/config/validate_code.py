"""Checks the keys that say where an impl's code comes from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from runner.config.layers import listed
from runner.config.model import ImplSpec, impl_steps, prepare_steps
from runner.config.origins import BadKeyError
from runner.errors import nearest

_BACKENDS = ("ascend", "host", "cuda")
_FOR_C = ("library", "source", "build", "header", "types", "include", "symbol", "prepare", "stream")
_NOT_FOR_PROJECTS = ("library", "build", "header", "types", "symbol", "prepare", "blocks", "threads")


def check_code(key: str, impl: ImplSpec) -> None:
    _check_python(key, impl)
    _check_texts(f"{key}.library", impl.library, "path", takes_list=False)
    for suffix, step in (impl_steps(impl) | prepare_steps(impl)).items():
        _check_texts(f"{key}{suffix}.library", step.library, "path", takes_list=False)
    _check_texts(f"{key}.source", impl.source, "path", takes_list=True)
    _check_texts(f"{key}.flags", impl.flags, "compiler flag", takes_list=True)
    _check_texts(f"{key}.build", impl.build, "command", takes_list=False)
    if impl.project is not None:
        _check_project(key, impl)
        return
    if impl.operator is not None:
        raise BadKeyError(f"{key}.operator", "has no effect without `project`. Name the project's folder.")
    if impl.build and impl.source:
        raise BadKeyError(
            f"{key}.build", "cannot go with `source`. For the prototypes, name that as `header`."
        )
    if impl.build and not impl.library:
        raise BadKeyError(f"{key}.library", "is missing. Name the shared library that `build` writes.")
    for name in ("kernel", "defines", "flags"):
        if getattr(impl, name) and not impl.source:
            raise BadKeyError(f"{key}.{name}", "has no effect without `source`. Name the file to compile.")
    if impl.kernel is None:
        for name in ("blocks", "threads"):
            if getattr(impl, name) is not None:
                raise BadKeyError(f"{key}.{name}", "is for a bare `kernel`. Pass it to a launcher in `args`.")
        return
    if impl.blocks is None:
        raise BadKeyError(f"{key}.blocks", "is missing. Give a number or an expression: device.vector_cores.")
    for name in ("library", "build", "symbol"):
        if getattr(impl, name):
            problem = "cannot go with `kernel`, which is built from `source`. Remove it, or use `call`."
            raise BadKeyError(f"{key}.{name}", problem)


def _check_project(key: str, impl: ImplSpec) -> None:
    if not impl.project or "\0" in impl.project:
        raise BadKeyError(
            f"{key}.project", "is not a path. Name the folder that holds op_host and op_kernel."
        )
    for name in _NOT_FOR_PROJECTS:
        if getattr(impl, name) != getattr(ImplSpec(), name):
            raise BadKeyError(f"{key}.{name}", "has no effect with `project`. Remove one of the two.")
    for files in impl.source.values() if isinstance(impl.source, Mapping) else [impl.source]:
        if len(listed(files)) > 1:
            raise BadKeyError(
                f"{key}.source", "names a project's one kernel file. Have that include the others."
            )


def _check_python(key: str, impl: ImplSpec) -> None:
    if impl.python is None:
        if impl.arrays is not None:
            raise BadKeyError(f"{key}.arrays", "is for a `python` impl. For the golden, move it to the op.")
        return
    if ":" not in impl.python:
        raise BadKeyError(f"{key}.python", "is not a function. Write file.py:name or package.module:name.")
    for name in _FOR_C:
        if getattr(impl, name) != getattr(ImplSpec(), name):
            raise BadKeyError(f"{key}.{name}", "has no effect with `python`. Remove one of the two.")


def _check_texts(key: str, value: Any, noun: str, takes_list: bool) -> None:
    for backend, own in (value if isinstance(value, Mapping) else {"host": value}).items():
        if backend not in _BACKENDS:
            raise BadKeyError(f"{key}.{backend}", f"is not a backend. {nearest(backend, _BACKENDS)}")
        for text in listed(own) if takes_list or own is None else [own]:
            if not isinstance(text, str) or "\0" in text:
                many = "one or a list" if takes_list else "one"
                raise BadKeyError(key, f"{text!r} is not a {noun}. Give {many}, or one per backend.")
