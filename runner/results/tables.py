"""Rows as Arrow tables: from parts and parquet files, joined, and as pandas frames."""

from __future__ import annotations

import io
import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from runner.errors import StoreError
from runner.results.baselines import BASELINE_COLUMNS, Baselines
from runner.results.folder import RESULTS
from runner.results.journal import JournalRow, read_part
from runner.results.row import PARAM_PREFIX
from runner.results.schema import CASE_FIELDS, SCHEMA, decode_column, encode_column, holds_json

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 256  # Python rows take about ten times the memory of Arrow's, so few are held at once
_PAIRED = ("speedup", "speedup_low", "speedup_high", "baseline_fingerprint")
_REQUIRED = ("schema_version", "sweep_id", "case_id", "op", "impl", "dtype", "status")


def read_parquet(path: Path, wanted: Callable[[str], bool] | None = None) -> pa.Table:
    try:
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream, page_checksum_verification=True)
            names = file.schema_arrow.names
            missing = [name for name in _REQUIRED if name not in names]
            if missing:
                raise StoreError(
                    f"{path} is not a results file: it has no column {missing[0]}. Name another."
                )
            table = file.read(wanted and list(filter(wanted, names)), use_threads=False)
        table.validate(full=True)
    except (FileNotFoundError, PermissionError) as error:
        raise StoreError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from error
    except (OSError, ValueError, pa.ArrowException) as error:
        detail = str(error).strip().partition("\n")[0]
        if path.name == RESULTS:
            advice = "It was left as it is: restore it, or move it away and resume the sweep."
        else:
            advice = f"Name a sweep folder or its {RESULTS}."
        raise StoreError(f"{path} is damaged or is not parquet ({detail}). {advice}") from error
    return table.replace_schema_metadata(None)


def read_parts(paths: Iterable[Path]) -> list[pa.Table]:
    entries = itertools.chain.from_iterable(map(read_part, paths))
    tables = []
    while batch := list(itertools.islice(entries, _BATCH_ROWS)):
        tables.append(_from_entries(batch))
    return tables


def join(tables: Sequence[pa.Table]) -> pa.Table:
    """All the rows and all the columns, with the parameters after the case's own."""
    alike: dict[bytes, list[int]] = {}  # joining by column is slow, so the tables of one schema go first
    for at, table in enumerate(tables):
        alike.setdefault(table.schema.serialize().to_pybytes(), []).append(at)
    joined = _join_unlike([pa.concat_tables([tables[at] for at in own]) for own in alike.values()])
    order = [at for own in alike.values() for at in own]
    if order == sorted(order):
        return joined
    sources = np.repeat(order, [tables[at].num_rows for at in order])
    return joined.take(np.argsort(sources, kind="stable"))


def _join_unlike(tables: Sequence[pa.Table]) -> pa.Table:
    tables = [pa.Table.from_batches([], SCHEMA), *tables]
    names = list(dict.fromkeys(name for table in tables for name in table.column_names))
    params = [name for name in names if name.startswith(PARAM_PREFIX)]
    ordered = dict.fromkeys([*names[: len(CASE_FIELDS)], *params, *names])
    return _table_of([_join_column([table for table in tables if table.num_rows], name) for name in ordered])


def settle(table: pa.Table) -> pa.Table:
    """Keeps the latest row of each slot, in the order of the plan, and works out the speedups."""
    started = table["started_at"].cast(pa.int64()).fill_null(0).to_pylist()
    slots = list(zip(table["case_id"].to_pylist(), table["variant"].to_pylist(), strict=True))
    latest = {slots[index]: index for index in sorted(range(table.num_rows), key=started.__getitem__)}
    positions = table["position"].fill_null(0).to_pylist()
    kept = sorted(latest.values(), key=positions.__getitem__)
    if kept != list(range(table.num_rows)):
        table = table.take(kept)
    return _with_speedups(table)


