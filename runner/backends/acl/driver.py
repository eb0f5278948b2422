"""What the files of this machine tell about the Ascend driver. Nothing is loaded or opened."""

from __future__ import annotations

import grp
import os
from pathlib import Path

# The driver's installer notes here where it put the driver.
INSTALL_RECORD = Path("/etc/ascend_install.info")
DRIVER_LIBRARY = "libascend_hal.so"
_DEFAULT_PREFIX = "/usr/local/Ascend"
_CONTROL_NODES = ("davinci_manager", "devmm_svm", "hisi_hdc")  # every process needs these beside its NPU's


def read_setting(path: Path, key: str) -> str | None:
    """From the `key=value` files of Huawei's installers, which vary in letter case."""
    try:
        lines = path.read_text(errors="replace").splitlines()
    except OSError:
        return None
    pairs = (line.partition("=") for line in lines)
    return next((value.strip() for name, _, value in pairs if name.strip().lower() == key), None)


def _device_folder() -> Path:
    return Path(os.environ.get("RUNNER_DEVICE_FILES") or "/dev")


def npu_nodes() -> list[Path]:
    """The driver makes /dev/davinci<N> for each NPU."""
    return sorted(_device_folder().glob("davinci[0-9]*"), key=lambda node: (len(node.name), node))


def driver_root() -> Path:
    return Path(read_setting(INSTALL_RECORD, "driver_install_path_param") or _DEFAULT_PREFIX, "driver")


def driver_version() -> str | None:
    return read_setting(driver_root() / "version.info", "version")


def driver_folders() -> list[Path]:
    libraries = driver_root() / "lib64"
    return [libraries, libraries / "common", libraries / "driver"]


def driver_problems() -> list[str]:
    """Likely reasons why an NPU does not open, each with its next step."""
    return [problem for problem in (_library_problem(), _node_problem(), _access_problem()) if problem]


def _library_problem() -> str | None:
    if any(os.access(folder / DRIVER_LIBRARY, os.R_OK) for folder in driver_folders()):
        return None
    return (
        f"There is no readable {DRIVER_LIBRARY} under {driver_root()}. Install the Ascend driver and "
        "firmware. In a container, mount the host's driver folder."
    )


def _node_problem() -> str | None:
    folder = _device_folder()
    if not npu_nodes():
        return (
            f"There is no {folder}/davinci<N>, so the driver is not running or sees no NPU. Check "
            "`npu-smi info`. Start a container with --device for the NPU and for each of "
            f"{', '.join(_CONTROL_NODES)}."
        )
    if missing := [str(folder / name) for name in _CONTROL_NODES if not (folder / name).exists()]:
        return f"Missing beside the NPU: {', '.join(missing)}. Start a container with --device for each."
    return None


def _access_problem() -> str | None:
    nodes = [*npu_nodes(), *(_device_folder() / name for name in _CONTROL_NODES)]
    closed = [node for node in nodes if node.exists() and not os.access(node, os.R_OK | os.W_OK)]
    if not closed:
        return None
    return (
        f"You have no permission to use {', '.join(map(str, closed))}. Have an administrator run "
        f"`usermod -aG {_group_of(closed[0])} $USER`, then log in again."
    )


def _group_of(node: Path) -> str:
    group = node.stat().st_gid
    try:
        return grp.getgrgid(group).gr_name
    except KeyError:  # a container need not know the host's groups
        return str(group)
