"""Reads one sweep, or a whole tree of them, into one frame."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.errors import StoreError
from runner.results.folder import DEFAULT_OUTPUT_DIR, RESULTS, find_sweep, find_sweeps, list_parts
from runner.results.store import read_table

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def load(path: str | os.PathLike[str] = DEFAULT_OUTPUT_DIR) -> pd.DataFrame:
    """Every row at or below `path`, oldest sweep first, with every column that any sweep has.

    A damaged file is named in a warning and left out. It is an error only if nothing else can be read.
    """
    from runner.results import tables

    root = Path(path).expanduser()
    found = []
    damaged = []
    copies = sorted(path for path in root.rglob("*.parquet") if path.name != RESULTS and path.is_file())
    for sweep in [*find_sweeps(root), *copies] or [find_sweep(root)]:
        try:
            found.append(read_table(sweep))
        except StoreError as error:
            damaged.append(error)
            if (sweep / RESULTS).exists() and (unmerged := tables.read_parts(list_parts(sweep))):
                found.append(tables.settle(tables.join(unmerged)))
    if not found:
        raise StoreError("\n".join(map(str, damaged)))
    for each in damaged:
        warnings.warn(str(each), stacklevel=2)
    # A tree may hold a sweep twice: beside its copy, or as `latest` if links were followed.
    sweeps = {_identity(table): table for table in found}
    order = sorted(sweeps, key=lambda identity: identity[1:2]) if copies else sweeps
    return tables.to_frame(tables.join([sweeps[identity] for identity in order]))


def _identity(table: pa.Table) -> tuple[Any, ...]:
    return *table["sweep_id"][:1].to_pylist(), *table["started_at"].cast("int64").to_pylist()
