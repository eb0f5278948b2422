"""`python -m runner new`: starts an op from a header and a library, or from the name of an aclnn op."""

from __future__ import annotations

import argparse
import re
import shlex
from pathlib import Path

from runner.bundle import conf_dir
from runner.cli.parsers import command_parser
from runner.cli.scaffold.draft import Guesser
from runner.cli.scaffold.family import choose_function, choose_op
from runner.cli.scaffold.files import create_files
from runner.cli.scaffold.texts import Scaffold
from runner.config.tree import PLACEHOLDER
from runner.errors import ConfigError
from runner.impls.signature import launcher_type

_DEFAULT_FOLDER = Path("conf")
# Hydra would read these as values, not as the name of a file.
_NAME = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|inf|nan)$)[A-Za-z][A-Za-z0-9_-]{0,99}")
_EXAMPLES = """\
examples:
  python -m runner new axpy --header axpy.h --library build/libaxpy.so
  python -m runner new gemm --header kernels.h --library libkernels.so --function gemm_do
  python -m runner new my_softmax --aclnn aclnnSoftmax
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    _check_usage(options)
    scaffold = _draft(options)
    files = {options.config_dir / name: text for name, text in scaffold.files().items()}
    create_files(files)
    for path, text in files.items():
        left = text.count(f" {PLACEHOLDER}")
        print(f"Wrote {path}" + (f" ({left} of {PLACEHOLDER} to replace)" if left else ""))
    for note in _notes(options):
        print(f"Note: {note}")
    folder = [] if options.config_dir == _DEFAULT_FOLDER else ["-cd", str(options.config_dir)]
    command = shlex.join(["python", "-m", "runner", *folder, f"experiment={options.name}"])
    print(f"Complete the op and the golden. This lists what is left, and then runs it:\n  {command}")
    return 0


def _check_usage(options: argparse.Namespace) -> None:
    if not _NAME.fullmatch(options.name):
        raise ConfigError(
            f"{options.name!r} cannot name an op. Begin with a letter, go on with letters, digits, _ and -, "
            "and avoid YAML's own words, such as null."
        )
    if not options.aclnn and not (options.header and options.library):
        raise ConfigError("Give --header and --library, or --aclnn. `new --help` has examples.")
    for flag, path in (("--header", options.header), ("--library", options.library)):
        if path and (not path.isprintable() or re.search(r"\$\{|\{\w+\}", path)):
            raise ConfigError(
                f"{flag}: {path!r} has braces or control characters, which a config cannot hold. "
                "Rename it, or link to it."
            )
    if options.header and not Path(options.header).expanduser().is_file():
        raise ConfigError(f"--header: there is no file '{options.header}'. Correct the path.")


def _draft(options: argparse.Namespace) -> Scaffold:
    header = Path(options.header).expanduser() if options.header else None
    try:
        if header is None or options.aclnn:
            family = choose_op(options.aclnn, header, options.backend)
        else:
            family = choose_function(header, options.function)
        for member in family.members:
            launcher_type(family.declarations, member.prototype)
        draft = Guesser(family).draft()
    except ValueError as error:
        raise ConfigError(
            f"{header or options.aclnn}: {error}\nNothing was written. Give `new` a header in which that is "
            "settled, or write the op by hand as in docs/kernel-tutorial.md."
        ) from None
    if not draft.having("output", "in_place"):
        raise ConfigError(f"`{family.prototype}` has no tensor to write to. Choose another with --function.")
    library = options.library
    if library and "/" not in library and Path(library).is_file():
        library = f"./{library}"  # a bare name would be looked for in other folders first
    return Scaffold(options.name, family, draft, options.header, library)


def _notes(options: argparse.Namespace) -> list[str]:
    notes = []
    if options.library and not Path(options.library).expanduser().is_file():
        notes.append(f"{options.library} is not here. Build it, or give its folder in `library_path`.")
    if (conf_dir() / "op" / f"{options.name}.yaml").is_file():
        notes.append(f"here, {options.name} now stands for your op instead of the bundled one.")
    return notes


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "new", "Write an op, an experiment and a golden to complete. Nothing is overwritten.", _EXAMPLES
    )
    parser.add_argument("name", metavar="NAME", help="of the op and its files")
    parser.add_argument("--header", metavar="FILE", help="declares the launcher")
    parser.add_argument("--library", metavar="FILE", help="the shared library that exports it")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--function", metavar="F", help="which of several; foo means foo_fp32, foo_fp16, ...")
    choice.add_argument(
        "--aclnn", metavar="OP", help="an aclnn op; a built-in one needs no header or library"
    )
    parser.add_argument(
        "--backend", choices=("auto", "ascend", "host"), default="auto", help="whose headers declare OP"
    )
    parser.add_argument(
        "-cd", "--config-dir", metavar="FOLDER", type=Path, default=_DEFAULT_FOLDER, help="default: conf"
    )
    return parser
