"""A sweep's stored rows: its parquet, plus the parts that are not merged into it yet.

pandas and pyarrow are imported on first use, because a sweep starts without them.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from runner.errors import StoreError
from runner.results.folder import PARTS, RESULTS, is_sweep, list_parts, write_atomically
from runner.results.journal import claim_finished, read_part
from runner.results.row import PARAM_PREFIX, SCHEMA_VERSION, Row, Slot

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def stored_fingerprints(folder: Path) -> dict[Slot, str | None]:
    """The fingerprint of the latest row in each slot."""
    rows = [
        (round(entry["started_at"] * 1e6), entry["case_id"], entry["variant"], entry.get("fingerprint"))
        for part in list_parts(folder)
        for entry in read_part(part)
    ]
    if (folder / RESULTS).exists():
        from runner.results import tables

        table = tables.join([tables.read_parquet(folder / RESULTS)])
        columns = [
            table["started_at"].cast("int64"),
            table["case_id"],
            table["variant"],
            table["fingerprint"],
        ]
        rows[:0] = zip(*(column.to_pylist() for column in columns), strict=True)
    rows.sort(key=lambda row: row[0] or 0)
    return {(case_id, variant): fingerprint for _, case_id, variant, fingerprint in rows}


def merge(folder: Path) -> pd.DataFrame:
    """Writes results.parquet from every stored row, then removes the parts whose writers have finished.

    A row that is in both places counts once, so this is safe to repeat after a kill at any moment.
    """
    from runner.results import tables

    with _merging(folder):
        parts = list_parts(folder)
        finished = [part for part in parts if _is_finished(part)]
        table = _gather(folder, parts)
        _refuse_later_schema(table, folder)
        frame = tables.to_frame(table)
        write_atomically(folder / RESULTS, tables.to_parquet(frame, table.schema))
        _remove_merged(folder, finished)
    return frame


def read_sweep(path: Path | str) -> pd.DataFrame:
    """The rows of one sweep, even an interrupted or running one. Nothing is written."""
    from runner.results import tables

    return tables.to_frame(read_table(Path(path)))


def read_rows(path: Path) -> list[Row]:
    """A row's `params` have every parameter of the sweep, with None for those of other impls."""
    from runner.results.schema import decode_column

    table = read_table(path)
    names = [name for name in table.column_names if name.startswith(PARAM_PREFIX)]
    params = {name.removeprefix(PARAM_PREFIX): decode_column(table, name) for name in names}
    columns = [each.name for each in fields(Row) if each.init and each.name != "params"]
    rows = []
    for index, entry in enumerate(table.select(columns).to_pylist()):
        entry |= {name: tuple(value) for name, value in entry.items() if isinstance(value, list)}
        entry["started_at"] = entry["started_at"].timestamp()
        rows.append(Row(**entry, params={name: values[index] for name, values in params.items()}))
    return rows


def read_table(path: Path) -> pa.Table:
    from runner.results import tables

    folder = path.parent if path.name == RESULTS else path
    if not folder.is_dir():
        return tables.join([tables.read_parquet(path)])
    if not is_sweep(folder):
        raise StoreError(f"{folder} holds no results. Name a sweep folder or its {RESULTS}.")
    parts = list_parts(folder)
    return _gather(folder, parts) if parts else tables.join([tables.read_parquet(folder / RESULTS)])


def _gather(folder: Path, parts: Sequence[Path]) -> pa.Table:
    from runner.results import tables

    # Parts first: a merge removes them only once the parquet has their rows, so no row is missed.
    unmerged = tables.read_parts(parts)
    merged = [tables.read_parquet(folder / RESULTS)] if (folder / RESULTS).exists() else []
    return tables.settle(tables.join(merged + unmerged))


def _refuse_later_schema(table: pa.Table, folder: Path) -> None:
    version = max(table["schema_version"].drop_null().unique().to_pylist(), default=SCHEMA_VERSION)
    if version > SCHEMA_VERSION:
        raise StoreError(
            f"{folder / RESULTS} has schema version {version}, and this runner writes {SCHEMA_VERSION}. "
            "Upgrade the runner to add to this sweep."
        )


def _is_finished(part: Path) -> bool:
    with claim_finished(part) as finished:
        # An empty part may belong to a writer that has yet to lock it; `_remove_merged` looks again.
        return finished and part.stat().st_size > 0


def _remove_merged(folder: Path, merged: Sequence[Path]) -> None:
    """Whatever cannot be removed is harmless: the next merge meets the same rows again."""
    with contextlib.suppress(OSError):
        for leftover in folder.glob(f".{RESULTS}.*.tmp"):
            leftover.unlink()
        for part in merged:
            part.unlink()
        for part in list_parts(folder):
            with claim_finished(part) as finished:
                if finished and part.stat().st_size == 0:
                    part.unlink()
        (folder / PARTS).rmdir()


@contextlib.contextmanager
def _merging(folder: Path) -> Iterator[None]:
    """One merge at a time: else the slower of two could replace a parquet that has more rows."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise StoreError(f"Cannot open {folder}: {error.strerror}. Name a sweep folder.") from error
    try:
        with contextlib.suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
