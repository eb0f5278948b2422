"""What a running sweep shows: a bar on a terminal, and plain lines elsewhere."""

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
from runner.sweep.observer import Observer, describe_row

if TYPE_CHECKING:
    import rich.progress
    from rich.console import Console

_REDRAW_S = 0.1
_MOST_PRINTED = 200  # lines of a case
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


class Progress(Observer):
    """The bar is redrawn between cases only, so that drawing never disturbs a timing."""

    def __init__(self, quiet: bool = False) -> None:
        self.is_search = False  # so the number of cases is not known in advance
        self._quiet = quiet or sys.stdout is None
        self._screen = cast(TextIO, _Screen(sys.stdout or io.StringIO()))
        self._bar: rich.progress.Progress | None = None
        self._drawn_at = 0.0
        self._total = 0
        self._done: set[int] = set()  # by position: a case may finish twice, as when its device is retired
        self._rejected: set[int] = set()

    @cached_property
    def console(self) -> Console:
        from rich.console import Console

        return Console(file=self._screen, highlight=False, markup=False, emoji=False, quiet=self._quiet)

    def note(self, text: str) -> None:
        text = text.translate(_UNPRINTABLE)
        if self._bar is not None:
            self.console.print(text, soft_wrap=True)
        elif not self._quiet:
            self._screen.write(text + "\n")

    def printed(self, case: Case, text: str) -> None:
        lines = text.expandtabs().splitlines()
        more = len(lines) - _MOST_PRINTED
        rest = [f"... and {more:,} more lines, in sweep.log"] * (more > 0)
        self.note("\n  ".join([f"{case.describe()} printed:", *lines[:_MOST_PRINTED], *rest]))

    def begin(self, total: int) -> None:
        self._total += total
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], total=self._total)
        elif total and not self._quiet and self._screen.isatty():
            import rich.progress

            columns: tuple[rich.progress.ProgressColumn, ...] = (
                rich.progress.BarColumn(),
                rich.progress.MofNCompleteColumn(),
                rich.progress.TimeRemainingColumn(),
                rich.progress.TextColumn("{task.description}"),
            )
            if self.is_search:
                columns = (rich.progress.TextColumn("{task.completed} tried"), columns[-1])
            self._bar = rich.progress.Progress(
                *columns, console=self.console, auto_refresh=False, transient=True
            )
            self._bar.add_task("", total=total)
            self._bar.start()

    def finished(self, case: Case, row: Row) -> None:
        self._done.add(case.position)
        (self._rejected.discard if row.accepted else self._rejected.add)(case.position)
        if self._bar is None or not (row.accepted or self.is_search):
            done = len(self._done)
            count = f"{done:3}" if self.is_search else f"{done:{len(str(self._total))}}/{self._total}"
            self.note(f"[{count}] {describe_row(case, row)}")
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
        self._bar = None
