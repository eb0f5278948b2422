"""What a sweep tells as it runs, and the log that keeps it."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from runner.cases.case import Case
from runner.results.row import Row


class Observer:
    """Ignores everything."""

    def note(self, text: str) -> None:
        """Something that the user should see."""

    def output(self, text: str) -> None:
        """What a worker printed."""

    def printed(self, case: Case, text: str) -> None:
        """What a kernel printed in its first launch on the model."""

    def begin(self, total: int) -> None:
        """This many more cases are about to run."""

    def finished(self, case: Case, row: Row) -> None:
        """A case may finish again, and its later row counts."""


def describe_row(case: Case, row: Row) -> str:
    timed = None if row.time_us is None else f"{row.time_us:.1f} us"
    return f"{row.op} {case.describe()}: {' '.join(filter(None, [row.status, row.reason, timed]))}"


class SweepLog(Observer):
    """Writes everything down, and passes it on. A full disk is reported when a row cannot be written."""

    def __init__(self, observer: Observer) -> None:
        self.began = False
        self._observer = observer
        self._file: TextIO | None = None
        self._early: list[str] = []  # lines from before the folder exists

    def open(self, path: Path) -> None:
        with suppress(OSError):
            self._file = path.open("a", encoding="utf-8", errors="replace", buffering=1)
        early, self._early = self._early, []
        for line in early:
            self._write(line)

    def _write(self, line: str) -> None:
        if self._file is None:
            self._early.append(line)
            return
        with suppress(OSError):
            self._file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {line}\n")

    def note(self, text: str) -> None:
        self._write(text)
        self._observer.note(text)

    def output(self, text: str) -> None:
        self._write("worker output:\n" + text.rstrip("\n"))
        self._observer.output(text)

    def printed(self, case: Case, text: str) -> None:
        self._write(f"{case.describe()} printed:\n" + text.rstrip("\n"))
        self._observer.printed(case, text)

    def begin(self, total: int) -> None:
        self.began = True
        self._observer.begin(total)

    def finished(self, case: Case, row: Row) -> None:
        self._write("\n".join(filter(None, [describe_row(case, row), row.message])))
        self._observer.finished(case, row)

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            with suppress(OSError):
                file.close()
