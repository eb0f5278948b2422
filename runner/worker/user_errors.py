"""Words an exception from a user's Python: where it was raised, and what may help."""

from __future__ import annotations

import re
import traceback

import numpy as np

from runner.files import is_installed, is_runner_code

# What numpy lacks or takes otherwise, and would not refuse with an AttributeError.
_TORCH_IDIOM = re.compile(
    r"\b(torch|F)\.\w|\b(dim|keepdim)\s*=|\.(view|size)\(|\.transpose\([-\d ]+,[-\d ]+\)"
)

_LONGEST_ERROR = 1500  # characters of an exception's text, which may hold a whole tensor


def frames_of(error: BaseException) -> list[traceback.FrameSummary]:
    """The outermost first, without the runner's own."""
    frames = traceback.extract_tb(error.__traceback__)
    return [each for each in frames if not is_runner_code(each.filename) and "importlib" not in each.filename]


def describe(error: BaseException, quoting_from: int = 1) -> str:
    """The exception, and where it left the function. The user's last line below that is quoted."""
    frames = frames_of(error)
    place = f" at {frames[0].filename}:{frames[0].lineno}" if frames else ""
    said = str(error)
    text = f"{type(error).__name__}{place}: {said[:_LONGEST_ERROR]}{'...' * (len(said) > _LONGEST_ERROR)}"
    if own := [each for each in frames[quoting_from:] if each.line and not is_installed(each.filename)]:
        text += f"\n{own[-1].filename}:{own[-1].lineno}: {own[-1].line}"
    return text


def suggests_torch(error: BaseException) -> bool:
    """Whether the function seems to have taken numpy's arrays for torch tensors."""
    if isinstance(error, AttributeError) and isinstance(error.obj, np.ndarray):
        return True
    own = [each for each in frames_of(error) if not is_installed(each.filename)]
    return any(_TORCH_IDIOM.search(each.line or "") for each in own)
