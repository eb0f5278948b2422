"""Sweep folders: creating, linking and finding them, and writing files that are never half there."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from runner.errors import StoreError

RESULTS = "results.parquet"
PARTS = "parts"
LATEST = "latest"
DEFAULT_OUTPUT_DIR = Path("outputs")
_MAX_NAME_LENGTH = 60  # characters of up to 4 bytes, so within the usual limit of 255 bytes


def new_sweep_path(output_dir: Path, name: str) -> Path:
    """Its name is the sweep's id."""
    return output_dir / _safe_name(name) / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{random_id()}"


def create_sweep_folder(output_dir: Path, name: str) -> Path:
    """A new, empty folder that no other sweep has."""
    while True:
        folder = new_sweep_path(output_dir, name)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                return folder
        except OSError as error:
            raise write_error(folder.parent, error) from error


def link_latest(output_dir: Path, folder: Path) -> None:
    """Points `latest` at the folder. Where links cannot be made, readers take the newest sweep."""
    temporary = output_dir / f".{LATEST}.{random_id()}"
    try:
        output_dir.mkdir(parents=True, exist_ok=True)
        temporary.symlink_to(os.path.relpath(folder.resolve(), output_dir.resolve()))
        temporary.replace(output_dir / LATEST)
    except OSError:
        with contextlib.suppress(OSError):
            temporary.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    """After a crash at any moment, `path` holds either its old content or all of `data`."""
    temporary = path.parent / f".{path.name}.{random_id()}.tmp"
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise write_error(path, error) from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    sync_folder(path.parent)


def write_output(path: Path, data: bytes) -> None:
    """Writes a file that the user named, but never over stored results."""
    if path.resolve().suffix in (".parquet", ".jsonl") or path.is_dir():
        raise StoreError(f"{path} is a folder or a results file, so it was left alone. Name another file.")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(path, error) from error
    write_atomically(path.resolve() if path.is_symlink() else path, data)


def sync_folder(folder: Path) -> None:
    """Makes new names in the folder durable, on the file systems that allow it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_error(path: Path, error: OSError) -> StoreError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        advice = "Free some space, or choose another disk with output_dir=PATH."
    else:
        advice = "Check that the folder is writable, or choose another one."
    return StoreError(f"Cannot write {path}: {error.strerror or error}. Stored results are intact. {advice}")


def random_id() -> str:
    return os.urandom(3).hex()


def is_sweep(folder: Path) -> bool:
    return (folder / RESULTS).is_file() or bool(list_parts(folder))


def is_unfinished(sweep: Path) -> bool:
    """Whether the sweep has rows that are newer than its parquet: it is running, or was killed."""
    folder = folder_of(sweep)
    merged_ns = _modified_ns(folder / RESULTS)
    return any(_modified_ns(part) > merged_ns for part in list_parts(folder))


def list_parts(folder: Path) -> list[Path]:
    return sorted((folder / PARTS).glob("*.jsonl"))


def find_sweeps(root: Path) -> list[Path]:
    """Every sweep folder at or below `root`, oldest first, and each once however it is linked."""
    return sorted(_walk(root), key=_age)


def find_sweep(path: Path | None) -> Path:
    """The sweep that a command's argument means: a parquet, a sweep folder, or the latest in a tree."""
    root = DEFAULT_OUTPUT_DIR if path is None else path.expanduser()
    try:
        return _find_sweep(root)
    except OSError as error:
        raise StoreError(
            f"Cannot read {root}: {error.strerror}. Check the path and its permissions."
        ) from error


def _find_sweep(root: Path) -> Path:
    if root.name == LATEST and root.parent.is_dir() and not root.exists():
        root = root.parent
    if root.is_file() or is_sweep(root):
        return root
    if is_sweep(root / LATEST):
        return root / os.path.relpath((root / LATEST).resolve(), root.resolve())
    sweeps = find_sweeps(root)
    if not sweeps:
        problem = "holds no results" if root.exists() else "does not exist"
        raise StoreError(f"{root} {problem}. Name a sweep folder or its {RESULTS}, or run a sweep first.")
    return sweeps[-1]


def folder_of(sweep: Path) -> Path:
    return sweep if sweep.is_dir() else sweep.parent


def _walk(root: Path) -> Iterator[Path]:
    seen: set[Path] = set()
    for name, children, _ in os.walk(root, followlinks=True):
        folder = Path(name)
        # `latest` is only another name for a sweep, so that sweep is met first under its own.
        children.sort(key=lambda child: (child == LATEST, child))
        if folder.resolve() in seen:
            children.clear()
            continue
        seen.add(folder.resolve())
        with contextlib.suppress(PermissionError):
            if is_sweep(folder):
                children.clear()
                yield folder


def _age(folder: Path) -> tuple[str, int]:
    """A folder's name gives its start to the second. The file system breaks ties, and dates renamed ones."""
    modified_ns = _modified_ns(folder / RESULTS) or _modified_ns(folder / PARTS)
    started = re.match(r"\d{8}-\d{6}", folder.name)
    modified = time.strftime("%Y%m%d-%H%M%S", time.gmtime(modified_ns / 1e9))
    return started[0] if started else modified, modified_ns


def _modified_ns(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def _safe_name(name: str) -> str:
    safe = re.sub(r"[^\w.+-]+", "_", name)[:_MAX_NAME_LENGTH].strip(".-") or "sweep"
    return f"{safe}_" if safe.lower() == LATEST else safe
