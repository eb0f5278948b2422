"""The one file that a user can send: what `doctor` printed, the machine, and every sweep's rows."""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Sequence

from runner import __version__
from runner.backends.interface import Fact

# Of these alone, since others may hold secrets.
_VARIABLES = (
    "ASCEND_HOME_PATH",
    "ASCEND_TOOLKIT_HOME",
    "ASCEND_OPP_PATH",
    "ASCEND_CUSTOM_OPP_PATH",
    "ASCEND_RT_VISIBLE_DEVICES",
    "CUDA_HOME",
    "CUDA_VISIBLE_DEVICES",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
)


def report_text(facts: Sequence[Fact], verdict: str, transcript: Sequence[str]) -> str:
    machine = [
        ("runner", __version__),
        ("date", time.strftime("%Y-%m-%d %H:%M %z")),
        ("system", f"{platform.platform()}, Python {platform.python_version()}"),
        *(("variable", f"{name}={os.environ[name]}") for name in _VARIABLES if name in os.environ),
    ]
    lines = [f"{label:11}{text}".replace("\n", "\n" + " " * 11) for label, text in (*machine, *facts)]
    return "\n".join([*lines, verdict, *transcript, ""])
