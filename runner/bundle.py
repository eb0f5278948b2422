"""Where the files that ship with the package are: configs and compiled libraries."""

from __future__ import annotations

import sys
from functools import cache
from pathlib import Path

from runner.errors import BackendError

_PACKAGE = Path(__file__).resolve().parent
_CHECKOUT = _PACKAGE.parent

# Raise this, and RUNNER_NATIVE_ABI in native/CMakeLists.txt, when Python needs newer libraries.
NATIVE_ABI = 3


def conf_dir() -> Path:
    installed = _PACKAGE / "conf"
    return installed if (installed / "config.yaml").is_file() else _CHECKOUT / "conf"


@cache
def native_dir() -> Path:
    """The compiled libraries. A checkout has none, and uses those of the installed package."""
    for package in (_PACKAGE, *(Path(entry) / "runner" for entry in sys.path)):
        stamp = package / "_native" / "abi"
        if not stamp.is_file():
            continue
        if stamp.read_text().strip() != str(NATIVE_ABI):
            raise BackendError(
                f"The compiled libraries in {stamp.parent} belong to another version of the runner. "
                "Run `pip install .` in the checkout again."
            )
        return stamp.parent.resolve()
    raise BackendError(
        "The runner's compiled libraries are not installed for this Python. "
        "In the checkout, run `make run` or `pip install .`."
    )


def bundled_libraries(backend: str) -> Path:
    return native_dir() / "kernels" / backend


def kernel_sources() -> Path:
    """Those of the bundled kernels: a checkout's own, or else the installed copy."""
    checkout = _CHECKOUT / "native/kernels"
    return checkout if (checkout / "ascendc").is_dir() else bundled_libraries("host") / "source"
