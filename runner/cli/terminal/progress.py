"""What a running sweep shows: a bar on a terminal, plain lines elsewhere, and all of it in the log."""

from __future__ import annotations

import io
import os
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast

from runner.cases.case import Case
from runner.results.row import Row

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_REDRAW_S = 0.1
_UNPRINTABLE = dict.fromkeys([*range(32), *range(127, 160)], "?") | {ord("\n"): "\n"}


class _Screen:
    """Standard output, except that a closed pipe or terminal costs nothing but the text."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:  # what is still buffered would fail again at exit, and change the exit code
            with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())

    def flush(self) -> None:
        """`write` has."""


class Reporter:
    """The bar is redrawn between cases only, so that drawing never disturbs a timing."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet or sys.stdout is None
        self._screen = cast(TextIO, _Screen(sys.stdout or io.StringIO()))
        self._log: TextIO | None = None
        self._early: list[str] = []  # lines from before the folder exists
        self._bar: Progress | None = None
        self._drawn_at = 0.0
        self._total = 0
        self._done: set[int] = set()  # by position: a retired device's cases finish twice
        self._rejected: set[int] = set()
        self.began = False

    @cached_property
    def console(self) -> Console:
        from rich.console import Console

        return Console(file=self._screen, highlight=False, markup=False, emoji=False, quiet=self._quiet)

    def log_to(self, path: Path) -> None:
        with suppress(OSError):  # a full disk is reported when a row cannot be written
            self._log = path.open("a", encoding="utf-8", errors="replace", buffering=1)
        early, self._early = self._early, []
        for line in early:
            self._write_log(line)

    def _write_log(self, line: str) -> None:
        if self._log is None:
            self._early.append(line)
            return
        with suppress(OSError):
            self._log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {line}\n")

    def _show(self, line: str) -> None:
        line = line.translate(_UNPRINTABLE)
        if self._bar is not None:
            self.console.print(line, soft_wrap=True)
        elif not self._quiet:
            self._screen.write(line + "\n")

    def note(self, text: str) -> None:
        self._write_log(text)
        self._show(text)

    def output(self, text: str) -> None:
        self._write_log("worker output:\n" + text.rstrip("\n"))

    def begin(self, total: int) -> None:
        self._total, self.began = total, True
        if total and not self._quiet and self._screen.isatty():
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

            columns = (
                BarColumn(),
                MofNCompleteColumn(),
                TimeRemainingColumn(),
                TextColumn("{task.description}"),
            )
            self._bar = Progress(*columns, console=self.console, auto_refresh=False, transient=True)
            self._bar.add_task("", total=total)
            self._bar.start()

    def finished(self, case: Case, row: Row) -> None:
        self._done.add(case.position)
        (self._rejected.discard if row.accepted else self._rejected.add)(case.position)
        timed = None if row.time_us is None else f"{row.time_us:.1f} us"
        verdict = " ".join(filter(None, [row.status, row.reason, timed]))
        count = f"{len(self._done):{len(str(self._total))}}/{self._total}"
        line = f"[{count}] {row.op} {case.describe()}: {verdict}"
        self._write_log("\n".join(filter(None, [line, row.message])))
        if self._bar is None or not row.accepted:
            self._show(line)
        if self._bar is not None:
            redraw = time.monotonic() - self._drawn_at > _REDRAW_S
            self._drawn_at = time.monotonic() if redraw else self._drawn_at
            description = f"{len(self._rejected)} not accepted" if self._rejected else ""
            self._bar.update(
                self._bar.task_ids[0], completed=len(self._done), description=description, refresh=redraw
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
        if self._log is not None:
            with suppress(OSError):
                self._log.close()
        self._bar = self._log = None
