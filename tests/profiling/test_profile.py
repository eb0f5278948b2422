"""`python -m runner profile`, with stand-ins for the tools."""

import shutil
from pathlib import Path

import pytest

import runner
from runner.profiling.counters import Counters, Pipe
from runner.profiling.ncu import Ncu
from tests.backends.trees import cann_9, run_in, write
from tests.timing.launchers import write_op

NCU_CSV = """"ID","Kernel Name","dram__bytes_read.sum.per_second","gpu__time_duration.sum",\
"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed","sm__throughput.avg.pct_of_peak_sustained_elapsed"
"","","byte/s","ns","%","%"
"0","add(int, float *)","250,000,000,000.50","12,500","88.5","n/a"
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A sweep on `ascend`, in a folder whose name needs quotes."""
    folder = tmp_path_factory.mktemp("it's mine")
    environment = {"ASCEND_HOME_PATH": cann_9(folder / "cann"), "FIXTURE_SOC": "Ascend910B3"}
    words = (write_op(folder), "backend=ascend", "impls=[logged]", "grid.n=[100,7]", "timing.timer=none")
    return folder, environment, run_in(folder, *words, **environment)


@pytest.fixture
def profile(stored, cli, monkeypatch):
    folder, environment, _ = stored
    monkeypatch.chdir(folder)
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    tool = write(folder / "cann/bin/msprof", Path(__file__).with_name("msprof.sh").read_bytes())
    tool.chmod(0o755)
    (folder / "launches.txt").unlink(missing_ok=True)
    return lambda *words: cli("profile", *words)


def test_one_launch_of_the_case_is_profiled_and_summed_up(profile, stored):
    folder, _, rows = stored
    ended = profile(f"case={rows.case_id[1][:8]}")
    assert ended.code == 0, ended.err
    assert (folder / "launches.txt").read_text() == "7\n"
    words = " ".join(ended.out.split())
    for expected in (
        "device Ascend910B3, under msprof op kernel scale_0 time 20.5 us",
        f"pipes MTE2 92.0% {'#' * 18} MTE3 35.0% ####### vector 15.0% ### scalar 5.0% # memory",
        "GM read 100 GB/s GM write 50.0 GB/s GM to UB, per core 50.0 GB/s L2 hits 32.5%",
        "bound memory: MTE2 is busy 92% of the time",
        "memory not recorded L2 hits not recorded bound latency: even the busiest pipe, cube (cube core), is",
    ):
        assert expected in words
    (files,) = Path(rows.attrs["folder"]).glob(f"profiles/{rows.case_id[1]}-*")
    assert len(list(files.rglob("OpBasicInfo*.csv"))) == 2
    assert (files / "profiler.log").read_text().startswith(f"op --output={files} --kernel-name=* ")
    assert not files.stat().st_mode & 0o022
    assert len(runner.load(folder / "outputs")) == 2


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("refuses", "[ERROR] the device is in use"),
        ("silent", "msprof op recorded no kernel"),
        ("garbled", "Cannot read the files of msprof op"),
    ],
)
def test_a_tool_that_fails_is_not_passed_over(profile, monkeypatch, mode, expected):
    monkeypatch.setenv("FIXTURE_MSPROF", mode)
    ended = profile()
    assert (ended.code, expected in ended.err) == (1, True), ended.err


def test_without_a_profiler_or_the_case_it_exits_2_with_the_next_step(profile, stored):
    (stored[0] / "cann/bin/msprof").unlink()
    for words, expected in (
        ((), "Install the full CANN toolkit"),
        (("backend=host",), "timing.timer=kernel"),
        (("case=xyz",), "no case whose id starts with 'xyz'"),
    ):
        ended = profile(*words)
        assert (ended.code, expected in ended.err) == (2, True), ended.err


@pytest.mark.parametrize(
    ("busy_pct", "moves", "bound"), [(79, True, "latency"), (80, True, "memory"), (95, False, "compute")]
)
def test_the_busiest_pipe_names_the_bound(busy_pct, moves, bound):
    pipes = [Pipe("other", 50, not moves), Pipe("top", busy_pct, moves)]
    assert Counters("k", 1.0, pipes, {}, None).bound(80).startswith(f"{bound}: ")


def test_ncus_table_may_group_digits_and_lack_metrics(tmp_path, monkeypatch):
    write(tmp_path / "report.ncu-rep")
    write(tmp_path / "ncu", f"#!/bin/sh\ncat <<'END'\n{NCU_CSV}END\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    expected = Counters(
        "add(int, float *)", 12.5, [Pipe("DRAM", 88.5, True)], {"DRAM read": 250.0000000005}, None
    )
    assert Ncu(None).read(tmp_path) == [expected]


@pytest.mark.parametrize(
    ("sample", "bound"), [("addConstDouble3", "memory: DRAM"), ("sobelDouble", "compute")]
)
def test_nvidias_own_sample_reports(tmp_path, sample, bound):
    program = shutil.which("ncu")
    reports = program and list(
        Path(program).resolve().parents[1].glob(f"nsight*/extras/samples/*/{sample}.ncu-rep")
    )
    if not reports:
        pytest.skip("there is no ncu with its samples")
    shutil.copy(reports[0], tmp_path / "report.ncu-rep")
    (counters,) = Ncu(None).read(tmp_path)
    assert counters.bound(Ncu.saturated_pct).startswith(bound)
    assert (len(counters.pipes), len(counters.gbps), 0 < counters.l2_hit_pct <= 100) == (8, 2, True)
