"""`python -m runner new`: starts an op from a source, a project, a header and a library, or an aclnn op."""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
from pathlib import Path

from runner.backends.acl.aclnn import PHASE_ONE
from runner.backends.discovery import discover
from runner.bundle import conf_dir
from runner.cases.recipe import Recipe
from runner.cli.parsers import command_parser
from runner.cli.scaffold.draft import RoleGuesser
from runner.cli.scaffold.files import create_files
from runner.cli.scaffold.function import choose_function, choose_op
from runner.cli.scaffold.project import ProjectFiles, read_operator
from runner.cli.scaffold.texts import DraftFiles
from runner.config.tree import PLACEHOLDER
from runner.errors import ConfigError
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.includes import COMMENT, DEFINE, read_sources
from runner.impls.headers.search import find_header, nearest_op
from runner.impls.signature import launcher_type

_DEFAULT_FOLDER = Path("conf")
# Hydra would read these as values, not as the name of a file.
_NAME = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|inf|nan)$)[A-Za-z][A-Za-z0-9_-]{0,99}")
_EXAMPLES = """\
examples:
  python -m runner new add --source add.asc
  python -m runner new add --project AddCustom
  python -m runner new axpy --header axpy.h --library build/libaxpy.so
  python -m runner new gemm --header kernels.h --library libkernels.so --function gemm_do
  python -m runner new my_softmax --aclnn aclnnSoftmax
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    _check_usage(options)
    draft = _project_draft(options) if options.project else _draft(options)
    files = {options.config_dir / name: text for name, text in draft.files().items()}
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


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r} cannot name an op. Begin with a letter, go on with letters, digits, _ and -, "
            "and avoid YAML's own words, such as null."
        )


def _check_usage(options: argparse.Namespace) -> None:
    check_name(options.name)
    if not (options.aclnn or options.source or options.project or (options.header and options.library)):
        raise ConfigError(
            "Give --header and --library, or --source, --project or --aclnn. `new --help` has examples."
        )
    if options.project and (options.header or options.library or options.function or options.aclnn):
        raise ConfigError("--project goes only with --operator, --source, -I and -D. Remove the others.")
    if options.operator and not options.project:
        raise ConfigError("--operator needs --project. Name the project's folder.")
    if options.aclnn and not options.aclnn.startswith("aclnn"):
        raise ConfigError(f"--aclnn: '{options.aclnn}' is not an aclnn op. Give a name such as aclnnSoftmax.")
    for key, paths in _paths(options).items():
        for path in paths:
            if not path.isprintable() or re.search(r"\$\{|\{\w+\}", path):
                raise ConfigError(
                    f"--{key}: {path!r} has braces or control characters, which a config cannot hold. "
                    "Rename it, or link to it."
                )
            kind, exists = (
                ("folder", os.path.isdir) if key in ("include", "project") else ("file", os.path.isfile)
            )
            if key != "library" and not exists(Path(path).expanduser()):
                raise ConfigError(f"--{key}: there is no {kind} '{path}'. Correct the path.")
    for define in options.define:
        if not re.fullmatch(r"[A-Za-z_]\w*(=[^$\\\n]+)?", define, re.ASCII):
            raise ConfigError(f"-D: {define!r} is not NAME or NAME=VALUE. Put anything unusual in `flags`.")
        if not (options.source or options.project):
            raise ConfigError("-D needs --source. For a header, write the #define under the impl's `types`.")


def _paths(options: argparse.Namespace) -> dict[str, list[str]]:
    """By the impl's keys."""
    library = options.library
    if library and "/" not in library and Path(library).is_file():
        library = f"./{library}"  # a bare name would be looked for in other folders first
    given = {
        "project": [options.project],
        "source": options.source,
        "library": [library],
        "header": [options.header],
    }
    return {key: list(filter(None, paths)) for key, paths in (given | {"include": options.include}).items()}


