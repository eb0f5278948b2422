"""`python -m runner import`: another tool's case file as an op and an experiment."""

from __future__ import annotations

import argparse
import shlex
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from runner.analysis.display import plural
from runner.backends.acl.aclnn import PHASE_ONE
from runner.backends.discovery import discover
from runner.cases.sources.imported.case import LeftOut
from runner.cases.sources.imported.convert import Conversion
from runner.cases.sources.imported.read import read_file
from runner.cases.sources.imported.table import UNKNOWN
from runner.cases.sources.imported.texts import experiment_text, one_line, op_text
from runner.cli.new import check_name
from runner.cli.parsers import command_parser
from runner.cli.scaffold.files import create_files
from runner.errors import ConfigError, nearest
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.includes import read_sources
from runner.impls.headers.search import find_header

_DEFAULT_FOLDER = Path("conf")
_MAX_REASONS, _MAX_NAMES = 10, 3  # the experiment's file lists every case
_EXAMPLES = """\
examples:
  python -m runner import atk_aclnnAdds.json --name adds_atk
  python -m runner import ttk_kernel_mul_st.csv --name mul_ttk --max-elements 2000000
  python -m runner import AddCustom_case.json --name add_custom --header aclnn_add_custom.h
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    name, path = options.name, options.file.expanduser()
    check_name(name)
    for given in filter(None, (path, options.header)):
        if not given.is_file():
            raise ConfigError(f"There is no file '{given}'. Correct the path.")
    read = read_file(path)
    conversion = Conversion(read.cases, options.op, partial(_declared, options.header), options.max_elements)
    print(f"{read.format}: {len(conversion.cases):,} of {plural(len(read.cases), 'case')} converted")
    _print_left_out(conversion.left_out)
    if conversion.table is None:
        raise ConfigError(f"{path}: has no case that can be converted, so nothing was written.")
    texts = {
        f"op/{name}.yaml": op_text(name, path.name, conversion, options.header and str(options.header)),
        f"experiment/{name}.yaml": experiment_text(name, path.name, conversion, options.tolerances),
        f"golden/{name}.py": conversion.golden_text,
    }
    files = {options.config_dir / file: text for file, text in texts.items() if text}
    create_files(files)
    for written, text in files.items():
        left = text.count(f" {UNKNOWN}") if written.parent.name == "op" else 0
        print(f"Wrote {written}" + (f" ({left} of {UNKNOWN} to replace)" if left else ""))
    for note in conversion.notes:
        print(f"Note: {one_line(note)}")
    folder = [] if options.config_dir == _DEFAULT_FOLDER else ["-cd", str(options.config_dir)]
    print(f"To run them:\n  {shlex.join(['python', '-m', 'runner', *folder, f'experiment={name}'])}")
    return 0


def _declared(header: Path | None, call: str) -> list[tuple[str, str | None]] | None:
    found = header or find_header(call + PHASE_ONE, discover("auto").includes)
    if found is None:
        return None
    try:
        declarations = Declarations(read_sources([found]))
        if call + PHASE_ONE not in declarations.function_names:
            raise ValueError(f"{call} is not declared there. {nearest(call, declarations.function_names)}")
        return [(each.type, each.name) for each in declarations.function(call + PHASE_ONE).parameters[:-2]]
    except ValueError as error:
        raise ConfigError(f"{found}: {error}") from None


def _print_left_out(cases: Sequence[LeftOut]) -> None:
    by_reason = defaultdict(list)
    for each in cases:
        by_reason[each.reason].append(each.name)
    for reason, names in sorted(by_reason.items(), key=lambda item: -len(item[1]))[:_MAX_REASONS]:
        more = f" and {len(names) - _MAX_NAMES:,} more" if len(names) > _MAX_NAMES else ""
        print(one_line(f"  Left out {', '.join(names[:_MAX_NAMES])}{more}: {reason}"))
    if len(by_reason) > _MAX_REASONS:
        print(f"  ... and cases with {plural(len(by_reason) - _MAX_REASONS, 'other reason')}")


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "import",
        "Write an op and an experiment from a case file of ATK, TTK, msOpST or cann-bench. "
        "Nothing is overwritten.",
        _EXAMPLES,
    )
    add = parser.add_argument
    add("file", metavar="FILE", type=Path)
    add("--name", metavar="NAME", required=True, help="of the op and the experiment")
    add("--op", metavar="OP", help="which of the file's ops (default: the one with most cases)")
    add("--header", metavar="FILE", type=Path, help="declares the aclnn op, if the backend's headers do not")
    add("--max-elements", metavar="N", type=int, help="leave out cases with a larger tensor")
    add("--tolerances", action="store_true", help="judge by a TTK file's tolerances, not by the rule auto")
    add("-cd", "--config-dir", metavar="FOLDER", type=Path, default=_DEFAULT_FOLDER, help="default: conf")
    return parser
