"""The rows of a running sweep: one file of JSON lines per writer, under the sweep's parts/ folder."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runner.errors import StoreError
from runner.results.folder import PARTS, random_id, sync_folder, write_error
from runner.results.row import Row

JournalRow = dict[str, Any]

# A sync can take longer than a whole small case, so a thread does it, and at most this often.
_SYNC_INTERVAL_S = 0.2
_SURROGATE = re.compile("[\ud800-\udfff]")


class Journal:
    """A row outlives its process once `append` returns, and a power cut a moment later."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / PARTS
        self._descriptor = -1
        self._unsynced = threading.Event()
        self._closing = threading.Event()
        self._sync_error: OSError | None = None
        self._syncer = threading.Thread(target=self._sync_until_closed, name="journal-sync", daemon=True)

    def __enter__(self) -> Journal:
        try:
            self.path, self._descriptor = _create_part(self.path)
        except OSError as error:
            raise write_error(self.path, error) from error
        self._syncer.start()
        return self

    def append(self, row: Row) -> None:
        # The leading newline keeps this row apart from one that a full disk cut short.
        unwritten = b"\n" + _encode(row)
        try:
            while unwritten:
                unwritten = unwritten[os.write(self._descriptor, unwritten) :]
        except OSError as error:
            raise write_error(self.path, error) from error
        self._unsynced.set()
        self._raise_sync_error()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._closing.set()
        self._unsynced.set()
        self._syncer.join()
        self._sync()
        with contextlib.suppress(OSError):
            os.close(self._descriptor)
        self._descriptor = -1
        if error_type is None:
            self._raise_sync_error()

    def _sync_until_closed(self) -> None:
        sync_folder(self.path.parent)
        sync_folder(self.path.parent.parent)
        while self._unsynced.wait() and not self._closing.is_set():
            self._unsynced.clear()
            self._sync()
            if self._closing.wait(_SYNC_INTERVAL_S):
                return

    def _sync(self) -> None:
        try:
            os.fdatasync(self._descriptor)
        except OSError as error:
            self._sync_error = error

    def _raise_sync_error(self) -> None:
        if self._sync_error is not None:
            raise write_error(self.path, self._sync_error)


def read_part(path: Path) -> Iterator[JournalRow]:
    """The whole rows of one part. A row that a kill or a full disk cut short counts as never run."""
    try:
        with path.open("rb") as file:
            for line in file:
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue
                if isinstance(entry, dict) and {"case_id", "variant", "started_at"} <= entry.keys():
                    yield entry
    except FileNotFoundError:
        return  # merged since it was listed, so its rows are in the parquet
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


@contextlib.contextmanager
def claim_finished(path: Path) -> Iterator[bool]:
    """Whether the part's writer has gone. While this is held, no writer can start on the part."""
    with contextlib.ExitStack() as stack:
        try:
            fcntl.flock(stack.enter_context(path.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
            finished = True
        except OSError:  # held by its writer, or a file system without locks, where nobody can tell
            finished = False
        yield finished


def _create_part(parts: Path) -> tuple[Path, int]:
    """Opens a new part and locks it, which tells a merge that more rows may come."""
    while True:
        parts.mkdir(exist_ok=True)
        path = parts / f"{os.getpid()}-{random_id()}.jsonl"
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o666)
        except (FileExistsError, FileNotFoundError):  # the name is taken, or a merge removed the folder
            continue
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if path.exists():  # else a merge removed it before it was locked
            return path, descriptor
        os.close(descriptor)


def _encode(row: Row) -> bytes:
    entry = {name: value for name, value in vars(row).items() if value is not None}
    entry["params"] = dict(row.params)
    text = json.dumps(entry, ensure_ascii=False, separators=(",", ":"), default=_plain)
    try:
        return text.encode()
    except UnicodeEncodeError:  # bytes that were not UTF-8, from a path or a vendor's message
        return _SURROGATE.sub("\ufffd", text).encode()


def _plain(value: Any) -> Any:
    """Stands in for what JSON lacks, such as numpy scalars and paths."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