def _draft(options: argparse.Namespace) -> DraftFiles:
    names = [*filter(None, [options.header]), *options.source] or [_backend_header(options)]
    where = ", ".join(names)
    declarations, defines = _read([Path(each).expanduser() for each in names], options)
    try:
        if options.aclnn:
            function = choose_op(declarations, where, options.aclnn)
        else:
            function = choose_function(declarations, where, options.function, bool(options.source))
        for version in function.versions:
            if not version.prototype.kernel:
                launcher_type(declarations, version.prototype)
        draft = RoleGuesser(function).draft()
    except ValueError as error:
        raise ConfigError(
            f"{where}: {error}\nNothing was written. Give `new` what settles that (-I, -D or a header), "
            "or write the op by hand as in docs/kernel-tutorial.md."
        ) from None
    if not draft.having("output", "in_place"):
        raise ConfigError(
            f"`{function.prototype}` has no tensor to write to. Choose another with --function."
        )
    return DraftFiles(options.name, function, draft, _paths(options), defines)


def _project_draft(options: argparse.Namespace) -> ProjectFiles:
    given = _given_defines(options)
    include = tuple(Path(each).expanduser().resolve() for each in options.include)
    recipe = Recipe((), include, tuple(f"{name}={value}" for name, value in given.items()))
    operator = read_operator(Path(options.project).expanduser(), recipe, options.operator, options.name)
    return ProjectFiles(
        options.name, operator, _paths(options), _expressions(given), options.operator is not None
    )


def _given_defines(options: argparse.Namespace) -> dict[str, str]:
    return {name: value or "1" for name, _, value in (each.partition("=") for each in options.define)}


def _expressions(defines: dict[str, str]) -> dict[str, str]:
    return {
        name: value if re.fullmatch(r"-?[1-9]\d*|0", value) else json.dumps(repr(value))
        for name, value in defines.items()
    }


def _backend_header(options: argparse.Namespace) -> str:
    op, install = options.aclnn.removesuffix(PHASE_ONE), discover(options.backend)
    if header := find_header(op + PHASE_ONE, install.includes):
        return str(header)
    raise ConfigError(
        f"No header of the {install.backend} backend declares {op}. "
        f"{nearest_op(op, install.includes)} For another op, add --header."
    )


def _read(files: list[Path], options: argparse.Namespace) -> tuple[Declarations, dict[str, str]]:
    """Also the impl's `defines`. An operator project's kernel expects its build to define DTYPE_X."""
    include = [Path(each).expanduser() for each in options.include]
    sources = read_sources(files, "", include)
    if not options.source:
        return Declarations(sources), {}
    given = _given_defines(options)
    code = COMMENT.sub(" ", "\n".join(text for _, text in sources.texts))
    defined = {*given, *(name for _, name in DEFINE.findall(code))}
    dtypes = [
        name for name in re.findall(r"(?<![:.])\bDTYPE_[A-Z\d_]+\b(?!\s*=)", code) if name not in defined
    ]
    sources = read_sources(files, "", include, given | dict.fromkeys(dtypes, "uint8_t"), all_defines=True)
    return Declarations(sources), _expressions(given) | dict.fromkeys(dtypes, "dtype")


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
    parser.add_argument(
        "--source",
        metavar="FILE",
        action="append",
        default=[],
        help="defines the kernel or its launcher; repeat for several",
    )
    parser.add_argument("--project", metavar="FOLDER", help="an operator project: op_host and op_kernel")
    parser.add_argument("--operator", metavar="NAME", help="which of the project's, if it defines several")
    parser.add_argument("--header", metavar="FILE", help="declares the launcher")
    parser.add_argument("--library", metavar="FILE", help="the shared library that exports it")
    parser.add_argument(
        "-I", "--include", metavar="FOLDER", action="append", default=[], help="of included headers"
    )
    parser.add_argument(
        "-D", "--define", metavar="NAME=VALUE", action="append", default=[], help="a macro for the source"
    )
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
