"""Lets one thread wait on many workers. A task is a generator that yields what it is waiting for."""

from __future__ import annotations

import select
import time
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")
_LONGEST_WAIT_S = 3600.0


class Wait(NamedTuple):
    files: Sequence[int]  # until one of these is readable
    deadline: float  # or until this time of the monotonic clock


Task = Generator[Wait, None, T]


def run_task(task: Task[T]) -> T:
    return run_tasks([task])[0]


def run_tasks(tasks: Iterable[Task[T]]) -> list[T]:
    """Runs them side by side."""
    tasks = list(tasks)
    results: dict[int, T] = {}
    waits: dict[int, Wait] = {}
    ready = list(range(len(tasks)))
    while True:
        for index in ready:
            try:
                waits[index] = next(tasks[index])
            except StopIteration as stop:
                results[index] = stop.value
                waits.pop(index, None)
        if not waits:
            return [results[index] for index in range(len(tasks))]
        ready = _ready(waits)


def readable(files: Iterable[int], timeout_s: float = 0.0) -> set[int]:
    poller = select.poll()
    for file in files:
        poller.register(file, select.POLLIN)
    return {file for file, _ in poller.poll(1000 * min(max(timeout_s, 0), _LONGEST_WAIT_S))}


def _ready(waits: Mapping[int, Wait]) -> list[int]:
    left_s = min(wait.deadline for wait in waits.values()) - time.monotonic()
    news = readable((file for wait in waits.values() for file in wait.files), left_s)
    now = time.monotonic()
    return [index for index, wait in waits.items() if now >= wait.deadline or not news.isdisjoint(wait.files)]
