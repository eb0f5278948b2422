import shutil
from pathlib import Path

import pandas as pd
import pytest

from runner.errors import StoreError
from runner.results.load import load
from tests.results.rows import append_rows, make_row, store_sweep

SCHEMA_1 = Path(__file__).with_name("schema_1.parquet")


def test_a_tree_gives_each_sweep_once_and_every_column(tmp_path):
    store_sweep(tmp_path / "outputs", [make_row(op="add", params={"n": 4, "axis": 1})], name="add")
    store_sweep(tmp_path / "outputs", [make_row(op="sum", params={"m": 2, "axis": (0, 1)})], merged=False)
    shutil.copytree(tmp_path / "outputs", tmp_path / "copy")  # `latest` becomes a real folder
    for tree in ("outputs", "copy"):
        frame = load(tmp_path / tree).sort_values("op")
        assert frame.param_n.tolist() == [4, pd.NA]
        assert frame.param_m.tolist() == [pd.NA, 2]
        assert frame.param_axis.tolist() == ["1", "[0, 1]"]
    assert load(tmp_path / "outputs/latest").op.tolist() == ["sum"]


def test_schema_1_stays_readable():
    frame = load(SCHEMA_1)
    assert set(frame.schema_version) == {1}
    assert frame.status.value_counts().to_dict() == {"pass": 20, "fail": 1}
    assert frame.param_n.dtype == frame.mismatches.dtype == "Int64"
    assert frame.speedup[0] == pytest.approx(frame.time_us[10] / frame.time_us[0])
    assert len(frame.samples_us[0]) == frame.repeat[0]


def test_a_later_schema_loses_no_column(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
    shutil.copy(SCHEMA_1, tmp_path / "old/results.parquet")
    later = pd.read_parquet(SCHEMA_1)[:1].drop(columns="rmse")
    later = later.assign(schema_version=2, sweep_id="new", energy_j=1.5, error_code="E_BUSY")
    later.to_parquet(tmp_path / "new/results.parquet")
    frame = load(tmp_path)
    assert (len(frame), frame.energy_j.dropna().tolist(), frame.rmse.count()) == (22, [1.5], 1)
    assert frame.error_code.dropna().tolist() == ["E_BUSY"]


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "foreign"])
def test_a_damaged_file_is_named_and_the_rest_load(tmp_path, damage):
    store_sweep(tmp_path, [make_row(op="whole")])
    folder = store_sweep(tmp_path, [make_row(op="lost", message="a message to damage")])
    path = folder / "results.parquet"
    content = path.read_bytes()
    path.write_bytes(
        {"cut": content[:-100], "flipped": content.replace(b"damage", b"damagE")}.get(damage, b"")
    )
    if damage == "foreign":
        pd.DataFrame({"x": [1]}).to_parquet(path)
    with pytest.raises(StoreError, match=folder.name):
        load(folder)
    append_rows(folder, [make_row(op="unmerged")])
    with pytest.warns(UserWarning, match=folder.name):
        assert sorted(load(tmp_path).op) == ["unmerged", "whole"]


def test_nothing_to_load_is_a_clear_error(tmp_path):
    with pytest.raises(StoreError, match="holds no results"):
        load(tmp_path)
    with pytest.raises(StoreError, match="does not exist"):
        load(tmp_path / "missing")


def test_a_folder_of_copied_files_gives_each_sweep_once_and_oldest_first(tmp_path):
    (tmp_path / "flat").mkdir()
    for name, started_at, params in (("b", 1e9, {"n": 4}), ("a", 2e9, {"m": 2})):
        folder = store_sweep(tmp_path / "outputs", [make_row(op=name, params=params, started_at=started_at)])
        shutil.copy(folder / "results.parquet", tmp_path / f"flat/{name}.parquet")
    for tree in (tmp_path / "flat", tmp_path):
        frame = load(tree)
        assert (frame.op.tolist(), frame.param_m.tolist()) == (["b", "a"], [pd.NA, 2])
