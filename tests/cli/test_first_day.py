"""`doctor --full`. Its timing checks are tested on given rows, since a busy machine sways real ones."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from runner.backends.interface import DeviceInfo, Install
from runner.cli.first_day.checks import CheckFailedError, Checks
from runner.errors import RunnerError
from tests.results.rows import make_row

INFO = DeviceInfo("ascend", 0, "Ascend910B3", 1, 20, 40, 192 << 20, 64 << 30, "", "", peak_gbps=1600.0)


def checks(*batches):
    """Whose sweeps give these rows."""
    left = list(batches)
    return Checks(Install("ascend", ""), INFO, [0], SimpleNamespace(run=lambda *words: left.pop(0)))


def timed(time_us, **columns):
    return replace(make_row(time_us), min_us=time_us, **columns)


def by_timers(event, kernel, graph):
    return [timed(event, timer="event"), timed(kernel, timer="kernel"), timed(graph, timer="graph")]


def test_timers_may_differ_by_the_dispatch_and_no_more():
    short = by_timers(9.0, 3.0, 3.5)
    assert checks(short, by_timers(540.0, 500.0, 505.0)).timers().startswith("pass")
    for wrong in (
        (short, by_timers(560.0, 500.0, 505.0)),
        (by_timers(9.0, 3.0, 40.0), by_timers(5.0, 5.0, 5.0)),
    ):
        with pytest.raises(CheckFailedError, match="over 10% and 20 us apart"):
            checks(*wrong).timers()


def test_a_profiler_that_records_nothing_is_not_held_against_itself():
    with pytest.raises(CheckFailedError, match="recorded no kernel"):
        checks([timed(5.0, timer="event")] * 3).timers()


def test_cold_must_be_slower_than_hot():
    assert checks([timed(40.0), timed(20.0)]).cache().startswith("pass")
    with pytest.raises(CheckFailedError, match="may not be emptied"):
        checks([timed(21.0), timed(20.0)]).cache()


@pytest.mark.parametrize("pct", [20.0, 130.0])
def test_a_peak_that_an_add_is_far_from_is_doubted(pct):
    assert checks([timed(1.0, gbps=1.0, pct_peak_gbps=80.0)]).peak().startswith("pass")
    with pytest.raises(CheckFailedError, match=r"Set peaks\.gbps"):
        checks([timed(1.0, gbps=1.0, pct_peak_gbps=pct)]).peak()


def test_the_fault_must_happen_and_the_device_come_back():
    faulted = timed(1.0, status="error", stage="sync", error_code=507035)
    with pytest.raises(RunnerError, match="did not recover"):
        checks([faulted], [faulted]).fault()
    with pytest.raises(CheckFailedError, match="ended as error at build"):
        checks([replace(faulted, stage="build")]).fault()


def test_a_report_that_cannot_be_written_is_refused_at_once(cli, project):
    ended = cli("doctor", "--full", "--report", project.write("file", "") / "report.txt")
    assert (ended.code, ended.out, "report.txt" in ended.err) == (2, "", True)


def test_on_the_host_it_writes_one_report_and_nothing_else(cli, project, monkeypatch):
    monkeypatch.setattr("runner.cli.first_day.checks._KERNELS", ("vec_add",))  # which doctor has just built
    monkeypatch.setattr("runner.cli.first_day.checks._TRIES", 1)
    monkeypatch.setenv("MY_TOKEN", "a secret")
    project.write("conf/op/vec_add.yaml", "not: [an op")
    ended = cli("doctor", "--full", "devices=all")
    report = (project.path / "doctor-report.txt").read_text()
    assert sorted(path.name for path in project.path.iterdir()) == ["conf", "doctor-report.txt"]
    for text in (ended.out, report):
        for expected in (
            "kernels pass",
            "aclnn pass",
            "a long add: kernel",
            "MiB takes",
            "ranks pass",
            "fault pass",
        ):
            assert expected in " ".join(text.split())
    assert ended.code == (2 if "\nproblem " in report else 0)
    assert "507035 ACL_ERROR_RT_VECTOR_CORE_EXCEPTION" in report
    assert "a secret" not in report
