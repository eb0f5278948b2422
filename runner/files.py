"""Hashes of files, and which files are the user's own."""

from __future__ import annotations

import hashlib
import os
import site
import sysconfig
from functools import cache
from pathlib import Path

LARGEST_HASHED = 32 << 20  # a vendor's libraries come to gigabytes
_PACKAGE = f"{Path(__file__).parent}/"
_SYSTEM_FOLDERS = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")


def file_sha256(path: Path) -> str:
    status = path.stat()
    return _sha256(path, status.st_ino, status.st_ctime_ns, status.st_size)


@cache
def _sha256(path: Path, *version: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def file_version(path: str) -> str | None:
    """Changes when the file does. None if it cannot be read."""
    try:
        status = Path(path).stat()
        if status.st_size > LARGEST_HASHED:
            return f"{status.st_size}-{status.st_mtime_ns}"
        return file_sha256(Path(path))
    except OSError:
        return None


def cache_root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "ascend-op-runner"


def is_runner_code(path: str) -> bool:
    """The bundled goldens count as a user's would."""
    return path.startswith(_PACKAGE) and not path.startswith(f"{_PACKAGE}goldens/")


def is_installed(path: str) -> bool:
    """Whether a package manager put the file there."""
    return path.startswith(_installed_folders())


@cache
def _installed_folders() -> tuple[str, ...]:
    python = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders = [Path(each) for each in (*python, *_SYSTEM_FOLDERS)]
    return tuple({f"{each}/" for folder in folders for each in (folder, folder.resolve())})
