import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from runner.errors import StoreError
from runner.results.folder import (
    create_sweep_folder,
    find_sweep,
    find_sweeps,
    link_latest,
    write_atomically,
    write_output,
)
from tests.results.rows import make_row, store_sweep


def refuse(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


def test_simultaneous_sweeps_never_share_a_folder(tmp_path, monkeypatch):
    ids = [f"{number // 2:06x}" for number in range(1000)]  # every id comes up twice
    monkeypatch.setattr("runner.results.folder.random_id", ids.pop)
    with ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(lambda _: create_sweep_folder(tmp_path, "demo"), range(50)))
    assert len(set(folders)) == 50


@pytest.mark.parametrize("name", ["../up", "/root", "", "..", "latest", "a b/c", "矩" * 300, "nul\0"])
def test_any_name_gives_a_folder_two_levels_down(tmp_path, name):
    folder = create_sweep_folder(tmp_path, name)
    link_latest(tmp_path, folder)
    assert folder.resolve().parent.parent == tmp_path
    assert (tmp_path / "latest").resolve() == folder


def test_an_output_dir_that_is_a_file_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match=r"Cannot write .*file.*choose another"):
        create_sweep_folder(tmp_path / "file", "demo")


def test_latest_survives_moving_the_tree(tmp_path):
    store_sweep(tmp_path / "before", [make_row()])
    newest = store_sweep(tmp_path / "before", [make_row()])
    shutil.move(tmp_path / "before", tmp_path / "after")
    assert find_sweep(tmp_path / "after") == tmp_path / "after/demo" / newest.name
    assert len(find_sweeps(tmp_path / "after")) == 2


def test_without_symlinks_the_newest_sweep_is_the_latest(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "symlink_to", refuse(errno.EPERM))
    old = store_sweep(tmp_path, [make_row()], name="z")
    os.utime(old / "results.parquet", (0, 0))
    new = store_sweep(tmp_path, [make_row()], name="a")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "z"]
    assert find_sweep(tmp_path) == find_sweep(tmp_path / "latest") == new


def test_a_failed_write_keeps_the_old_content(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", refuse(errno.ENOSPC))
    with pytest.raises(StoreError, match="Free some space"):
        write_atomically(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_an_output_never_replaces_results(tmp_path):
    results = store_sweep(tmp_path, [make_row()]) / "results.parquet"
    before = results.read_bytes()
    with pytest.raises(StoreError, match="left alone"):
        write_output(results, b"a report")
    assert results.read_bytes() == before
