"""The state of the user's git repository, which each row records."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runner.bundle import conf_dir

# Untracked files do not count, or `outputs/` itself would make every repository dirty.
_STATUS = ("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no")
_TIMEOUT_S = 20


class Revision(NamedTuple):
    commit: str | None = None
    dirty: bool | None = None


def find_revision(folders: Iterable[Path]) -> Revision:
    """Of the first of the user's folders that lies in a repository with a commit. Empty without git."""
    for folder in [each for each in folders if not each.is_relative_to(conf_dir())]:
        with suppress(OSError, subprocess.SubprocessError):
            status = subprocess.run(
                _STATUS,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_S,
                check=True,
            ).stdout
            if head := re.search(rb"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE):
                return Revision(head[1].decode(), any(line[:1] != b"#" for line in status.splitlines()))
    return Revision()
