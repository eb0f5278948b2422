"""Whose code an audit event comes from."""

from __future__ import annotations

from types import FrameType

from runner.files import is_installed, is_runner_code


def calling_file(frame: FrameType | None) -> str | None:
    """The innermost caller that is the user's or the runner's. None if an import lies in between."""
    while frame is not None and "importlib._bootstrap" not in (file := frame.f_code.co_filename):
        if is_runner_code(file) or not (is_installed(file) or file.startswith("<")):
            return file
        frame = frame.f_back
    return None
