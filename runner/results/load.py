"""Reads one sweep, or a whole tree of them, into one frame."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from runner.errors import StoreError
from runner.results.folder import DEFAULT_OUTPUT_DIR, RESULTS, find_sweep, find_sweeps, list_parts
from runner.results.store import read_table

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Wanted = Callable[[str], bool] | None  # which columns to read; the others may be left null
_MOST_THREADS = 8


def load(path: str | os.PathLike[str] = DEFAULT_OUTPUT_DIR) -> pd.DataFrame:
    """Every row at or below `path`, oldest sweep first, with every column that any sweep has.

    A damaged file is named in a warning and left out. It is an error only if nothing else can be read.
    """
    from runner.results import tables

    table, damaged = read_tree(Path(path))
    for each in damaged:
        warnings.warn(str(each), stacklevel=2)
    return tables.to_frame(table)


def read_tree(root: Path, wanted: Wanted = None) -> tuple[pa.Table, list[StoreError]]:
    from runner.results import tables

    root = root.expanduser()
    copies = sorted(path for path in root.rglob("*.parquet") if path.name != RESULTS and path.is_file())
    paths = [*find_sweeps(root), *copies] or [find_sweep(root)]
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_THREADS)) as threads:
        read = list(threads.map(partial(_read, wanted=wanted), paths))
    damaged = [error for _, error in read if error]
    # A tree may hold a sweep twice: beside its copy, or as `latest` if links were followed.
    sweeps = {_identity(table): table for table, _ in read if table is not None}
    if not sweeps:
        raise StoreError("\n".join(map(str, damaged)))
    order = sorted(sweeps, key=lambda identity: min(filter(None, identity[1]), default=0))
    return tables.join([sweeps[identity] for identity in order]), damaged


def _read(sweep: Path, wanted: Wanted) -> tuple[pa.Table | None, StoreError | None]:
    from runner.results import tables

    try:
        if sweep.is_dir() and not list_parts(sweep):
            return tables.read_parquet(sweep / RESULTS, wanted), None
        if sweep.is_file() and sweep.name != RESULTS:
            return tables.read_parquet(sweep, wanted), None
        return read_table(sweep), None
    except StoreError as error:
        unmerged = tables.read_parts(list_parts(sweep)) if (sweep / RESULTS).exists() else []
        return tables.settle(tables.join(unmerged)) if unmerged else None, error


def _identity(table: pa.Table) -> tuple[tuple[str, ...], tuple[int | None, ...]]:
    has_starts = table.schema.get_field_index("started_at") >= 0
    starts = table["started_at"].combine_chunks().view("int64").to_pylist() if has_starts else ()
    return tuple(table["sweep_id"][:1].to_pylist()), tuple(starts)
