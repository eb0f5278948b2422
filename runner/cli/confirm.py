"""`compare --confirm`: replaces the ratios of stored times with ratios that are measured now."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import track

from runner.analysis.compare import Comparison, Pair
from runner.analysis.display import printable
from runner.analysis.interval import Ratio
from runner.sweep.confirm import Confirmer
from runner.sweep.observer import Observer
from runner.sweep.turns import NotPairedError
from runner.terminal.table import print_wrapped
from runner.timing.paired import PairedRatio


class _Notes(Observer):
    def __init__(self, console: Console) -> None:
        self._console = console

    def note(self, text: str) -> None:
        print_wrapped(self._console, printable(text), "dim")


def confirmed(comparison: Comparison, a: Path, b: Path, threshold: float, console: Console) -> Comparison:
    # The bar is drawn between cases only: a thread that draws it would disturb the turns.
    steps = track(
        comparison.pairs,
        "Timing in turns",
        console=console,
        transient=True,
        auto_refresh=False,
        disable=not console.is_terminal,
    )
    with Confirmer(a, b, _Notes(console)) as confirmer:
        return replace(comparison, pairs=[_confirm(pair, confirmer, threshold) for pair in steps])


def _confirm(pair: Pair, confirmer: Confirmer, threshold: float) -> Pair:
    if not pair.can_be_confirmed:
        return Pair(pair.a, pair.b, None, None)
    try:
        paired = confirmer.time(
            pair.a, pair.b, threshold, lambda first: _ratio(first).verdict(threshold) == "same"
        )
    except NotPairedError as error:
        return Pair(pair.a, pair.b, None, None, str(error))
    ratio = _ratio(paired)
    return Pair(pair.a, pair.b, ratio, ratio.verdict(threshold))


def _ratio(paired: PairedRatio) -> Ratio:
    return Ratio(paired.a_us, paired.a_us * paired.value, (paired.low, paired.high))
