"""`python -m runner doctor`: what was found of a backend, whether it adds, and what to do if not."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from functools import partial

from rich.console import Console

from runner.analysis.display import figure_text, plural, printable
from runner.backends.acl.host import host_root
from runner.backends.discovery import BACKENDS, choose, discover
from runner.backends.interface import DeviceInfo, Fact, Install
from runner.cli.checkup import Checkup, check_devices, check_toolchain, other_compilers, tiny_add
from runner.cli.parsers import command_parser
from runner.errors import BackendError, ConfigError, nearest
from runner.terminal.table import print_wrapped

_KEYS = ("backend", "devices")
_LABEL_WIDTH = 11
_EXAMPLES = """\
examples:
  python -m runner doctor
  python -m runner doctor backend=ascend devices=all

Exit code: 0 if healthy, else 2.
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    if options.host_root:
        print(host_root())
        return 0
    console = Console(highlight=False)
    healthy = True
    for label, text in _examine(_checked(options.settings), console):
        _print_fact(console, label, text)
        healthy &= label != "problem"
    console.print("Healthy." if healthy else "Not healthy.", style="green" if healthy else "bold red")
    return 0 if healthy else BackendError.exit_code


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "doctor",
        "Say what was found of a backend and its compiler, and check a tiny add on each device.",
        _EXAMPLES,
    )
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="backend and devices, as in a sweep")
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


def _print_fact(console: Console, label: str, text: str) -> None:
    with console.capture() as wrapped:
        print_wrapped(console, printable(text), indent=_LABEL_WIDTH)
    console.out(label.ljust(_LABEL_WIDTH) + wrapped.get()[_LABEL_WIDTH:].rstrip("\n"))


def _examine(overrides: Sequence[str], console: Console) -> Iterator[Fact]:
    """Files are blamed only once something has failed: a server may be laid out in a way of its own."""
    job, tell = tiny_add(overrides), partial(_print_fact, console, "note")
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
    if not opened:
        yield from (("problem", problem) for problem in choose(backend)[0].diagnose())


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
