import dataclasses
import errno
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.analysis.facts import ADVICE
from runner.analysis.records import to_records
from runner.errors import StoreError
from runner.results.journal import Journal
from runner.results.row import STATUSES, Row
from runner.results.schema import SCHEMA
from runner.results.store import merge, read_sweep, stored_fingerprints
from tests.results.rows import append_rows, make_row

ROOT = Path(__file__).parents[2]


def numbered(count, start=0, **fields):
    return [make_row(10.0, params={"n": n}, position=n, **fields) for n in range(start, start + count)]


def run_python(code, *args):
    return subprocess.run([sys.executable, "-c", code, *args], cwd=ROOT, capture_output=True, text=True)


def test_the_schema_has_every_field_of_a_row():
    stored = {field.name for field in dataclasses.fields(Row)} - {"params"}
    assert set(SCHEMA.names) == stored | {"schema_version", "passed", "speedup"}


def test_the_docs_define_every_column_status_and_warning():
    quoted = set(re.findall(r"`(\w+)`", (ROOT / "docs/results.md").read_text(encoding="utf-8")))
    assert {*SCHEMA.names, *STATUSES, *ADVICE} - quoted == set()


def test_plain_pandas_reads_typed_columns_with_nulls(tmp_path):
    params = {"n": 2**53 + 1, "eps": 1, "causal": True, "layout": "BNSD", "axes": (0, 2)}
    failed = make_row(status="fail", params={"eps": 0.5}, mismatches=3, worst_index=(1, 2), position=1)
    append_rows(tmp_path, [make_row(10.0, params=params), failed])
    merged = merge(tmp_path)
    frame = pd.read_parquet(tmp_path / "results.parquet")
    pd.testing.assert_frame_equal(frame, merged)
    assert frame.param_n.tolist() == [2**53 + 1, pd.NA]
    assert frame.mismatches.tolist() == [pd.NA, 3]
    assert frame.param_eps.tolist() == [1.0, 0.5]
    assert frame.param_causal.dtype == "boolean"
    assert frame.param_layout[0] == "BNSD"
    assert frame.param_axes[0].tolist() == [0, 2]
    assert frame.passed.tolist() == [True, False]
    assert frame.time_us.isna().tolist() == [False, True]
    assert frame.started_at[0] == pd.Timestamp("2023-11-14 22:13:20", tz="UTC")
    assert [path.name for path in tmp_path.iterdir()] == ["results.parquet"]


def test_no_rows_still_give_every_column(tmp_path):
    append_rows(tmp_path, [])
    merge(tmp_path)
    frame = pd.read_parquet(tmp_path / "results.parquet")
    assert (len(frame), list(frame.columns), frame.mismatches.dtype) == (0, SCHEMA.names, "Int64")
    assert stored_fingerprints(tmp_path) == {}


SCALARS = st.integers(-(2**70), 2**70) | st.floats(allow_nan=False) | st.booleans() | st.text(max_size=4)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=4)


def typed(value):
    """Tells True from 1, which == does not."""
    return tuple(map(typed, value)) if isinstance(value, tuple) else (isinstance(value, bool), value)


@settings(derandomize=True, database=None, deadline=None, max_examples=12)
@given(st.lists(st.lists(VALUES, min_size=8, max_size=8), min_size=2, max_size=3))
def test_parameters_survive_every_further_merge(table):
    with tempfile.TemporaryDirectory() as name:
        for at, values in enumerate(table):
            params = {f"p{index}": value for index, value in enumerate(values)}
            append_rows(Path(name), [make_row(params=params, case_id=str(at), position=at)])
            merge(Path(name))
        records = to_records(read_sweep(name))
    for record, values in zip(records, table, strict=True):
        assert [typed(record[f"param_p{index}"]) for index in range(8)] == list(map(typed, values))


def test_clashing_types_become_json_text(tmp_path):
    append_rows(tmp_path, [make_row(params={"p": value}) for value in (1, "1", (2, 3), 2**64)])
    merge(tmp_path)
    assert merge(tmp_path).param_p.tolist() == ["1", '"1"', "[2, 3]", str(2**64)]


def test_awkward_values_cost_no_row(tmp_path):
    odd = {
        "max_abs_err": math.inf,
        "rmse": math.nan,
        "mismatches": np.int64(2),
        "flops": 10**20,
        "bytes": 2**70,
    }
    append_rows(tmp_path, [make_row(message="bad \udcff\n\u2028byte\0", **odd), make_row(1.0, op="other")])
    first, second = to_records(merge(tmp_path))
    assert first["message"] == "bad \ufffd\n\u2028byte\0"
    assert [first[name] for name in odd] == [math.inf, None, 2, 1e20, None]
    assert second["bytes"] == 4096


def test_the_latest_row_of_a_slot_wins_and_rows_follow_the_plan(tmp_path):
    append_rows(tmp_path, numbered(3, fingerprint="old", started_at=2.0)[::-1])
    merge(tmp_path)
    append_rows(tmp_path, numbered(1, start=1, fingerprint="new", started_at=3.0))
    append_rows(tmp_path, numbered(1, start=2, fingerprint="stale", started_at=1.0))
    append_rows(tmp_path, numbered(1, start=2, fingerprint="other", variant=1))
    expected = ["old", "new", "old", "other"]
    fingerprints = stored_fingerprints(tmp_path)
    frame = merge(tmp_path)
    assert frame.fingerprint.tolist() == expected
    assert fingerprints == dict(zip(zip(frame.case_id, frame.variant, strict=True), expected, strict=True))


