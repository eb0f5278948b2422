"""What the first release accepted and stored keeps working.

Nothing beside this file may be edited. `project/` has a config of each kind, and `commands.json` what the
release made of them. It also wrote the two sweeps, and was killed during `unfinished/`.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import runner
from tests.conftest import build_library

HERE = Path(__file__).parent
COMMANDS = json.loads((HERE / "commands.json").read_bytes())


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build_library(HERE / "project/scale.cpp", tmp_path_factory.mktemp("released") / "libscale.so")


@pytest.fixture(autouse=True)
def _released_project(project, library):
    shutil.copytree(HERE / "project", project.path, dirs_exist_ok=True)
    shutil.copy(library, project.path)
    for name in ("finished", "unfinished"):
        shutil.copytree(HERE / name, project.path / "outputs" / name)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(command["words"][:2]))
def test_a_released_command_gives_the_same_cases_and_verdicts(sweep, command):
    frame = sweep(*command["words"])
    rows = [f"{row.case_id} {row.variant} {row.op} {row.impl} {row.status}" for row in frame.itertuples()]
    released = {tuple(row.split()[2:4]) for row in command["rows"]}  # a bundled op may gain impls
    assert [row for row in rows if tuple(row.split()[2:4]) in released] == command["rows"]
    assert frame.attrs["exit_code"] == command["exit_code"]


def test_the_released_names_and_columns_stay(sweep):
    assert {"RunnerError", "__version__", "load", "load_dump", "run"} <= set(runner.__all__)
    stored, new = pd.read_parquet("outputs/finished/results.parquet"), sweep("experiment=launchers")
    pd.testing.assert_series_equal(new.dtypes[stored.columns], stored.dtypes)


def test_a_finished_sweep_opens_whole(cli):
    stored = pd.read_parquet("outputs/finished/results.parquet")
    pd.testing.assert_frame_equal(runner.load("outputs/finished")[stored.columns], stored)
    assert "was never written" in cli("show", "outputs/finished", "--failures").out
    assert cli("report", "outputs/finished").code == 0
    assert cli("compare", "outputs/finished", "outputs/finished").code == 0


def test_a_released_failure_replays_on_the_same_inputs(sweep):
    (dumped,) = Path("outputs/finished/dump").iterdir()
    frame = sweep("replay=outputs/finished", f"case={dumped.name}", "job=0")
    assert frame.reason.tolist() == ["unwritten"]
    before, now = map(runner.load_dump, (dumped, Path(frame.attrs["folder"], "dump", dumped.name)))
    assert {name: now[name].tobytes() for name in before} == {
        name: array.tobytes() for name, array in before.items()
    }


def test_an_unfinished_sweep_opens_whole_and_resumes(sweep):
    (part,) = Path("outputs/unfinished/parts").iterdir()
    written = [json.loads(line) for line in part.read_text().split("\n") if line]
    frame = runner.load("outputs/unfinished")
    assert [list(each) for each in frame.samples_us] == [row["samples_us"] for row in written]
    assert frame.param_n.tolist() == [1, 2]
    resumed = sweep("resume=outputs/unfinished")
    assert (resumed.param_n.tolist(), resumed.passed.all()) == ([1, 2, 5_000_000], True)
