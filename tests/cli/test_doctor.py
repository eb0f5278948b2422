from pathlib import Path

import pytest

from runner.backends.acl import cann, driver
from runner.backends.acl.host import host_root
from tests.backends.trees import cann_9, vendor, write


def words(ended):
    """The output without its line breaks."""
    return " ".join(ended.out.split())


@pytest.fixture
def server(project, monkeypatch):
    """An Ascend server with a driver and device files, but no toolkit yet."""
    monkeypatch.setattr(cann, "STANDARD_ROOTS", (str(project.path / "cann"),))
    monkeypatch.setattr(
        driver, "INSTALL_RECORD", project.write("info", f"Driver_Install_Path_Param={project.path}")
    )
    project.write("driver/lib64/driver/libascend_hal.so", "")
    project.write("driver/version.info", "Version=25.2.0\n")
    for name in ("davinci0", "davinci_manager", "devmm_svm", "hisi_hdc"):
        project.write(f"dev/{name}", "")
    monkeypatch.setenv("RUNNER_DEVICE_FILES", str(project.path / "dev"))
    monkeypatch.setenv("FIXTURE_SOC", "Ascend910B4")
    return project.path


def test_host_root_is_all_that_it_prints(cli):
    ended = cli("doctor", "--host-root")
    assert (ended.code, ended.out, ended.err) == (0, f"{host_root()}\n", "")


def test_the_host_is_healthy_whatever_the_users_files_hold(cli, project, monkeypatch):
    project.write("conf/op/vec_add.yaml", "not: [valid")
    monkeypatch.setenv("ASCEND_HOME_PATH", "/somewhere/cann")
    ended = cli("doctor", "devices=all")
    assert ended.code == 0
    for expected in ("backend host (no NPU found)", "device 1 host:", "measured on this CPU", "CANN is in"):
        assert expected in words(ended)
    assert words(ended).count("add pass, by libopapi.so") == 2
    assert all(len(line) <= 80 or " " not in line[11:] for line in ended.out.splitlines())
    assert [path.name for path in project.path.iterdir()] == ["conf"]


def test_a_healthy_server_is_described_without_loading_cann_here(cli, server):
    vendors = cann_9(server / "cann") / "opp/vendors"
    vendor(vendors / "[bold]mine")
    write(vendors / "config.ini", "load_priority=[bold]mine,gone")
    ended = cli("doctor")
    assert ended.code == 0
    for expected in (
        f"backend ascend (found {server}/dev/davinci0)",
        f"CANN 9.0.0 in {server}/cann",
        f"driver 25.2.0 in {server}/driver",
        "operators libopapi_math.so libopapi_nn.so",
        f"vendors {vendors}/[bold]mine/op_api/lib/libcust_opapi.so",
        f"note {vendors}/gone has no",
        "device 0 Ascend910B4 (one of 2)",
        "in lib64/libacl_rt.so",
        "peaks 800 GB/s, 246 fp16 TFLOPS",
        "add pass, by libopapi_math.so",
    ):
        assert expected in words(ended)
    assert str(server) not in Path("/proc/self/maps").read_text()


def test_an_npu_without_cann(cli, server):
    ended = cli("doctor")
    assert ended.code == 2
    assert "CANN was not found" in words(ended)
    assert words(ended).count("problem") == 1


def test_a_missing_operator_package(cli, server):
    for library in cann_9(server / "cann").glob("lib64/libopapi_*"):
        library.unlink()
    ended = cli("doctor")
    assert ended.code == 2
    assert "add error at library" in words(ended)
    assert "has no libopapi. Install the operator package" in words(ended)


def test_a_device_that_does_not_open_gets_its_likely_causes(cli, server, monkeypatch):
    cann_9(server / "cann")
    (server / "driver/lib64/driver/libascend_hal.so").unlink()
    monkeypatch.setenv("FIXTURE_OPEN_CODE", "207006")
    ended = cli("doctor", "backend=ascend", "devices=[1]")
    assert ended.code == 2
    for expected in (
        "device 1",
        "207006 ACL_ERROR_RT_NO_PERMISSION",
        "Join the group",
        "Install the Ascend driver",
    ):
        assert expected in words(ended)
    assert "runner doctor" not in words(ended)


def test_a_stub_tree(cli, server):
    write(server / "cann/devlib/libascendcl.so")
    ended = cli("doctor", "backend=ascend")
    assert ended.code == 2
    assert "is a link-time stub" in words(ended)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("device=0", "'devices'"),
        ("ascend", "backend=NAME"),
        ("backend=acsend", "ascend"),
        ("devices=[-1]", "ids"),
    ],
)
def test_bad_arguments(cli, argument, expected):
    ended = cli("doctor", argument)
    assert (ended.code, ended.out) == (2, "")
    assert expected in ended.err
