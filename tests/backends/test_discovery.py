"""Discovery reads names only, so most trees here hold empty files."""

import os
from pathlib import Path

import pytest

from runner.backends.acl import cann, driver
from runner.backends.acl.chips import CHIPS
from runner.backends.acl.host import host_root
from runner.backends.discovery import discover
from runner.errors import BackendError
from tests.backends.trees import ARCH, vendor, write

OLD = ("libascendcl.so", "libopapi.so", "libaclnn_math.so", "libaclnn_ops_infer.so")
NEW = ("libacl_rt.so", "libopapi_nn.so", "libopapi_math.so")


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A machine whose standard roots, driver and device files lie in tmp_path."""
    monkeypatch.setattr(cann, "STANDARD_ROOTS", (str(tmp_path / "cann"), str(tmp_path / "latest")))
    record = write(tmp_path / "install.info", f"UserName=x\nDriver_Install_Path_Param={tmp_path}\n")
    monkeypatch.setattr(driver, "INSTALL_RECORD", record)
    monkeypatch.setenv("RUNNER_DEVICE_FILES", str(tmp_path / "dev"))
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)


def tree(root, names=OLD, folder="lib64"):
    for name in names:
        write(root / folder / name)
    return root


def names(paths):
    return [path.name for path in paths]


def empty_vendor(folder):
    write(folder / "op_api/lib/libcust_opapi.so")
    return folder


def vendors_of(install):
    return [path.parents[2].name for path in install.vendors]


def loader_path():
    return (
        dict(discover("ascend").environment).get("LD_LIBRARY_PATH", os.getenv("LD_LIBRARY_PATH")).split(":")
    )


def test_roots_are_tried_in_order(tmp_path, monkeypatch):
    with pytest.raises(BackendError, match=r"CANN was not found.*set_env\.sh"):
        discover("ascend")
    for name, variable in [
        ("latest", None),
        ("cann", None),
        ("toolkit", "ASCEND_TOOLKIT_HOME"),
        ("home", "ASCEND_HOME_PATH"),
    ]:
        root = tree(tmp_path / name)
        if variable:
            monkeypatch.setenv(variable, str(root))
        assert discover("ascend").root == root


def test_a_wrong_home_is_an_error_even_beside_a_standard_install(tmp_path, monkeypatch):
    tree(tmp_path / "cann")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "typo"))
    with pytest.raises(BackendError, match="typo/lib64 has neither"):
        discover("ascend")


@pytest.mark.parametrize("folder", ["lib64", f"{ARCH}/lib64"])
@pytest.mark.parametrize(
    ("present", "runtime", "operators"),
    [
        (OLD, "libascendcl.so", ["libopapi.so", "libaclnn_ops_infer.so", "libaclnn_math.so"]),
        (NEW, "libacl_rt.so", ["libopapi_math.so", "libopapi_nn.so"]),
        (OLD + NEW, "libacl_rt.so", ["libopapi_math.so", "libopapi_nn.so"]),
    ],
)
def test_one_family_is_chosen(tmp_path, folder, present, runtime, operators):
    tree(tmp_path / "cann", present, folder)
    install = discover("ascend")
    assert (install.runtime[0].name, names(install.operators)) == (runtime, operators)


def test_the_first_vendor_that_links_to_a_family_chooses_it(tmp_path, monkeypatch):
    tree(tmp_path / "cann", OLD + NEW)
    old = vendor(tmp_path / "old", links=["-lopapi"])
    new = vendor(tmp_path / "new", links=["-lopapi"])
    library = new / "op_api/lib/libcust_opapi.so"
    library.write_bytes(
        library.read_bytes().replace(b"libnnopbase.so\0libopapi.so", b"libopapi_nn.so\0libother.so")
    )

    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{old}:{new}")
    install = discover("ascend")
    assert (install.operators[0].name, vendors_of(install)) == ("libopapi.so", ["old"])
    assert f"{new} links to libopapi_*.so, which cannot share a process" in install.notes[0]

    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{new}:{old}")
    install = discover("ascend")
    assert (install.operators[0].name, vendors_of(install)) == ("libopapi_math.so", ["new"])


def test_listed_vendors_come_before_configured_ones(tmp_path, monkeypatch):
    vendors = tree(tmp_path / "cann") / "opp/vendors"
    for folder in (tmp_path / "z", tmp_path / "y", *(vendors / name for name in ("a", "b", "unlisted"))):
        empty_vendor(folder)
    write(vendors / "config.ini", "# load_priority=unlisted\r\nload_priority=b, gone,a\r\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{tmp_path}/z/::y:{tmp_path}/z:")
    install = discover("ascend")
    assert vendors_of(install) == ["z", "y", "b", "a"]
    assert [note.split()[0] for note in install.notes] == [str(vendors / "gone")]
    exported = [Path(each) for each in dict(install.environment)["ASCEND_CUSTOM_OPP_PATH"].split(":")]
    assert names(exported) == ["z", "y", "b", "gone", "a"]
    assert all(path.is_absolute() for path in exported)


def test_another_users_vendor_is_passed_over(tmp_path, monkeypatch):
    tree(tmp_path / "cann")
    folder = empty_vendor(tmp_path / "theirs")
    if os.geteuid() == 0:
        os.chown(folder / "op_api/lib/libcust_opapi.so", 4242, -1)
    monkeypatch.setattr(os, "geteuid", lambda: 4343)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(folder))
    install = discover("ascend")
    assert install.vendors == ()
    assert "belongs to another user" in install.notes[0]


def test_the_host_ignores_cann(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tree(tmp_path / "cann")))
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(empty_vendor(tmp_path / "npu")))
    monkeypatch.setenv("HOSTACL_CUSTOM_OPP_PATH", str(empty_vendor(tmp_path / "cpu")))
    install = discover("host")
    assert (install.root, vendors_of(install)) == (host_root(), ["cpu"])


@pytest.mark.parametrize("folder", ["devlib", f"{ARCH}/devlib"])
def test_a_tree_of_stubs_is_refused_by_name(tmp_path, folder):
    tree(tmp_path / "cann", folder=folder)
    with pytest.raises(BackendError, match=r"devlib/libascendcl\.so is a link-time stub"):
        discover("ascend")


@pytest.mark.parametrize("name", ["libacl_rt.so", "libnnopbase.so", "libopapi_cv.so"])
def test_a_link_to_a_stub_is_refused(tmp_path, name):
    root = tree(tmp_path / "cann")
    (root / "lib64" / name).symlink_to(write(root / "runtime/lib64/stub/linux" / name))
    with pytest.raises(BackendError, match=f"stub/linux/{name} is a link-time stub"):
        discover("ascend")


def test_a_user_called_stub_can_run(tmp_path, monkeypatch):
    root = tree(tmp_path / "stub/Ascend")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{root}/lib64:{tmp_path}/devlib/kernels")
    assert loader_path() == [f"{root}/lib64", f"{tmp_path}/devlib/kernels"]


def test_the_loader_path_gains_the_driver_and_loses_the_stubs(tmp_path, monkeypatch):
    root, other = tree(tmp_path / "cann"), tree(tmp_path / "older")
    write(root / "devlib/libascend_hal.so")
    write(root / "lib64/plugin/opskernel/libengine.so")
    write(tmp_path / "driver/lib64/driver/libascend_hal.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{other}/lib64:{root}/lib64:{root}/devlib")
    assert [os.path.relpath(each, tmp_path) for each in loader_path()] == [
        "cann/lib64",
        "older/lib64",
        "cann/lib64/plugin/opskernel",
        "driver/lib64",
        "driver/lib64/driver",
    ]


def test_a_complete_environment_is_left_alone(tmp_path, monkeypatch):
    tree(tmp_path / "cann")
    for name, value in discover("ascend").environment:
        monkeypatch.setenv(name, value)
    assert discover("ascend").environment == ()


def test_the_version_is_the_releases_not_the_components(tmp_path):
    assert cann.cann_version(tmp_path) is None
    write(tmp_path / "runtime/version.info", "Version=7.7.0.1.238\nversion_dir=8.1.RC1\n")
    assert cann.cann_version(tmp_path) == "8.1.RC1"


def test_auto_follows_the_device_files(tmp_path):
    write(tmp_path / "dev/davinci_manager")
    assert (discover("auto").backend, discover("auto").reason) == ("host", "no NPU found")
    write(tmp_path / "dev/davinci10")
    write(tmp_path / "dev/davinci2")
    with pytest.raises(BackendError, match=r"davinci2 shows an NPU\. CANN was not found.*backend=host"):
        discover("auto")
    tree(tmp_path / "cann")
    assert (discover("auto").backend, discover("auto").reason) == ("ascend", f"found {tmp_path}/dev/davinci2")


def test_driver_problems_go_as_they_are_mended(tmp_path, monkeypatch):
    no_library, no_npu = driver.driver_problems()
    assert "Install the Ascend driver" in no_library
    assert "npu-smi info" in no_npu
    write(tmp_path / "driver/lib64/driver/libascend_hal.so")
    for name in ("davinci0", "davinci_manager", "hisi_hdc"):
        write(tmp_path / "dev" / name)
    assert driver.driver_problems() == [
        f"Missing beside the NPU: {tmp_path}/dev/devmm_svm. Start a container with --device for each."
    ]
    write(tmp_path / "dev/devmm_svm")
    assert driver.driver_problems() == []

    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "davinci0")  # root may use any file
    (closed,) = driver.driver_problems()
    assert f"no permission to use {tmp_path}/dev/davinci0." in closed
    assert f"usermod -aG {(tmp_path / 'dev/davinci0').group()} $USER" in closed


@pytest.mark.parametrize(
    ("name", "tflops", "gbps"),
    [
        ("Ascend910B", 221, None),
        ("Ascend910B1", 364, 1800),
        ("Ascend910B4", 246, 800),
        ("Ascend310P3", 69, None),
    ],
)
def test_peaks_belong_to_the_exact_name(name, tflops, gbps):
    assert (round(CHIPS[name].fp16_tflops), CHIPS[name].gbps) == (tflops, gbps)
