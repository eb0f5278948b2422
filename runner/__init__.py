"""Test and benchmark runner for accelerator kernels.

Each function imports what it needs when called, because workers import this package too.
"""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from runner.errors import RunnerError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

__all__ = ["RunnerError", "__version__", "load", "load_dump", "run"]
__version__ = "0.1.0"


def run(*overrides: str | Mapping[str, Any], quiet: bool = False) -> pd.DataFrame:
    """Runs a sweep from the words of a command line or a mapping of overrides, and returns its rows.

    Failing cases are rows, not exceptions. `frame.attrs` has the sweep's `folder` and `exit_code`.
    Raises RunnerError for a bad config or backend.
    """
    from runner import api

    return api.run(*overrides, quiet=quiet)


def load(path: str | PathLike[str] = "outputs") -> pd.DataFrame:
    """The rows of one sweep, or of every sweep below a folder. A damaged file is named in a warning."""
    from runner.results.load import load

    return load(path)


def load_dump(folder: str | PathLike[str]) -> dict[str, np.ndarray[Any, Any]]:
    """The tensors that `dump` saved for one case, bit for bit, by names such as 'input.x'."""
    from pathlib import Path

    from runner.tensors.files import load_tensors

    return load_tensors(Path(folder))
