"""`python -m runner build`: compiles a program or a library with a backend's toolchain."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from runner.backends.acl.chips import DEFAULT_CHIP
from runner.backends.discovery import BACKENDS, discover
from runner.build.cache import BuildCache
from runner.build.compiler import TOOLCHAINS, WARNINGS, Compiler, cache_error
from runner.build.tools import Tools
from runner.cases.recipe import Recipe
from runner.cli.parsers import command_parser
from runner.errors import BuildError, ConfigError, nearest
from runner.sweep.signals import interruptible

_SETTINGS = {"backend": "auto", "chip": DEFAULT_CHIP}
_SOURCE_SUFFIXES = (".asc", ".c", ".cc", ".cpp", ".cxx", ".cce", ".cu", ".h", ".hpp", ".cuh")
_EXAMPLES = """\
examples:
  python -m runner build add.asc -o add && ./add
  python -m runner build kernel.cpp main.cpp -I ../common -D TILE=2048 -o test
  python -m runner build kernel.cpp --shared -o libkernel.so backend=ascend chip=Ascend910B1
  python -m runner build add.asc -o add -- -O2 -lm

Words after -- go to the compiler. Exit code: 0 if built, 1 if not, 2 for a wrong command line.
"""


def main(argv: list[str]) -> int:
    own, flags = (argv[: argv.index("--")], argv[argv.index("--") + 1 :]) if "--" in argv else (argv, [])
    options = _parser().parse_intermixed_args(own)
    settings, sources = _split(options.words)
    for folder in options.include:
        if not os.path.isdir(folder):  # noqa: PTH112
            raise ConfigError(f"-I {folder}: there is no such folder. Correct the path.")
    output: Path = options.output
    if output.suffix in _SOURCE_SUFFIXES or output.resolve() in map(Path.resolve, sources) or output.is_dir():
        raise ConfigError(f"-o {output} is a source file or a folder. Name the file to write.")
    include = tuple(folder.resolve() for folder in options.include)
    recipe = Recipe(tuple(sources), include, tuple(options.defines), tuple(flags), shared=options.shared)
    with interruptible():
        _build(recipe, output, settings)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "build", "Compile C, C++, AscendC or CUDA into a program or a library.", _EXAMPLES
    )
    parser.add_argument("words", nargs="+", metavar="FILE", help="sources; also backend=NAME and chip=NAME")
    parser.add_argument(
        "-o", dest="output", required=True, type=Path, metavar="OUT", help="the file to write"
    )
    parser.add_argument(
        "-I",
        dest="include",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="a folder of headers",
    )
    parser.add_argument(
        "-D", dest="defines", action="append", default=[], metavar="NAME=VALUE", help="a macro"
    )
    parser.add_argument("--shared", action="store_true", help="a shared library, not a program")
    parser.add_argument("-cd", "--config-dir", help=argparse.SUPPRESS)  # allowed before any command
    return parser


def _split(words: list[str]) -> tuple[dict[str, str], list[Path]]:
    settings, sources = dict(_SETTINGS), []
    for word in words:
        key, equals, value = word.partition("=")
        if os.path.isfile(word):  # noqa: PTH113
            sources.append(Path(word).parent.resolve() / Path(word).name)
        elif equals and key in settings:
            settings[key] = value
        elif equals:
            raise ConfigError(
                f"build takes backend=NAME and chip=NAME, not '{word}'. {nearest(key, settings)}"
            )
        else:
            raise ConfigError(f"There is no file '{word}'. Correct the path.")
    if not sources:
        raise ConfigError("build needs a source file. Name one.")
    if settings["backend"] not in (backends := ["auto", *BACKENDS]):
        raise ConfigError(
            f"'{settings['backend']}' is not a backend. {nearest(settings['backend'], backends)}"
        )
    return settings, list(dict.fromkeys(sources))


def _build(recipe: Recipe, output: Path, settings: dict[str, str]) -> None:
    install = discover(settings["backend"])
    tools = Tools(dict(install.environment))
    toolchain = TOOLCHAINS[install.backend](install, None, settings["chip"])
    try:
        with closing(BuildCache()) as cache:
            compiler = Compiler(toolchain, cache, tools)
            built = compiler.find(recipe) or compiler.compile(recipe)
            sys.stderr.write(built.with_name(WARNINGS).read_text("utf-8"))
            _replace(built, output)
            cache.trim()
    except OSError as error:
        raise cache_error(error) from None
    finally:
        tools.stop()


def _replace(built: Path, output: Path) -> None:
    """Never by writing into the old file, which a running program may have mapped."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        if output.exists() and not output.is_file():  # such as /dev/null
            output.write_bytes(built.read_bytes())
            return
        with tempfile.TemporaryDirectory(dir=output.parent) as folder:
            Path(shutil.copy(built, folder)).replace(output)
    except OSError as error:
        raise BuildError(f"{output} cannot be written: {error.strerror}. Choose another with -o.") from None
