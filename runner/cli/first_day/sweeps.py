"""The sweeps that the checks run, and a transcript of them."""

from __future__ import annotations

import shlex
from pathlib import Path

from runner import api
from runner.cases.case import Case
from runner.config.overrides import key_of, spelled
from runner.results.row import Row
from runner.sweep.observer import Observer, describe_row

_CONF = Path(__file__).with_name("conf")  # in place of ./conf, so that no file of the user's takes part


class Sweeps(Observer):
    def __init__(self, backend: str, device_id: int, outputs: Path, transcript: list[str]) -> None:
        self.transcript = transcript
        self.latest = outputs
        self._shared = [f"backend={backend}", f"devices=[{device_id}]", f"output_dir={spelled(str(outputs))}"]

    def run(self, *words: str) -> list[Row]:
        own = set(map(key_of, words))
        shared = [word for word in self._shared if key_of(word) not in own]
        self.transcript.append(f"\n$ {shlex.join(['python', '-m', 'runner', *words])}")
        planned = api.plan("-cp", str(_CONF), *shared, *words)
        with api.Runner(planned, self) as runner:
            rows = runner.evaluate(planned.cases)
        self.latest = runner.folder or self.latest
        return rows

    def note(self, text: str) -> None:
        self.transcript.append(text)

    output = note

    def finished(self, case: Case, row: Row) -> None:
        figures = (
            "timer",
            "cache",
            "eviction",
            "repeat",
            "retaken",
            "noise",
            "kernels",
            "tolerance_used",
            "warnings",
        )
        known = [f"{name}={value}" for name in figures if (value := getattr(row, name))]
        self.transcript += filter(None, [" ".join([describe_row(case, row), *known]), row.message])
