"""Finds a CANN install, 8.1 to 9.x, its libraries and headers, and the environment that it needs."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from runner.backends.acl.driver import DRIVER_LIBRARY, driver_folders, read_setting
from runner.backends.acl.operators import VENDOR_LIBRARY, choose_operators, configured_vendors, listed_vendors
from runner.backends.interface import Install
from runner.errors import BackendError

STANDARD_ROOTS = (
    "/usr/local/Ascend/cann",
    "/usr/local/Ascend/ascend-toolkit/latest",
    "~/Ascend/cann",
    "~/Ascend/ascend-toolkit/latest",
)
MSPTI = "libmspti.so"
_RUNTIME_NAMES = ("libacl_rt.so", "libascendcl.so")
_BASE_NAMES = (*_RUNTIME_NAMES, "libnnopbase.so", "libhccl.so", DRIVER_LIBRARY)
_STUB_FOLDERS = {"devlib", "stub"}
_ARCH_FOLDER = f"{platform.machine()}-linux"
_BUILT_IN = "opp/built-in/op_impl/ai_core/tbe"
# set_env.sh puts these on the loader's path too.
_PLUGIN_FOLDERS = (
    "lib64/plugin/opskernel",
    "lib64/plugin/nnengine",
    f"{_BUILT_IN}/op_tiling/lib/linux/{platform.machine()}",
)


def find_cann(reason: str) -> Install:
    root = find_root()
    opp = Path(os.environ.get("ASCEND_OPP_PATH") or root / "opp").absolute()
    vendors = list(dict.fromkeys([*listed_vendors("ASCEND_CUSTOM_OPP_PATH"), *configured_vendors(opp)]))
    install = read_tree("ascend", reason, root, vendors)
    environment = {
        "ASCEND_HOME_PATH": str(root),
        "ASCEND_OPP_PATH": str(opp),
        "ASCEND_AICPU_PATH": os.environ.get("ASCEND_AICPU_PATH") or str(root),
        # Spares each worker up to 2 s in aclFinalize.
        "ASCEND_LOG_DEVICE_FLUSH_TIMEOUT": os.environ.get("ASCEND_LOG_DEVICE_FLUSH_TIMEOUT", "0"),
        "LD_LIBRARY_PATH": _loader_path(root, install.runtime[0].parent),
    }
    if vendors:  # libnnopbase reads this at init, to find the vendors' kernels
        environment["ASCEND_CUSTOM_OPP_PATH"] = ":".join(map(str, vendors))
    changed = tuple((name, value) for name, value in environment.items() if os.environ.get(name) != value)
    return replace(install, environment=changed)


def find_root() -> Path:
    for variable in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"):
        if value := os.environ.get(variable):
            return Path(value).absolute()
    for root in STANDARD_ROOTS:
        if os.access(Path(root).expanduser(), os.F_OK):
            return Path(root).expanduser()
    raise BackendError(
        f"CANN was not found: ASCEND_HOME_PATH is unset, and there is none of {', '.join(STANDARD_ROOTS)}. "
        "Install the CANN toolkit and source its set_env.sh."
    )


def cann_version(root: Path) -> str | None:
    """The release. aclrtGetVersion gives only the API's version."""
    toolkit = read_setting(root / _ARCH_FOLDER / "ascend_toolkit_install.info", "version")
    return toolkit or read_setting(root / "runtime/version.info", "version_dir")


def read_tree(backend: str, reason: str, root: Path, vendors: Sequence[Path]) -> Install:
    try:
        folder = _library_folder(root)
        operators = choose_operators(folder, vendors)
    except OSError as error:
        raise BackendError(
            f"Cannot read {error.filename}: {error.strerror}. Have its owner open the install to you, or "
            "install your own and set ASCEND_HOME_PATH."
        ) from None
    _refuse_stubs([*_files(folder, _BASE_NAMES), *operators.built_in], root)
    includes = [vendor / "op_api/include" for vendor in operators.vendors]
    includes += [root / "include", root / _ARCH_FOLDER / "include", root / _BUILT_IN / "op_api/include"]
    return Install(
        backend,
        reason,
        root,
        runtime=tuple(_files(folder, _RUNTIME_NAMES)),
        vendors=tuple(vendor / VENDOR_LIBRARY for vendor in operators.vendors),
        operators=operators.built_in,
        includes=tuple(dict.fromkeys(each.resolve() for each in includes if os.access(each, os.R_OK))),
        notes=operators.notes,
    )


def _library_folder(root: Path) -> Path:
    places = (root, root / _ARCH_FOLDER)
    for place in places:
        if any((place / "lib64" / name).is_file() for name in _RUNTIME_NAMES):
            return place / "lib64"
    for place in places:
        _refuse_stubs(_files(place / "devlib", _RUNTIME_NAMES), root)
    raise BackendError(
        f"{root / 'lib64'} has neither {' nor '.join(_RUNTIME_NAMES)}. Set ASCEND_HOME_PATH to the toolkit's "
        "root, or source its set_env.sh."
    )


def _files(folder: Path, names: Iterable[str]) -> list[Path]:
    """Those that exist. A folder that we may not enter has none."""
    return [folder / name for name in names if os.access(folder / name, os.F_OK)]


def _is_stub(library: Path, root: Path) -> bool:
    """Link-time dummies lie in folders called devlib or stub. Folders above the root do not count."""
    resolved = library.resolve()
    shared = os.path.commonpath([resolved, root.resolve()])
    return not _STUB_FOLDERS.isdisjoint(resolved.relative_to(shared).parts)


def _refuse_stubs(libraries: Iterable[Path], root: Path) -> None:
    for library in libraries:
        if _is_stub(library, root):
            raise BackendError(
                f"{library.resolve()} is a link-time stub, which cannot run anything. Install the full CANN "
                "toolkit and the driver, and set ASCEND_HOME_PATH to the toolkit's root."
            )


def _loader_path(root: Path, libraries: Path) -> str:
    """What set_env.sh would give, less the stubs that it adds when it sees no driver."""
    given = [
        each
        for each in os.environ.get("LD_LIBRARY_PATH", "").split(":")
        if each and not any(_is_stub(library, root) for library in _files(Path(each), _BASE_NAMES))
    ]
    first = next((Path(each) for each in given if _files(Path(each), _RUNTIME_NAMES)), None)
    # Behind another release's folder, this one's libraries would load that one's.
    ahead = [] if first is not None and first.samefile(libraries) else [libraries]
    behind = [
        *_files(root, _PLUGIN_FOLDERS),
        *(each for each in driver_folders() if os.access(each, os.F_OK)),
    ]
    return ":".join(dict.fromkeys(map(str, [*ahead, *given, *behind])))
