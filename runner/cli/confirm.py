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
from runner.timing.paired import Times, pooled_ratio

# Each run is in new processes, and takes the cases with these verdicts so far.
_RUNS = {
    "Timing in turns": (None,),
    "Timing the changes again": ("slower", "faster", "inconclusive"),
    "Timing the unclear cases again": ("inconclusive",),
}


class _Notes(Observer):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._told: set[str] = set()

    def note(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            print_wrapped(self._console, printable(text), "dim")


def confirmed(comparison: Comparison, a: Path, b: Path, threshold: float, console: Console) -> Comparison:
    pairs = [Pair(pair.a, pair.b, None, None) for pair in comparison.pairs]
    runs: dict[int, list[list[Times]]] = {at: [] for at, pair in enumerate(pairs) if pair.can_be_confirmed}
    with Confirmer(a, b, _Notes(console)) as confirmer:
        for title, verdicts in _RUNS.items():
            waiting = [at for at in runs if pairs[at].verdict in verdicts and not pairs[at].unconfirmed]
            # The bar is drawn between cases only: a thread that draws it would disturb the turns.
            for at in track(
                waiting,
                title,
                console=console,
                transient=True,
                auto_refresh=False,
                disable=not console.is_terminal,
            ):
                pairs[at] = _timed_again(pairs[at], runs[at], confirmer, threshold)
            confirmer.restart()
    return replace(comparison, pairs=pairs)


def _timed_again(pair: Pair, runs: list[list[Times]], confirmer: Confirmer, threshold: float) -> Pair:
    try:
        runs.append(confirmer.time(pair.a, pair.b, threshold))
    except NotPairedError as error:
        return Pair(pair.a, pair.b, None, None, str(error))
    paired = pooled_ratio(runs)
    ratio = Ratio(paired.a_us, paired.a_us * paired.value, (paired.low, paired.high))
    return Pair(pair.a, pair.b, ratio, ratio.verdict(threshold))
