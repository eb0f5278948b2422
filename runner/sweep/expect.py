"""Whether a case ended as its row of `shapes` expects."""

from __future__ import annotations

from runner.config.model import ExpectSpec
from runner.worker.outcome import Outcome

# At any other stage something failed that is not the impl: its build, its golden, the config, the machine.
_OWN_STAGES = (None, "requires", "tiling", "phase1", "launch", "sync", "timing")


def unmet(expect: ExpectSpec, outcome: Outcome, message: str | None) -> str | None:
    """Why the case does not meet the expectation, if so."""
    expected = f"Expected {expect.status}" + (f" ({expect.why})" if expect.why else "")
    if outcome.status != expect.status:
        advice = " If it is fixed, remove the row's `expect`." * (outcome.status == "pass")
        return f"{expected}, but the status is {outcome.status}.{advice}"
    if outcome.stage not in _OWN_STAGES or outcome.provisional:
        return f"{expected} from the impl itself, but this one is of the stage '{outcome.stage}'."
    if expect.match is not None and expect.match not in (message or ""):
        return f"{expected} with '{expect.match}' in the message."
    return None