def test_speedup_is_against_the_fastest_baseline_row_of_the_same_problem(tmp_path):
    rows = [
        make_row(30.0, impl="base", params={"n": 1, "block_dim": 1}),
        make_row(20.0, impl="base", params={"n": 1, "block_dim": 2}),
        make_row(10.0, params={"n": 1}),
        make_row(10.0, params={"n": 2}),
        make_row(10.0, params={"n": 1}, variant=1),
        make_row(10.0, params={"n": 1}, impl="gpu", backend="cuda"),
        make_row(params={"n": 1}, impl="wrong", status="fail"),
    ]
    append_rows(tmp_path, [dataclasses.replace(row, baseline="base") for row in rows])
    assert [each["speedup"] for each in to_records(merge(tmp_path))] == [2 / 3, 1, 2, None, None, None, None]


def test_rows_survive_sigkill_and_starting_needs_no_pandas(tmp_path):
    code = """
import os, sys
from pathlib import Path
from runner.results import folder, journal, load, store
from tests.results.rows import make_row
with journal.Journal(Path(sys.argv[1])) as rows:
    for n in range(20):
        rows.append(make_row(params={"n": n}))
    assert len(store.stored_fingerprints(Path(sys.argv[1]))) == 20
    assert not {"pandas", "pyarrow", "numpy"} & set(sys.modules)
    os.kill(os.getpid(), 9)
"""
    result = run_python(code, tmp_path)
    assert result.returncode == -signal.SIGKILL, result.stderr
    assert merge(tmp_path).param_n.tolist() == list(range(20))
    assert not (tmp_path / "parts").exists()


def test_a_row_is_synced_without_waiting_for_the_next(tmp_path, monkeypatch):
    synced = threading.Event()
    monkeypatch.setattr(os, "fdatasync", lambda _: synced.set())
    with Journal(tmp_path) as journal:
        journal.append(make_row())
        assert synced.wait(30)


def test_a_part_cut_at_any_byte_keeps_its_whole_rows(tmp_path):
    append_rows(tmp_path, numbered(2, message="中文"))
    (part,) = (tmp_path / "parts").iterdir()
    content = part.read_bytes()
    for size in range(content.rindex(b"\n"), len(content)):
        part.write_bytes(content[:size])
        assert len(stored_fingerprints(tmp_path)) == 1


def test_a_full_disk_costs_only_the_row_that_did_not_fit(tmp_path, monkeypatch):
    first, lost, last = numbered(3)
    write = os.write

    def fill_disk(descriptor, data):
        write(descriptor, data[:50])
        raise OSError(errno.ENOSPC, "No space left on device")

    with Journal(tmp_path) as journal:
        journal.append(first)
        with (
            monkeypatch.context() as patch,
            pytest.raises(StoreError, match=r"No space left.*Free some space"),
        ):
            patch.setattr(os, "write", fill_disk)
            journal.append(lost)
        journal.append(last)
    assert merge(tmp_path).param_n.tolist() == [0, 2]


@pytest.mark.parametrize("step", ["fsync", "replace", "unlink", "rmdir"])
def test_a_merge_stopped_at_any_step_can_be_repeated(tmp_path, monkeypatch, step):
    append_rows(tmp_path, numbered(2))
    merge(tmp_path)
    append_rows(tmp_path, numbered(2, start=2))

    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os if step == "fsync" else Path, step, stop)
        merge(tmp_path)
    assert read_sweep(tmp_path).param_n.tolist() == merge(tmp_path).param_n.tolist() == [0, 1, 2, 3]
    assert [path.name for path in tmp_path.iterdir()] == ["results.parquet"]


def test_a_merge_leaves_a_running_writer_its_part(tmp_path):
    first, second = numbered(2)
    with Journal(tmp_path) as journal:
        assert len(merge(tmp_path)) == 0
        journal.append(first)
        assert len(merge(tmp_path)) == 1
        journal.append(second)
        assert len(read_sweep(tmp_path / "results.parquet")) == 2
    assert len(merge(tmp_path)) == 2


def test_a_damaged_parquet_is_never_overwritten(tmp_path):
    (tmp_path / "results.parquet").write_bytes(b"PAR1 cut short")
    append_rows(tmp_path, numbered(1))
    with pytest.raises(StoreError, match=r"results.parquet is damaged"):
        merge(tmp_path)
    assert (tmp_path / "results.parquet").read_bytes() == b"PAR1 cut short"
    (tmp_path / "results.parquet").unlink()
    assert len(merge(tmp_path)) == 1


def test_a_later_schema_is_not_rewritten(tmp_path):
    append_rows(tmp_path, numbered(1))
    merge(tmp_path).assign(schema_version=2).to_parquet(tmp_path / "results.parquet")
    with pytest.raises(StoreError, match="Upgrade the runner"):
        merge(tmp_path)
