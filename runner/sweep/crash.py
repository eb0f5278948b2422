"""The outcome of a case whose worker died or ran out of time."""

from __future__ import annotations

import signal

from runner.worker.outcome import Outcome

_TAIL_LINES = 12  # enough for an assertion's text or the end of a traceback
# These come from outside, as from scancel or the out-of-memory killer, and need not recur.
_SENT_BY_OTHERS = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT")
_CAUSES = {  # by signal, and stage if that matters
    ("SIGFPE", None): " That is an integer division by zero, as by a size or a tiling field that is 0.",
    ("SIGSEGV", "tiling"): " Look for a null pointer: the context gives one for an absent input, "
    "for an index past the last, and from GetData of an input without ValueDepend.",
}


def crash_outcome(stage: str, code: int, timeout_s: float | None, output: bytes) -> Outcome:
    """`code` is the process's return code. `timeout_s` is None unless the runner killed it."""
    lines = output.decode(errors="replace").splitlines()[-_TAIL_LINES:]
    tail = "\n  ".join([" Its last output:", *lines]) if lines else ""
    if timeout_s is not None:
        message = f"No end to the stage '{stage}' after {timeout_s:g} s. If it is just slow, raise timeout_s."
        return Outcome("timeout", stage=stage, message=message + tail, faulted=True)
    reason = "exit" if code >= 0 else _signal_name(-code)
    how = f"exited with code {code}" if reason == "exit" else f"was killed by {reason}"
    cause = _CAUSES.get((reason, stage)) or _CAUSES.get((reason, None), "")
    message = f"The worker {how} in the stage '{stage}'.{cause}{tail}"
    return Outcome("crash", reason, stage, message, code, faulted=True, provisional=reason in _SENT_BY_OTHERS)


def _signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
