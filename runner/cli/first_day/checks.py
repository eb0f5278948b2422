"""Each assumption that only a device can confirm, as a check. Each yields lines for `doctor` to print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from runner.analysis.display import figure_text, plural
from runner.backends.discovery import BACKENDS
from runner.backends.interface import DeviceInfo, Fact, Install
from runner.cli.first_day.sweeps import Sweeps
from runner.cli.profile import profile_case
from runner.errors import BackendError, RunnerError
from runner.results.row import RAN_RIGHT, Row

_KERNELS = ("vec_add", "mhc_post", "relu_reduce_sum")
_FROM_SOURCE = ("impls=[custom]", "op.impls.custom.library=null")
_BYTES_PER_ELEMENT = 12  # of an fp32 add
_ASSUMED_CACHE_BYTES = 64 << 20
_SHORT_BYTES = 48 << 10
# Events also hold the kernel's dispatch, which takes microseconds.
_AGREEMENT_SHARE, _AGREEMENT_US = 0.10, 20.0
_LEAST_COLD_RATIO = 1.1
_PLAUSIBLE_PCT_OF_PEAK = (30, 110)
_TRIES = 3  # another program may disturb a timing or two


class CheckFailedError(Exception):
    """What was found, and the next step."""


@dataclass(frozen=True)
class Checks:
    install: Install
    info: DeviceInfo
    devices: Sequence[int]  # those that add
    sweeps: Sweeps

    def run(self) -> Iterator[Fact]:
        """The fault comes last, in case the device does not recover."""
        checks: dict[str, Callable[[], str]] = {
            "kernels": self.kernels,
            "aclnn": self.operators,
            "timers": lambda: _in_tries(self.timers),
            "cache": lambda: _in_tries(self.cache),
            "peak": lambda: _in_tries(self.peak),
            "ranks": self.collective,
            "profiler": self.profiler,
            "fault": self.fault,
        }
        for label, check in checks.items():
            self.sweeps.note(f"\n== {label}")
            try:
                yield label, check()
            except (CheckFailedError, RunnerError) as error:
                yield label, "FAILED"
                yield "problem", str(error)

    def kernels(self) -> str:
        rows = self.sweeps.run("-m", f"op={','.join(_KERNELS)}", *_FROM_SOURCE, "timing.timer=none")
        _require_right(rows)
        where = f" for the model of the {rows[0].model}" if rows[0].model else ""
        return f"pass: {', '.join(_KERNELS)}, built from source{where}, in {plural(len(rows), 'case')}"

    def operators(self) -> str:
        if not BACKENDS[self.install.backend].has_aclnn:
            return "not tried: this backend has none"
        rows = [row for row in self.sweeps.run("experiment=op_support") if row.ranks is None]
        tried = [row for row in rows if row.status not in ("unsupported", "skipped")]
        _require_right(tried or rows, "Check that the operator package suits the chip and the toolkit.")
        if unsteady := [row for row in tried if "nondeterministic" in row.warnings]:
            raise CheckFailedError(f"{_name(unsteady[0])} gave other bits when its executor was used again.")
        refused = [f"{row.op} {row.dtype}" for row in rows if row.status == "unsupported"]
        return f"pass: {plural(len(tried), 'case')}" + f"; refused: {', '.join(refused)}" * bool(refused)

    def timers(self) -> str:
        lines, agree = [], True
        for length, size in (("short", _SHORT_BYTES), ("long", self._beyond_cache_bytes)):
            event, kernel, graph = self._add(
                size, "-m", "timing.timer=event,kernel,graph", "timing.cache=hot"
            )
            if kernel.timer != "kernel":
                raise CheckFailedError("The profiler recorded no kernel. Use timing.timer=event.")
            truth_us = _least_us(kernel)
            allowed_us = max(_AGREEMENT_SHARE * truth_us, _AGREEMENT_US)
            agree &= all(abs(_least_us(row) - truth_us) <= allowed_us for row in (event, graph))
            times = (f"{row.timer} {figure_text(row.min_us)} us" for row in (kernel, event, graph))
            lines.append(f"a {length} add: {', '.join(times)}")
        if not agree:
            apart = f"The timers are over {_AGREEMENT_SHARE:.0%} and {_AGREEMENT_US:g} us apart."
            advice = "If nothing else uses the device, trust timing.timer=kernel."
            raise CheckFailedError("\n".join([f"{apart} {advice}", *lines]))
        return "\n".join(["pass: they agree", *lines])

    def cache(self) -> str:
        size = (self.info.cache_bytes or _ASSUMED_CACHE_BYTES) // 4
        cold, hot = self._add(size, "-m", "timing.cache=cold,hot")
        found = (
            f"an add of {size / 2**20:.3g} MiB takes {figure_text(cold.min_us)} us cold (by {cold.eviction}) "
            f"and {figure_text(hot.min_us)} us hot"
        )
        if _least_us(cold) < _LEAST_COLD_RATIO * _least_us(hot):
            raise CheckFailedError(f"The cache may not be emptied: {found}. Time shapes far larger than it.")
        return f"pass: {found}"

    def peak(self) -> str:
        if self.info.peak_gbps is None:
            return "not tried: " + (
                "it is measured" if self.info.is_host else "it is unknown. Set peaks.gbps"
            )
        (row,) = self._add(self._beyond_cache_bytes)
        found = f"a long add moves {figure_text(row.gbps)} GB/s, {row.pct_peak_gbps:.0f}% of the peak"
        least, most = _PLAUSIBLE_PCT_OF_PEAK
        if not least <= (row.pct_peak_gbps or 0) <= most:
            raise CheckFailedError(
                f"The peak may not be this card's: {found}. Set peaks.gbps from its data sheet."
            )
        return f"pass: {found}"

    def collective(self) -> str:
        if not BACKENDS[self.install.backend].has_aclnn:
            return "not tried: this backend has no HCCL"
        if len(self.devices) < 2:
            return "not tried: it needs two devices. Add devices=all"
        ranks = (f"devices={list(self.devices)}".replace(" ", ""), f"params.world={len(self.devices)}")
        rows = self.sweeps.run("op=all_reduce", *ranks, "timing.cache=hot", "timing.max_time_s=0.1")
        _require_right(rows, "Check the links between the devices with `npu-smi info -t topo`.")
        return f"pass: all_reduce over {len(self.devices)} devices"

    def profiler(self) -> str:
        self._add(_SHORT_BYTES, "timing.timer=none")
        try:
            facts = list(profile_case(self.sweeps.latest, ()))
        except BackendError as error:
            return f"not tried: {str(error).partition('. ')[0]}"
        self.sweeps.transcript += (f"{label} {text}" for label, text in facts)
        if missing := [label.strip() for label, text in facts if text == "not recorded"]:
            raise CheckFailedError(
                f"`profile` finds no {', '.join(missing)} in the tool's files. Read those."
            )
        return "pass: `profile` reads its counters"

    def fault(self) -> str:
        (row,) = self.sweeps.run("op=fault", "timing.timer=none")
        if row.stage != "sync":
            verdict = " at ".join(filter(None, [row.status, row.stage]))
            raise CheckFailedError(
                f"The kernel that should fault the device ended as {verdict}: {row.message}"
            )
        after = self.sweeps.run("op=vec_add", "dtypes=[fp32]", *self._adder, "timing.timer=none")
        _require_right(after, "The device did not recover from a fault. Have its owner reset it.")
        return f"pass: an add is right after a fault with code {row.error_code}"

    @property
    def _adder(self) -> tuple[str, ...]:
        return ("impls=[aclnn]",) if BACKENDS[self.install.backend].has_aclnn else _FROM_SOURCE

    @property
    def _beyond_cache_bytes(self) -> int:
        return min(4 * (self.info.cache_bytes or _ASSUMED_CACHE_BYTES), self.info.memory_bytes // 16)

    def _add(self, size: int, *words: str) -> list[Row]:
        shape = ("op=vec_add", "dtypes=[fp32]", f"params.n={size // _BYTES_PER_ELEMENT}", "check.golden=none")
        rows = self.sweeps.run(*shape, *self._adder, "timing.max_time_s=0.3", *words)
        _require_right(rows)
        return rows


def _in_tries(check: Callable[[], str]) -> str:
    for _ in range(_TRIES - 1):
        try:
            return check()
        except CheckFailedError:
            continue
    return check()


def _least_us(row: Row) -> float:
    return row.min_us or 0.0


def _name(row: Row) -> str:
    return f"{row.op} {row.impl} {row.dtype}"


def _require_right(rows: Sequence[Row], advice: str = "") -> None:
    if wrong := [row for row in rows if row.status not in RAN_RIGHT]:
        counts = ", ".join(
            f"{count} {status}" for status, count in Counter(row.status for row in wrong).items()
        )
        raise RunnerError(
            f"{counts} of {len(rows)}, first {_name(wrong[0])}: {wrong[0].message}\n{advice}".strip()
        )