def to_frame(table: pa.Table) -> pd.DataFrame:
    import pandas as pd  # only now, since `history` does without

    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}
    frame: pd.DataFrame = table.to_pandas(types_mapper=nullable.get, use_threads=False)
    if json_columns := [field.name for field in table.schema if holds_json(field)]:
        frame.attrs["json_columns"] = json_columns
    return frame


def to_parquet(frame: pd.DataFrame, schema: pa.Schema) -> bytes:
    buffer = io.BytesIO()
    frame.to_parquet(
        buffer, engine="pyarrow", schema=schema, index=False, write_page_checksum=True, row_group_size=16384
    )
    return buffer.getvalue()


def _from_entries(entries: Sequence[JournalRow]) -> pa.Table:
    for entry in entries:
        entry.setdefault("schema_version", 1)  # the first release left these two out of its parts
        entry.setdefault("passed", entry.get("status") == "pass")
        entry["started_at"] = round(entry["started_at"] * 1e6)
    columns = [(field, _array([entry.get(field.name) for entry in entries], field.type)) for field in SCHEMA]
    params = [entry.get("params", {}) for entry in entries]
    for name in dict.fromkeys(itertools.chain.from_iterable(params)):
        columns.append(encode_column(PARAM_PREFIX + name, [each.get(name) for each in params]))
    return _table_of(columns)


def _array(values: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    """A value that its column cannot hold becomes null, so that it never costs the sweep its parquet."""
    try:
        return pa.array(values, arrow_type)
    except (pa.ArrowException, OverflowError):
        if len(values) > 1:
            return pa.concat_arrays([_array([value], arrow_type) for value in values])
        if arrow_type == pa.float64() and isinstance(values[0], int) and values[0].bit_length() < 1024:
            return pa.array([float(values[0])])
        return pa.nulls(1, arrow_type)


def _join_column(tables: Sequence[pa.Table], name: str) -> tuple[pa.Field, pa.ChunkedArray]:
    columns = [table[name] if table.schema.get_field_index(name) >= 0 else None for table in tables]
    fields = [table.schema.field(name) for table, column in zip(tables, columns, strict=True) if column]
    field = (
        SCHEMA.field(name) if name in SCHEMA.names else fields[0] if fields else pa.field(name, pa.int64())
    )
    if name in SCHEMA.names or all(_alike(field, other) for other in fields):
        try:
            chunks = [
                [pa.nulls(table.num_rows, field.type)] if column is None else _as(column, field).chunks
                for table, column in zip(tables, columns, strict=True)
            ]
            return field, pa.chunked_array(list(itertools.chain.from_iterable(chunks)), field.type)
        except pa.ArrowException:
            pass  # another schema version gave the column a type of its own
    return encode_column(name, [value for table in tables for value in decode_column(table, name)])


def _as(column: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    return column if column.type == field.type else column.cast(field.type)  # the first cast is slow


def _alike(field: pa.Field, other: pa.Field) -> bool:
    return bool(field.type == other.type) and holds_json(field) == holds_json(other)


def _table_of(columns: Sequence[tuple[pa.Field, pa.Array]]) -> pa.Table:
    return pa.Table.from_arrays(
        [array for _, array in columns], schema=pa.schema([field for field, _ in columns])
    )


def _with_speedups(table: pa.Table) -> pa.Table:
    """What was measured in turns stands while the baseline's row does. Else it is the ratio of the times."""
    if table["baseline"].null_count == table.num_rows:
        return table
    rows = table.select([*BASELINE_COLUMNS, *_PAIRED]).to_pylist()
    baselines = Baselines(rows)
    for row in rows:
        baseline = baselines.of(row) if row["time_us"] else None
        if baseline is None:
            row.update(dict.fromkeys(_PAIRED))
        elif row["speedup_low"] is None or row["baseline_fingerprint"] != baseline["fingerprint"]:
            row.update(dict.fromkeys(_PAIRED), speedup=baseline["time_us"] / row["time_us"])
    for name in _PAIRED:
        field = SCHEMA.field(name)
        values = pa.array([row[name] for row in rows], field.type)
        table = table.set_column(table.column_names.index(name), field, values)
    return table
