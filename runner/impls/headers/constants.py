"""The enumerators, integer constants and macros that `args` may name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from runner.backends.acl import api as acl_api

_ACL_ENUMS = ("aclFormat", "aclrtMemcpyKind", "HcclReduceOp")


class Constants(Mapping[str, int]):
    """Each of the sources' own costs a parse, so it is evaluated only when it is named."""

    def __init__(self, names: Callable[[], Iterable[str]], evaluate: Callable[[str], int | None]) -> None:
        self._acl = {name: value for enum in _ACL_ENUMS for name, value in acl_api.enumerators(enum).items()}
        self._names = cache(lambda: dict.fromkeys(names()))
        self._evaluate = cache(evaluate)

    def __getitem__(self, name: str) -> int:
        value = self._evaluate(name) if name in self._names() else None
        return self._acl[name] if value is None else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._acl | self._names())

    def __len__(self) -> int:
        return len(self._acl | self._names())
