"""Runs compilers and build commands, and ends them all when a sweep is interrupted."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from runner.errors import BuildError

# Their messages are read, so they must not be translated.
_IN_ENGLISH = {"LC_ALL": "C.UTF-8", "LANGUAGE": ""}


class Tools:
    """Any thread may run one."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = {**os.environ, **environment, **_IN_ENGLISH}
        self._running: set[int] = set()
        self._stopped = False
        self._lock = threading.Lock()

    def run(self, command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
        """All that it prints is in `stderr`."""
        words = list(map(str, command))
        with self._lock:
            if self._stopped:
                raise BuildError("The build was interrupted.")
            process = self._start(words)
            self._running.add(process.pid)
        output, _ = process.communicate()
        with self._lock:
            self._running.discard(process.pid)
        return subprocess.CompletedProcess(words, process.returncode, "", output)

    def _start(self, words: list[str]) -> subprocess.Popen[str]:
        try:
            return subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=self._environment,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise BuildError(f"{words[0]} cannot be run: {cause}. Install it, or correct its name.") from None

    def stop(self) -> None:
        """SIGTERM lets make and the compilers remove what they have half written."""
        with self._lock:
            self._stopped = True
            for group in self._running:
                with suppress(ProcessLookupError):
                    os.killpg(group, signal.SIGTERM)


def find_compiler(variable: str, candidates: Sequence[str | Path], advice: str) -> list[str]:
    """The command that the environment variable holds, else the first candidate that exists."""
    if given := os.environ.get(variable, "").strip():
        with suppress(ValueError):
            program, *options = shlex.split(given)
            if found := shutil.which(program):
                return [os.path.abspath(found), *options]  # noqa: PTH100
        raise BuildError(f"{variable}={given} names no program. Correct or unset it.")
    for candidate in candidates:
        if found := shutil.which(candidate):
            return [os.path.abspath(found)]  # noqa: PTH100
    raise BuildError(f"{Path(candidates[0]).name} was not found. {advice}, or name it in {variable}.")
