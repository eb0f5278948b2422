"""A warning on a case. Its name goes into the row's `warnings`, and its detail into a line of `message`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class CaseWarning(NamedTuple):
    name: str
    detail: str = ""  # one line, which names the tensor and the cause


def with_details(message: str | None, warnings: Iterable[CaseWarning]) -> str | None:
    lines = dict.fromkeys(f"{name}: {detail}" for name, detail in warnings if detail)
    return "\n".join(filter(None, [message, *lines])) or message


def details_in(message: str | None, name: str) -> list[str]:
    prefix = f"{name}: "
    return [line.removeprefix(prefix) for line in (message or "").splitlines() if line.startswith(prefix)]
