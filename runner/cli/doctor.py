"""`python -m runner doctor`: what was found of a backend, whether it adds, and what to do if not."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.console import Console

from runner.analysis.display import figure_text, plural, printable
from runner.backends.acl.host import host_root
from runner.backends.discovery import BACKENDS, choose, discover
from runner.backends.interface import DeviceInfo, Fact, Install
from runner.cli.checkup import Checkup, check_devices, check_toolchain, other_compilers, tiny_add
from runner.cli.first_day.report import report_text
from runner.cli.parsers import command_parser
from runner.errors import BackendError, ConfigError, nearest
from runner.results.folder import write_output
from runner.terminal.table import print_labelled

_REPORT = "doctor-report.txt"
_KEYS = ("backend", "devices")
_EXAMPLES = """\
examples:
  python -m runner doctor
  python -m runner doctor backend=ascend devices=all
  python -m runner doctor --full devices=all

Exit code: 0 if healthy, else 2.
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    if options.host_root:
        print(host_root())
        return 0
    console, overrides = Console(highlight=False), _checked(options.settings)
    report = options.report or (Path(_REPORT) if options.full else None)
    facts: list[Fact] = []
    transcript: list[str] = []

    def tell(label: str, text: str) -> None:
        facts.append((label, printable(text)))
        print_labelled(console, *facts[-1])

    if report:
        write_output(report, b"")  # a bad path should not cost the checks
    verdict = "Interrupted."
    try:
        for fact in _examine(
            overrides, lambda text: tell("note", text), transcript if options.full else None
        ):
            tell(*fact)
        healthy = all(label != "problem" for label, _ in facts)
        verdict = "Healthy." if healthy else "Not healthy."
    finally:
        if report:
            write_output(report, report_text(facts, verdict, transcript).encode(errors="backslashreplace"))
    console.print(verdict, style="green" if healthy else "bold red")
    if report:
        console.out(f"Report: {report}. It names this machine's paths; read it before you send it.")
    return 0 if healthy else BackendError.exit_code


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "doctor",
        "Say what was found of a backend and its compiler, and check a tiny add on each device.",
        _EXAMPLES,
    )
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="backend and devices, as in a sweep")
    parser.add_argument(
        "--full",
        action="store_true",
        help="also check kernels, timers and the cache, and fault the first device",
    )
    parser.add_argument("--report", metavar="FILE", type=Path, help=f"write it all there (--full: {_REPORT})")
    parser.add_argument("--host-root", action="store_true", help="print only hostacl's folder")
    parser.add_argument("-cd", "--config-dir", help=argparse.SUPPRESS)  # allowed before any command
    return parser


def _checked(settings: Sequence[str]) -> Sequence[str]:
    for setting in settings:
        key, equals, _ = setting.partition("=")
        if key not in _KEYS or not equals:
            raise ConfigError(
                f"doctor takes backend=NAME and devices=[..], not '{setting}'. {nearest(key, _KEYS)}"
            )
    return settings


def _examine(
    overrides: Sequence[str], tell: Callable[[str], None], transcript: list[str] | None
) -> Iterator[Fact]:
    """Files are blamed only once something has failed: a server may be laid out in a way of its own.

    With a transcript to write to, the full checks follow.
    """
    job = tiny_add(overrides)
    backend = job.settings.backend
    try:
        install = discover(backend)
    except BackendError as error:
        yield "problem", str(error)
        opened = False
    else:
        yield "backend", f"{install.backend} ({install.reason})"
        yield from BACKENDS[install.backend].describe(install, backend)
        opened, working = True, []
        for checkup in check_devices(install, job, tell):
            yield from _checkup_facts(checkup, install)
            opened &= checkup.info is not None
            working += [checkup.info] if checkup.info and not checkup.problem else []
        if working:
            yield from check_toolchain(install, overrides, working[0], tell)
        yield from other_compilers(install.backend)
        if working and transcript is not None:
            yield from _full_checks(install, working, transcript)
    if not opened:
        yield from (("problem", problem) for problem in choose(backend)[0].diagnose())


def _full_checks(install: Install, working: Sequence[DeviceInfo], transcript: list[str]) -> Iterator[Fact]:
    from runner.cli.first_day.checks import Checks
    from runner.cli.first_day.sweeps import Sweeps

    with tempfile.TemporaryDirectory() as outputs:
        sweeps = Sweeps(install.backend, working[0].id, Path(outputs), transcript)
        yield from Checks(install, working[0], [info.id for info in working], sweeps).run()


def _checkup_facts(checkup: Checkup, install: Install) -> Iterator[Fact]:
    if (info := checkup.info) is not None:
        yield f"device {info.id}", f"{info.name} (one of {info.count})"
        yield "  runtime", f"{info.runtime_version} in {install.shortened(info.runtime_library)}"
        yield "  cores", _cores(info)
        cache = f", {info.cache_bytes / 2**20:g} MiB of cache" if info.cache_bytes else ""
        yield "  memory", f"{info.memory_bytes / 2**30:.1f} GiB{cache}"
        yield "  peaks", _peaks(info, checkup)
    if checkup.add:
        yield "  add", checkup.add
    if checkup.problem:
        yield "problem", checkup.problem


def _cores(info: DeviceInfo) -> str:
    if info.cube_cores is None:
        return "unknown"
    counts = (info.cube_cores, info.vector_cores or 0)
    return ", ".join(map(plural, counts, BACKENDS[info.backend].core_names))


def _peaks(info: DeviceInfo, checkup: Checkup) -> str:
    gbps, tflops = checkup.peaks if info.is_host else (info.peak_gbps, info.peak_fp16_tflops)
    return ", ".join(
        [
            f"{figure_text(gbps)} GB/s" if gbps else "GB/s unknown (set peaks.gbps)",
            f"{figure_text(tflops)} {'fp32' if info.is_host else 'fp16'} TFLOPS"
            if tflops
            else "TFLOPS unknown (set peaks.tflops)",
            *(["measured on this CPU"] if info.is_host and gbps else []),
        ]
    )
