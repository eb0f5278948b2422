"""Finds a CANN install, 8.1 to 9.x, and the libraries and vendor packages in it."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from runner.device.interface import Install
from runner.errors import BackendError

STANDARD_ROOTS = (
    "/usr/local/Ascend/cann",
    "/usr/local/Ascend/ascend-toolkit/latest",
    "~/Ascend/cann",
    "~/Ascend/ascend-toolkit/latest",
)
_DRIVER_FOLDERS = tuple(f"/usr/local/Ascend/driver/lib64{part}" for part in ("", "/common", "/driver"))
_RUNTIME_NAMES = ("libacl_rt.so", "libascendcl.so")
_OLD_FAMILY = (
    "libopapi.so",
    *(f"libaclnn_{part}.so" for part in ("ops_infer", "ops_train", "math", "sparse", "fft", "rand")),
)
_BUILT_IN = "opp/built-in/op_impl/ai_core/tbe/op_api"
_VENDOR_LIBRARY = "op_api/lib/libcust_opapi.so"


def is_stub(path: Path) -> bool:
    """Link-time dummies have the real names, and lie in folders called devlib or stub."""
    return not {"devlib", "stub"}.isdisjoint(path.resolve().parts)


def find_cann(reason: str) -> Install:
    root = _root()
    opp = Path(os.environ.get("ASCEND_OPP_PATH") or root / "opp")
    listed = [Path(each) for each in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":") if each]
    vendors = list(dict.fromkeys([*listed, *_configured_vendors(opp)]))
    install = read_tree("ascend", reason, root, vendors)
    environment = {
        "ASCEND_HOME_PATH": str(root),
        "ASCEND_OPP_PATH": str(opp),
        "ASCEND_AICPU_PATH": os.environ.get("ASCEND_AICPU_PATH") or str(root),
        "ASCEND_LOG_DEVICE_FLUSH_TIMEOUT": os.environ.get("ASCEND_LOG_DEVICE_FLUSH_TIMEOUT", "0"),
        "LD_LIBRARY_PATH": _loader_path(install.runtime[0].parent),
    }
    if vendors:  # libnnopbase reads this at init, to find the vendors' kernels
        environment["ASCEND_CUSTOM_OPP_PATH"] = ":".join(map(str, vendors))
    changed = tuple((name, value) for name, value in environment.items() if os.environ.get(name) != value)
    return replace(install, environment=changed)


def read_tree(backend: str, reason: str, root: Path, vendors: Sequence[Path]) -> Install:
    arch = f"{platform.machine()}-linux"
    folders = [root / "lib64", root / arch / "lib64"]
    folder = next((each for each in folders if _files(each, _RUNTIME_NAMES)), None)
    if folder is None:
        stubs = [
            path
            for place in (root / "devlib", root / arch / "devlib")
            for path in _files(place, _RUNTIME_NAMES)
        ]
        _refuse_stubs(stubs)
        raise BackendError(
            f"{folders[0]} has neither {' nor '.join(_RUNTIME_NAMES)}. Set ASCEND_HOME_PATH to the toolkit's "
            "root, or source its set_env.sh."
        )
    runtime = _files(folder, _RUNTIME_NAMES)
    # The split libraries and libopapi.so must never share a process.
    operators = sorted(folder.glob("libopapi_*.so")) or _files(folder, _OLD_FAMILY)
    _refuse_stubs([*runtime, *operators, *_files(folder, ["libnnopbase.so", "libhccl.so"])])
    refused = {vendor: problem for vendor in vendors if (problem := _vendor_problem(vendor))}
    usable = [vendor for vendor in vendors if vendor not in refused]
    includes = [vendor / "op_api/include" for vendor in usable]
    includes += [root / "include", root / arch / "include", root / _BUILT_IN / "include"]
    return Install(
        backend,
        reason,
        root,
        runtime=tuple(runtime),
        vendors=tuple(vendor.absolute() / _VENDOR_LIBRARY for vendor in usable),
        operators=tuple(operators),
        includes=tuple(dict.fromkeys(each.resolve() for each in includes if each.is_dir())),
        notes=tuple(refused.values()),
    )


def _root() -> Path:
    for variable in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"):
        if value := os.environ.get(variable):
            return Path(value).absolute()
    for root in STANDARD_ROOTS:
        if Path(root).expanduser().is_dir():
            return Path(root).expanduser()
    raise BackendError(
        f"CANN was not found: ASCEND_HOME_PATH is unset, and there is none of {', '.join(STANDARD_ROOTS)}. "
        "Install the CANN toolkit and source its set_env.sh."
    )


def _files(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]


def _refuse_stubs(paths: Iterable[Path]) -> None:
    for path in filter(is_stub, paths):
        raise BackendError(
            f"{path.resolve()} is a link-time stub, which cannot run anything. Install the full CANN toolkit "
            "and the driver, and set ASCEND_HOME_PATH to the toolkit's root."
        )


def _configured_vendors(opp: Path) -> list[Path]:
    try:
        lines = (opp / "vendors/config.ini").read_text(errors="replace").splitlines()
    except OSError:
        return []
    lists = [line.partition("=")[2] for line in lines if line.strip().startswith("load_priority")]
    return [opp / "vendors" / name.strip() for names in lists for name in names.split(",") if name.strip()]


def _vendor_problem(vendor: Path) -> str | None:
    library = vendor / _VENDOR_LIBRARY
    if not library.is_file():
        return f"{vendor} has no {_VENDOR_LIBRARY}. Install that vendor package, or stop listing it."
    if library.stat().st_uid not in (0, os.geteuid()):  # torch_npu passes over these too
        return f"{library} belongs to another user. Install your own copy of that vendor package."
    return None


def _loader_path(libraries: Path) -> str:
    """What set_env.sh would give, less the stub folders that it adds when it sees no driver."""
    given = [each for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each]
    needed = [str(libraries), *(each for each in _DRIVER_FOLDERS if Path(each).is_dir())]
    folders = [each for each in needed if each not in given] + given
    return ":".join(each for each in folders if not is_stub(Path(each)))
