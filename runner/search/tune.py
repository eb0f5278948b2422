"""Finds the fastest values of the tuned parameters, for each planned case that has some."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import median
from typing import TYPE_CHECKING, Any

from runner.analysis.best import best_columns, best_rows, model_caveat
from runner.analysis.columns import result_columns
from runner.analysis.records import distinct, label_columns, to_records
from runner.cases.admission import tensor_bytes
from runner.cases.case import Case, Job, make_case
from runner.config.domains import tuned_values
from runner.config.origins import BadKeyError
from runner.errors import SkippedError
from runner.results.row import PARAM_PREFIX, Row
from runner.search.variants import Variant, VariantSearch, require_optuna, whole_space
from runner.terminal.summary import print_counts, print_findings, print_heading
from runner.terminal.table import print_table, print_wrapped

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from runner.api import Runner

_SLOW = 1.5  # times the best so far: the sampling of such a variant is cut short
_CLOSE = 1.25  # times the best: what a disturbed round can cost a variant that is as fast
_FINALISTS = 4
_FINAL_TURNS = 3


def _first_time(row: Row) -> float | None:
    """Later rounds do not count, so that a resumed search takes the path that it took before."""
    return row.rounds_us[0] if row.rounds_us and row.accepted else None


class _Study:
    """The variants of one planned case."""

    def __init__(self, runner: Runner, job: Job, base: Case, axes: Mapping[str, Sequence[Any]]) -> None:
        assert job.settings.tune is not None
        self.tried: list[tuple[Case, Row]] = []
        self._runner = runner
        self._has_run = False  # anything that a resumed folder lacked
        self._skipped: set[str] = set()  # by a `requires` that only the device could judge
        self._job = job
        self._base = base
        self._axes = axes
        self._budget = job.settings.tune.budget
        self._whole = whole_space(list(axes.values()), self._allowed, self._budget)
        if self._whole is None:
            require_optuna()

    def _point(self, variant: Variant) -> dict[str, Any]:
        return {**self._base.params, **dict(zip(self._axes, variant, strict=True))}

    def _case(self, variant: Variant) -> Case:
        base = self._base
        return self._runner.case(base.impl, base.dtype, self._point(variant), self._job, base.row)

    def _allowed(self, variant: Variant) -> bool:
        if repr(variant) in self._skipped:
            return False
        try:
            tensor_bytes(
                self._job, make_case(self._job, self._base.impl, self._base.dtype, self._point(variant))
            )
        except SkippedError:
            return False
        except BadKeyError:  # which is reported, with its place, when the variant is tried
            pass
        return True

    def run(self) -> None:
        if self._whole is None:
            seed = self._job.settings.seed
            VariantSearch(list(self._axes.values()), self._allowed, self._measure, seed).run(self._budget)
        else:
            self._runner.inspect(list(map(self._case, self._whole)))  # which builds them side by side
            for variant in self._whole:
                self._measure(variant)
        if not self.tried:  # its row says why
            self.tried.append((self._base, self._runner.evaluate([self._base], in_turns=False)[0]))
        self._decide()

    def _measure(self, variant: Variant) -> float | None:
        case = self._case(variant)
        best = min(filter(None, (_first_time(row) for _, row in self.tried)), default=None)
        if (row := self._runner.stored(case)) is None:
            (row,) = self._runner.evaluate([case], slow_us=best and _SLOW * best, in_turns=False)
            self._has_run = True
        self.tried.append((case, row))
        if row.status == "skipped":
            self._skipped.add(repr(variant))
        return _first_time(row)

    def _decide(self) -> None:
        """The finalists' first rounds chose them, and so flatter them. Only the new ones count."""
        timed = [(time, case, row) for case, row in self.tried if (time := _first_time(row))]
        earlier = [row for _, row in self.tried if row.chosen]
        if earlier and not self._has_run:
            return
        self._runner.choose(earlier, chosen=False)
        waiting = sorted(timed, key=lambda each: each[0])
        while waiting:
            close = [each for each in waiting[:_FINALISTS] if each[0] <= _CLOSE * waiting[0][0]]
            waiting = waiting[len(close) :]
            if winner := self._final([case for _, case, _ in close]):
                self._runner.choose([winner])
                return

    def _final(self, cases: list[Case]) -> Row | None:
        """One by one, which keeps them on one device. One that goes wrong now is out."""
        rows: dict[str, Row] = {}
        for _ in range(_FINAL_TURNS):
            for case in cases:
                (rows[case.case_id],) = self._runner.evaluate([case], again=True, in_turns=False)
            cases = [case for case in (*cases[1:], *cases[:1]) if _first_time(rows[case.case_id])]
        rounds = _FINAL_TURNS * self._job.settings.timing.rounds
        finished = [rows[case.case_id] for case in cases]
        return min(finished, key=lambda row: median((row.rounds_us or ())[-rounds:]), default=None)


class Tune:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._plain: list[Case] = []
        self._studies: list[_Study] = []
        self._names: dict[str, None] = {}
        jobs = {job.number: (job, tuned_values(job.settings)) for job in runner.plan.jobs}
        for case in runner.plan.cases:
            job, tuned = jobs[case.job]
            if axes := {name: values for name, values in tuned.items() if name in case.params}:
                self._studies.append(_Study(runner, job, case, axes))
                self._names |= dict.fromkeys(axes)
            else:
                self._plain.append(case)

    @property
    def cases(self) -> list[Case]:
        return [*self._plain, *(case for study in self._studies for case, _ in study.tried)]

    def run(self) -> bool:
        missing = [case for case in self._plain if not self._runner.stored(case)]
        rows = self._runner.evaluate(missing)
        for study in self._studies:
            if self._runner.plan.jobs[0].settings.fail_fast and not all(row.accepted for row in rows):
                return False
            study.run()
            rows = [row for _, row in study.tried]
        return True

    def sum_up(self, results: pd.DataFrame, console: Console) -> None:
        records = to_records(results)
        if not records:
            print_wrapped(console, "No case has finished.")
            return
        names, labels = [PARAM_PREFIX + name for name in self._names], label_columns(records)
        names = [name for name in names if name in results]
        console.print()
        print_heading(records, console)
        winners = [each for each in best_rows(records, names) if each["chosen"]] if names else []
        if winners:
            console.print()
            print_table(
                best_columns(winners, labels, names, ["speedup"] * bool(distinct(winners, "speedup"))),
                console,
            )
        plain = {case.slot for case in self._plain}
        if untuned := [each for each in records if (each["case_id"], each["variant"]) in plain]:
            console.print()
            print_table(result_columns(untuned, [name for name in labels if name not in names]), console)
        if len(winners) < len(self._studies):
            print_wrapped(
                console, f"{len(self._studies) - len(winners):,} of the cases have no winner.", "yellow"
            )
        if caveat := model_caveat(winners):
            print_wrapped(console, caveat, "bold yellow")
        print_findings(
            [each for each in records if each["chosen"] or not each["time_us"]], labels, console, brief=True
        )
        print_counts(records, console)
        if winners:
            best = ",".join(self._names)
            print_wrapped(
                console, f"To keep the winners: python -m runner show --best {best} --format shapes", "dim"
            )
